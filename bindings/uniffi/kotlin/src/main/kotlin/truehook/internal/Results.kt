package truehook.internal

import kotlinx.coroutines.Deferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.future.await
import kotlinx.coroutines.withContext
import java.util.concurrent.CompletionStage
import java.util.concurrent.Future

/** Reactor's and RxJava's common interface, if the application has it. */
private val publisher: Class<*>? = runCatching { Class.forName("org.reactivestreams.Publisher") }.getOrNull()

/** A stream that runs only when something collects it. */
private fun isCold(value: Any?): Boolean = value is Flow<*> || publisher?.isInstance(value) == true

private fun isAwaitable(value: Any?): Boolean =
    value is Job || value is CompletionStage<*> || value is Future<*> || isCold(value)

/** Whether a handler's result is work that has yet to finish, or a list that holds such work. */
internal fun needsAwaiting(result: Any?): Boolean =
    isAwaitable(result) || (result is List<*> && result.any(::isAwaitable))

/** Waits for a handler's result, so that no event is acknowledged before its work is done. */
internal suspend fun awaitResult(result: Any?): Any? = when {
    !needsAwaiting(result) -> result
    result is Deferred<*> -> awaitResult(result.await())
    result is Job -> result.join().also { check(!result.isCancelled) { "the handler's job failed or was cancelled" } }
    result is CompletionStage<*> -> awaitResult(result.await())
    result is Future<*> -> awaitResult(withContext(Dispatchers.IO) { result.get() })
    result is List<*> -> awaitAll(result)
    else -> error("the handler returned a ${result?.javaClass?.name}, whose work never ran: collect it first")
}

/** Waits for all before it throws, so that a retry cannot overlap with work that is still running. */
private suspend fun awaitAll(work: List<*>) = work.map { runCatching { awaitResult(it) } }.forEach { it.getOrThrow() }
