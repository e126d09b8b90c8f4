package truehook

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.future.future
import truehook.internal.Ending
import truehook.internal.Exit
import truehook.internal.FfiEndpoint
import truehook.internal.FfiSession
import truehook.internal.Hooks
import truehook.internal.Loop
import truehook.internal.Request
import truehook.internal.asSeconds
import truehook.internal.bridge.InboxConfig
import truehook.internal.native
import truehook.internal.toHeaders
import java.time.Duration
import java.time.Instant
import java.util.concurrent.CompletableFuture
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import java.util.function.Consumer
import kotlin.concurrent.thread

/**
 * Answers once an event is on disk, and runs the handler afterwards on its own threads, with retries.
 *
 * The store is SQLite or PostgreSQL, or memory in tests. [Builder] describes the options.
 */
public class Inbox @JvmOverloads constructor(
    verifier: Verifier,
    store: Store,
    @get:JvmSynthetic internal val handler: Handler,
    scope: String,
    workers: Int? = null,
    retries: List<Duration>? = null,
    orderBy: KeyFunction? = null,
    key: KeyFunction? = null,
    lease: Duration? = null,
    maxRuntime: Duration? = null,
    retention: Duration? = null,
    verifyToken: String? = null,
    diagnose: Boolean = false,
    observer: Consumer<Report>? = null,
    log: Consumer<LogRecord>? = null,
) : WebhookEndpoint(verifier) {
    override val hooks = Hooks(verifier, key, orderBy, observer, log)
    override val ffi = native {
        val shared = hooks.config(scope, claimConfig(lease, maxRuntime, retention), verifyToken, diagnose)
        val config = InboxConfig(shared, workers?.toLong(), retries?.map { it.asSeconds() }, orderBy != null)
        FfiEndpoint.inbox(verifier.ffi, store.ffi, config, (handler as? Router)?.ffi, hooks)
    }

    /** An adapter sets it, so that its framework's responses count as replies in the workers too. */
    @Volatile
    @get:JvmSynthetic
    @set:JvmSynthetic
    internal var asReply: (Any?) -> Reply? = { null }

    private val lock = Any()
    private var threads = emptyList<Thread>()

    /** Opens when the workers are stopped. `null` until they are first started or stopped. */
    @Volatile
    private var stopped: CountDownLatch? = null

    /** Whether this process's workers have been started, and not stopped since. */
    public val isRunning: Boolean get() = stopped?.count == 1L

    /** Verifies a request and saves its events, blocking until they are on disk. The first call starts the workers. */
    @JvmOverloads
    public fun accept(
        body: ByteArray,
        headers: Map<out String?, *>,
        options: RequestOptions = RequestOptions(),
    ): Response = respond(Request(body, headers.toHeaders(), options), handler)

    /** [accept], for headers as pairs. */
    public fun accept(
        body: ByteArray,
        headers: Iterable<Pair<String, String>>,
        options: RequestOptions = RequestOptions(),
    ): Response = respond(Request(body, headers.toHeaders(), options), handler)

    /** [accept], with no thread waiting for the store. */
    @JvmSynthetic
    public suspend fun acceptAsync(
        body: ByteArray,
        headers: Map<out String?, *>,
        options: RequestOptions = RequestOptions(),
    ): Response = respondAsync(Request(body, headers.toHeaders(), options), handler)

    /** [acceptAsync], for Java. */
    @JvmOverloads
    public fun acceptFuture(
        body: ByteArray,
        headers: Map<out String?, *>,
        options: RequestOptions = RequestOptions(),
    ): CompletableFuture<Response> {
        val request = Request(body, headers.toHeaders(), options)
        return CoroutineScope(Dispatchers.IO).future { respondAsync(request, handler) }
    }

    /** Starts this process's workers, unless they are running. They stop when the JVM exits, on SIGTERM too. */
    public fun start(): Unit = synchronized(lock) {
        if (isRunning) return
        stopped = CountDownLatch(1)
        Exit.workingInboxes.add(this)
        threads = threads.filter { it.isAlive } +
            ffi.start().map { thread(isDaemon = true, name = "truehook-inbox") { drive(it, isWorker = true) } }
    }

    /**
     * Stops the workers, and waits up to [timeout] for the events that they are running. Says whether those all
     * finished. If the process ends first, the others run again after their lease.
     */
    @JvmOverloads
    public fun stop(timeout: Duration = STOP_TIMEOUT): Boolean {
        val deadline = System.nanoTime() + timeout.toNanos()
        val others = synchronized(lock) {
            if (isRunning) ffi.stop()
            stopped = (stopped ?: CountDownLatch(1)).apply { countDown() }
            threads - Thread.currentThread()
        }
        others.forEach { TimeUnit.NANOSECONDS.timedJoin(it, deadline - System.nanoTime()) }
        val haveEnded = others.none { it.isAlive }
        synchronized(lock) { if (haveEnded && !isRunning) Exit.workingInboxes.remove(this) }
        return haveEnded
    }

    /** Runs the workers in the foreground, until [stop] is called or the JVM exits. */
    public fun work() {
        start()
        stopped?.await()
        synchronized(lock) { threads }.forEach { it.join(STOP_TIMEOUT.toMillis()) }
    }

    /** Runs the events that are due now, on this thread, and returns the number of runs. */
    public fun drain(): Long {
        val ending = drive(ffi.drain(), isWorker = false)
        ending.response?.error?.let { throw it }
        return ending.runs
    }

    /** The stored events that match, newest first. */
    @JvmOverloads
    public fun events(
        state: EventState? = null,
        since: Instant? = null,
        eventType: String? = null,
        id: String? = null,
        tenant: String? = null,
        limit: Int? = null,
    ): List<StoredEvent> = native { ffi.events(filter(state, since, eventType, id, tenant, limit)) }.map(::StoredEvent)

    /** Makes the events that match run again, and returns their number. */
    @JvmOverloads
    public fun replay(
        state: EventState? = null,
        since: Instant? = null,
        eventType: String? = null,
        id: String? = null,
        tenant: String? = null,
        limit: Int? = null,
    ): Long = native { ffi.replay(filter(state, since, eventType, id, tenant, limit)) }.toLong()

    /** Stops the workers, and lets go of the store. */
    override fun close() {
        stop()
        ffi.close()
    }

    override fun toString(): String = "Inbox(${verifier.provider})"

    override fun beforeRequest() {
        if (stopped == null) synchronized(lock) { if (stopped == null) start() }
    }

    private fun drive(session: FfiSession, isWorker: Boolean): Ending {
        val loop = Loop(session, hooks, asReply = { asReply(it) }, isWorker = isWorker)
        return loop.run { event, route -> handler.at(route).handle(event!!) }
    }

    /** Names the options, for Java. */
    public class Builder internal constructor(
        private val verifier: Verifier,
        private val store: Store,
        private val handler: Handler,
    ) : WebhookEndpoint.Builder<Builder>() {
        private var workers: Int? = null
        private var retries: List<Duration>? = null
        private var orderBy: KeyFunction? = null

        /** How many events this process runs at once: 8 by default. With 0 it only accepts, or works in [drain]. */
        public fun workers(value: Int): Builder = apply { workers = value }

        /** The waits between an event's runs. By default they grow from seconds to hours, over about three days. */
        public fun retries(value: List<Duration>): Builder = apply { retries = value }

        /** Names each event's entity, such as a subscription. One entity's events run one at a time, in order. */
        public fun orderBy(value: KeyFunction): Builder = apply { orderBy = value }

        public fun build(): Inbox = Inbox(
            verifier, store, handler, scope.orEmpty(), workers, retries, orderBy,
            key, lease, maxRuntime, retention, verifyToken, diagnose, observer, log,
        )
    }

    public companion object {
        @JvmSynthetic
        internal val STOP_TIMEOUT: Duration = Duration.ofSeconds(25)

        @JvmStatic
        public fun builder(verifier: Verifier, store: Store, handler: Handler): Builder =
            Builder(verifier, store, handler)
    }
}
