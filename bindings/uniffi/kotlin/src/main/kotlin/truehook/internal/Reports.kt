package truehook.internal

import java.util.logging.Level
import java.util.logging.Logger

/** A throwable on its way through Rust. */
private class Thrown(val throwable: Throwable) : FfiThrown {
    override fun describe(): String = throwable.toString().wellFormed()
}

internal val FfiThrown.throwable: Throwable get() = (this as Thrown).throwable

/** Replaces lone surrogates, which uniffi refuses. */
private fun String.wellFormed() = toByteArray().decodeToString()

internal object JavaLogger : FfiLogger {
    private val logger = Logger.getLogger("truehook")

    override fun log(isError: Boolean, message: String, thrown: FfiThrown?) =
        logger.logp(if (isError) Level.SEVERE else Level.WARNING, null, null, message, thrown?.throwable)
}

internal fun failure(throwable: Throwable): FfiThrown = Thrown(throwable)

internal fun success(result: Any?): FfiReport = FfiReport.Handled(
    replyIn(result)?.run { FfiReply(status.toLong(), headers.mapValues { it.value.wellFormed() }.toFfi(), body) },
)
