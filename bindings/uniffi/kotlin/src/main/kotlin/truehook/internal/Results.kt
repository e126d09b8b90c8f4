package truehook.internal

import kotlinx.coroutines.Deferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.future.await
import kotlinx.coroutines.withContext
import truehook.Reply
import java.util.concurrent.Callable
import java.util.concurrent.CompletionStage
import java.util.concurrent.Future
import java.util.stream.BaseStream

internal fun isUnsettled(result: Any?): Boolean = when (result) {
    is Job, is CompletionStage<*>, is Future<*>, is Result<*> -> true
    else -> partsOf(result).any(::isUnsettled)
}

private fun partsOf(result: Any?): Collection<*> = when (result) {
    is Collection<*> -> result
    is Array<*> -> result.asList()
    is Map<*, *> -> result.values
    else -> emptyList<Any>()
}

/** Waits for work that a handler has only begun, so that no event is acknowledged before it is handled. */
internal suspend fun settle(result: Any?): Any? = when {
    !isUnsettled(result) -> result
    result is Deferred<*> -> settle(result.await())
    result is Job -> result.join().also { check(!result.isCancelled) { "the handler's job failed or was cancelled" } }
    result is CompletionStage<*> -> settle(result.await())
    result is Future<*> -> settle(withContext(Dispatchers.IO) { result.get() })
    result is Result<*> -> settle(result.getOrThrow())
    else -> settleAll(partsOf(result))
}

/** A claim is released only when all of the work has stopped. */
private suspend fun settleAll(work: Collection<*>) = work.map { runCatching { settle(it) } }.map { it.getOrThrow() }

/**
 * A lambda returns whatever its last call gave: a row, or a framework's response. Of such a value only a failure
 * counts, and nothing reaches the sender.
 */
internal fun replyIn(result: Any?): Reply? = when (result) {
    is Reply -> result
    false -> unfinished("false (as JDBC's execute() does)")
    else -> failureIn(result)
}

private fun failureIn(result: Any?): Reply? = when {
    result == null || result is Unit || result is Number || result is CharSequence -> null
    result is Throwable -> throw result
    isLazy(result) -> unfinished(result.javaClass.name)
    else -> failingStatusOf(result)?.let(::Reply) ?: partsOf(result).firstNotNullOfOrNull(::failureIn)
}

private fun unfinished(what: String): Nothing = error(
    "the handler returned $what, which may mean that its work is not done: finish the work in the handler, " +
        "and end it with Reply.OK",
)

/** Reactor's, RxJava's, Mutiny's and the JDK's, by name: none is a dependency, and Android 8 has none. */
private val PUBLISHERS = Regex("""org\.reactivestreams\.Publisher|.*\.Flow.Publisher|io\.reactivex\..*Source|.*\.Uni""")

private fun isLazy(result: Any): Boolean = when (result) {
    is Function<*>, is Runnable, is Callable<*>, is Sequence<*>, is Flow<*>, is BaseStream<*, *> -> true
    else -> result.javaClass.isNamed(PUBLISHERS)
}

private fun Class<*>.isNamed(names: Regex): Boolean = names.matches(name) || parents.any { it.isNamed(names) }

private val Class<*>.parents: List<Class<*>> get() = interfaces.asList() + listOfNotNull(superclass)

/** As Spring, Jakarta, Micronaut, Ktor, http4k and the JDK's client name a response's status, and a status's number. */
private val STATUS_GETTERS = listOf("getStatusCode", "getStatus", "statusCode", "status")
private val NUMBER_GETTERS = listOf("value", "getValue", "getCode", "code")

/** Only these: an entity's status is about a payment or a mail, and not about saving it. */
private val RESPONSES = Regex(""".*(Response|ResponseEntity|Reply)""")
private val STATUSES = Regex(""".*\.HttpStatus(Code)?""")

private fun failingStatusOf(result: Any): Int? {
    val status = when {
        result.javaClass.isNamed(STATUSES) -> result
        result.javaClass.isNamed(RESPONSES) -> STATUS_GETTERS.firstNotNullOfOrNull { result.read(it) }
        else -> null
    }
    val number = status as? Int ?: NUMBER_GETTERS.firstNotNullOfOrNull { status?.read(it) as? Int }
    return number?.takeIf { it in 100..599 && it !in 200..299 }
}

/** The class itself may be private to its module, and the getter public only in a type above it. */
private fun Any.read(getter: String, type: Class<*> = javaClass): Any? {
    val method = type.methods.find { it.name == getter && it.parameterCount == 0 } ?: return null
    return runCatching { method.invoke(this) }.getOrNull() ?: type.parents.firstNotNullOfOrNull { read(getter, it) }
}
