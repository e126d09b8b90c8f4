package truehook

import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import truehook.internal.FfiEvent
import truehook.internal.FfiPause
import truehook.internal.FfiReceiver
import truehook.internal.FfiReceiverSettings
import truehook.internal.FfiReport
import truehook.internal.FfiSession
import truehook.internal.Head
import truehook.internal.JavaLogger
import truehook.internal.failure
import truehook.internal.isUnsettled
import truehook.internal.native
import truehook.internal.settle
import truehook.internal.success
import truehook.internal.toFfi
import truehook.internal.withRequest
import java.time.Duration

/**
 * Verifies a request, runs the handler once for each event, and picks the answer. Share it between threads.
 *
 * [store] needs a `scope`, which keeps this service's records apart; with no store, every delivery runs the
 * handler. [key] replaces [Delivery.key]. By default a claim has a `lease` of 15 seconds, is renewed for a
 * `maxRuntime` of 15 minutes, and is remembered for a `retention` of 32 days. Failures are logged to the
 * `java.util.logging` logger `truehook`, and in development `diagnose` adds why each refusal happened.
 */
public class Receiver @JvmOverloads constructor(
    /** The verifier, whose [Verifier.maxBody] says where to stop reading a request. */
    public val verifier: Verifier,
    store: Store?,
    scope: String? = null,
    private val key: KeyFunction? = null,
    lease: Duration? = null,
    maxRuntime: Duration? = null,
    retention: Duration? = null,
    verifyToken: String? = null,
    diagnose: Boolean = false,
) : AutoCloseable {
    private val ffi = native {
        val settings =
            FfiReceiverSettings(
                scope,
                lease?.toFfi(),
                maxRuntime?.toFfi(),
                retention?.toFfi(),
                verifyToken,
                diagnose,
                key != null,
            )
        FfiReceiver(verifier.ffi, store?.ffi, settings, JavaLogger)
    }
    private val blocks = ffi.blocks()

    /**
     * Handles a request, blocking on the store. It takes the arguments of [Verifier.verify], another [scope], and
     * the request's raw [query], which some providers sign or put their set-up challenge in.
     */
    @JvmOverloads
    public fun handle(
        body: ByteArray,
        headers: Map<out String?, *>,
        url: String? = null,
        method: String = "POST",
        query: String? = null,
        scope: String? = null,
        now: Long? = null,
        handler: Handler,
    ): Response {
        var interrupted = false
        val response = drive(Head(now, url, method, query, scope).with(headers), body, { advance(it) }) { delivery ->
            try {
                handler.handle(delivery).let { if (isUnsettled(it)) runBlocking { settle(it) } else it }
            } catch (interruption: InterruptedException) {
                interrupted = true
                throw interruption
            }
        }
        if (interrupted) Thread.currentThread().interrupt()
        return response
    }

    /**
     * [handle] with a `suspend` handler, which runs in the caller's context while the store runs off it.
     *
     * Cancelling the caller, as a server does when the sender hangs up, does not cancel the handler: one that is
     * slower than the sender's timeout would never finish.
     */
    @JvmSynthetic
    public suspend fun handleAsync(
        body: ByteArray,
        headers: Map<out String?, *>,
        url: String? = null,
        method: String = "POST",
        query: String? = null,
        scope: String? = null,
        now: Long? = null,
        handler: suspend (Delivery) -> Any?,
    ): Response = withContext(NonCancellable) {
        drive(
            Head(now, url, method, query, scope).with(headers),
            body,
            { report -> if (blocks) withContext(Dispatchers.IO) { advance(report) } else advance(report) },
        ) { settle(handler(it)) }
    }

    /** Lets go of the store, without waiting for the garbage collector. */
    override fun close(): Unit = ffi.close()

    override fun toString(): String = "Receiver(${verifier.provider})"

    private inline fun drive(
        head: Head,
        body: ByteArray,
        step: FfiSession.(FfiReport) -> FfiPause,
        handler: (Delivery) -> Any?,
    ): Response {
        val session = withRequest(head, body, verifier.maxBody) { ffi.begin(headBytes, bodyBytes) }
        try {
            var report: FfiReport = FfiReport.Begun
            while (true) {
                report = when (val pause = native { session.step(report) }) {
                    is FfiPause.Respond -> return Response(pause.response)

                    is FfiPause.Key -> keyOf(delivery(pause.event, body))

                    is FfiPause.Handle -> runCatching { success(handler(delivery(pause.event, body))) }
                        .getOrElse { FfiReport.Failed(failure(it)) }
                }
            }
        } finally {
            session.close()
        }
    }

    /** A key that is not valid Unicode fails here: repaired, it could equal another event's. */
    private fun keyOf(delivery: Delivery): FfiReport = runCatching {
        FfiReport.Keyed(key?.keyOf(delivery)?.also { it.encodeToByteArray(throwOnInvalidSequence = true) })
    }.getOrElse { FfiReport.KeyFailed(failure(it)) }

    private fun delivery(event: FfiEvent, whole: ByteArray) =
        Delivery.event(verifier, event.part ?: whole, event.secretIndex, event.values)
}

/** The application's work on one event. */
public fun interface Handler {
    /**
     * Returns a [Reply], or anything else for a plain 200. A `Job`, a `Future` or a `Result` is first awaited
     * and unwrapped. Throwing releases the event for the provider's retry. So does returning `false`, a throwable,
     * a response with a failing status, or work that nobody has started, such as a `Flow`.
     */
    @Throws(Exception::class)
    public fun handle(delivery: Delivery): Any?
}

/** Makes idempotency keys, for a provider whose events have no id. */
public fun interface KeyFunction {
    /** For `null`, the handler runs unrecorded. */
    @Throws(Exception::class)
    public fun keyOf(delivery: Delivery): String?
}
