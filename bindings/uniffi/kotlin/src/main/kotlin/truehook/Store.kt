package truehook

import truehook.internal.Ending
import truehook.internal.Exit
import truehook.internal.FfiClaim
import truehook.internal.FfiStore
import truehook.internal.Hooks
import truehook.internal.Loop
import truehook.internal.named
import truehook.internal.native
import java.io.File
import java.time.Duration
import java.util.concurrent.Callable

/** The record of handled events. Its calls block, and throw [StoreError] if it cannot be reached. */
public class Store private constructor(@get:JvmSynthetic internal val ffi: FfiStore) : AutoCloseable {
    init {
        Exit.register()
    }

    /**
     * Runs [work] unless it has been done for this key, or is being done: for a queue's workers. Returns
     * [Outcome.PROCESSED], [Outcome.DUPLICATE] or [Outcome.IN_PROGRESS]. What [work] throws frees the key, and is
     * thrown on.
     */
    @JvmOverloads
    @Throws(Exception::class)
    public fun once(
        scope: String,
        key: String,
        lease: Duration? = null,
        maxRuntime: Duration? = null,
        retention: Duration? = null,
        work: Callable<*>,
    ): Outcome = begin(scope, key, lease, maxRuntime, retention).run { _, _ -> work.call() }.outcome()

    /** [once], for work that suspends. Cancelling the caller does not cancel the work. */
    @JvmSynthetic
    public suspend fun onceAsync(
        scope: String,
        key: String,
        lease: Duration? = null,
        maxRuntime: Duration? = null,
        retention: Duration? = null,
        work: suspend () -> Any?,
    ): Outcome = begin(scope, key, lease, maxRuntime, retention).runAsync { _, _ -> work() }.outcome()

    /** Tries to take an event for [lease], 15 seconds by default. [once] does this and the rest for you. */
    @JvmOverloads
    public fun claim(scope: String, key: String, lease: Duration? = null, retention: Duration? = null): Claim =
        Claim(native { ffi.claim(scope, key, claimConfig(lease, null, retention)) })

    /** Removes an event's record, so that a resend is handled again. Says whether there was one. */
    public fun forget(scope: String, key: String): Boolean = native { ffi.forget(scope, key) }

    /** Records what is pending, as also happens when the JVM exits, and lets go of the store. */
    @Synchronized
    override fun close() {
        if (!ffi.uniffiIsDestroyed) ffi.use { it.shutDown() }
    }

    private fun begin(scope: String, key: String, lease: Duration?, maxRuntime: Duration?, retention: Duration?): Loop {
        val hooks = Hooks()
        return Loop(native { ffi.once(scope, key, claimConfig(lease, maxRuntime, retention), hooks) }, hooks)
    }

    private fun Ending.outcome(): Outcome = checkNotNull(response).run { error?.let { throw it } ?: outcome }

    public companion object {
        /** Opens `memory:` or `sqlite:///hooks.db`, and except on Android `redis://…` or `postgres://…`. */
        @JvmStatic
        public fun open(url: String): Store = Store(native { FfiStore(url) })

        /** Opens a SQLite file, whatever characters its path has. */
        @JvmStatic
        public fun open(file: File): Store = open("sqlite:///${file.toURI().rawPath}")

        /** A store of your own. Test it with [truehook.testing.checkStore]. */
        @JvmStatic
        public fun of(backend: Backend): Store = Store(FfiStore.custom(BackendCalls(backend)))
    }
}

/** One worker's hold on one event. Each call says whether the claim was still held. */
public class Claim internal constructor(private val ffi: FfiClaim) {
    /** What the claim found. Only an acquired claim can be renewed, completed or released. */
    public val state: ClaimState = named(ffi.state())

    /** Starts the lease anew. */
    public fun renew(): Boolean = native { ffi.renew() }

    /** Marks the event as handled. */
    public fun complete(): Boolean = native { ffi.complete() }

    /** Gives the event up, so that a retry runs at once. */
    public fun release(): Boolean = native { ffi.release() }
}
