package truehook.internal

import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import truehook.Delivery
import truehook.FetchRequest
import truehook.KeyFunction
import truehook.LogRecord
import truehook.Reply
import truehook.Report
import truehook.Response
import truehook.Verifier
import truehook.internal.bridge.Fault
import truehook.internal.bridge.Input
import truehook.internal.bridge.LogLine
import java.util.function.Consumer

/** The application's functions, other than its handler. Rust calls [log] for what arises in the background. */
internal class Hooks(
    val verifier: Verifier? = null,
    val key: KeyFunction? = null,
    val orderBy: KeyFunction? = null,
    val observer: Consumer<Report>? = null,
    private val logger: Consumer<LogRecord>? = null,
) : FfiLogger {
    override fun log(line: LogLine) = log(line, line.cause?.toPublic())

    fun log(line: LogLine, cause: Throwable?) {
        val record = LogRecord(line.isError, line.message, cause)
        runCatching { logger?.accept(record) ?: record.emit() }.onFailure { record.emit() }
    }
}

/** How a session ended: with a response, a worker's number of runs, or a delivery. */
internal class Ending(val response: Response? = null, val runs: Long = 0, val delivery: Delivery? = null)

/**
 * Drives one session to its end: a `verify`, a request, a `once`, a worker or a `drain`.
 *
 * The handler is given the event and the index of its route, or for `once` neither. [asReply] lets an adapter
 * take its framework's responses as replies. On a worker's thread, an interrupt fails one event at most.
 */
internal class Loop(
    private val session: FfiSession,
    private val hooks: Hooks,
    private val request: Request? = null,
    private val asReply: (Any?) -> Reply? = { null },
    private val isWorker: Boolean = false,
) {
    private val thrown = HashMap<UInt, Throwable>()
    private var wasInterrupted = false

    fun run(handler: (Delivery?, UInt?) -> Any?): Ending {
        try {
            return drive({ session.advance(it) }, ::fetch) { event, route ->
                if (Thread.interrupted() && !isWorker) throw InterruptedException("the thread was interrupted")
                handler(event, route).let { if (needsAwaiting(it)) runBlocking { awaitResult(it) } else it }
            }
        } finally {
            if (wasInterrupted) Thread.currentThread().interrupt()
        }
    }

    /** Without a dispatcher of its own, an unconfined caller would be resumed on the store's thread. */
    suspend fun runAsync(handler: suspend (Delivery?, UInt?) -> Any?): Ending = withContext(NonCancellable) {
        drive(
            advance = { session.tryAdvance(it) ?: withContext(Dispatchers.IO) { session.nextStep() } },
            fetch = { withContext(Dispatchers.IO) { fetch(it) } },
            handler = { event, route -> awaitResult(handler(event, route)) },
        )
    }

    /** Keeps an error, and returns the number that Rust knows it by. Without a request, only the latest is needed. */
    fun keep(error: Throwable): UInt = (if (request == null) 0u else thrown.size.toUInt()).also { thrown[it] = error }

    private inline fun drive(
        advance: (Input) -> FfiStep,
        fetch: (FetchRequest) -> Input,
        handler: (Delivery?, UInt?) -> Any?,
    ): Ending = session.use {
        var input: Input = Input.Resume
        var ending: Ending? = null
        while (ending == null) {
            val step = native { advance(input) }
            input = Input.Resume
            when (step) {
                is FfiStep.Key -> input = attempt { name(hooks.key, step.event) }
                is FfiStep.Order -> input = attempt { name(hooks.orderBy, step.event) }
                is FfiStep.Handle -> input = attempt { result(handler(delivery(step.event), step.route)) }
                is FfiStep.Work -> input = attempt { result(handler(null, null)) }
                is FfiStep.Fetch -> input = attempt { fetch(FetchRequest(step.request)) }
                is FfiStep.Log -> hooks.log(step.line, errorOf(step.line.cause))
                is FfiStep.Observe -> observe(Report(step.report, errorOf(step.report.error)))
                is FfiStep.Respond -> ending = Ending(Response(step.response, errorOf(step.response.error)))
                is FfiStep.Finished -> ending = Ending(runs = step.runs.toLong())
                is FfiStep.Verified -> ending = Ending(delivery = delivery(step.event))
            }
        }
        ending
    }

    private inline fun attempt(call: () -> Input): Input = try {
        call()
    } catch (error: Throwable) {
        val isInterrupt = error is InterruptedException && !isWorker
        wasInterrupted = wasInterrupted || isInterrupt
        if (isInterrupt) Input.Interrupted(describe(error), keep(error)) else Input.Threw(describe(error), keep(error))
    }

    /** A name that is not valid Unicode fails here: repaired, it could equal another event's. */
    private fun name(function: KeyFunction?, event: FfiEvent): Input =
        Input.Named(function?.keyOf(delivery(event))?.also { it.encodeToByteArray(throwOnInvalidSequence = true) })

    private fun fetch(request: FetchRequest): Input = Input.Fetched(checkNotNull(hooks.verifier?.fetch).fetch(request))

    private fun result(value: Any?): Input {
        val reply = asReply(value) ?: value as? Reply
        return when {
            reply != null -> Input.Replied(reply.toFfi())
            value is CharSequence || value is Map<*, *> -> Input.Ignored
            else -> Input.Returned
        }
    }

    private fun observe(report: Report) {
        runCatching { hooks.observer?.accept(report) }
            .onFailure { hooks.log(LogLine(true, "the observer failed", null), it) }
    }

    private fun delivery(event: FfiEvent): Delivery = Delivery.of(checkNotNull(hooks.verifier).scheme, event, request)

    private fun errorOf(fault: Fault?): Throwable? = fault?.handle?.let(thrown::get) ?: fault?.toPublic()
}

internal fun describe(error: Throwable): String = error.toString().wellFormed()
