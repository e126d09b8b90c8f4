@file:JvmName("Webhooks")

package truehook.spring

import org.springframework.context.SmartLifecycle
import org.springframework.http.HttpHeaders
import org.springframework.http.ResponseEntity
import org.springframework.web.servlet.function.HandlerFunction
import org.springframework.web.servlet.function.RequestPredicates
import org.springframework.web.servlet.function.RouterFunction
import org.springframework.web.servlet.function.RouterFunctions
import org.springframework.web.servlet.function.ServerRequest
import org.springframework.web.servlet.function.ServerResponse
import truehook.Handler
import truehook.Inbox
import truehook.Outcome
import truehook.Receiver
import truehook.Reply
import truehook.Response
import truehook.Tenant
import truehook.internal.Adapter
import truehook.internal.bridge.Header
import java.io.ByteArrayOutputStream
import java.io.InputStream
import java.util.Optional

/**
 * A Spring MVC route for a receiver: return it from a `@Bean` method. [url] is the endpoint's public URL, for
 * providers that sign it. The handler may return a `ResponseEntity` or a `ServerResponse` as its reply.
 */
@JvmOverloads
public fun webhook(
    path: String,
    receiver: Receiver,
    url: String? = null,
    tenant: TenantLookup? = null,
    handler: Handler,
): WebhookRoute = WebhookRoute(path, Adapter(receiver, handler, url, tenant != null, CONSUMED), tenant)

/** A Spring MVC route for an inbox, whose workers start and stop with the application. */
@JvmOverloads
public fun webhook(path: String, inbox: Inbox, url: String? = null, tenant: TenantLookup? = null): WebhookRoute =
    WebhookRoute(path, Adapter(inbox, inbox.handler, url, tenant != null, CONSUMED), tenant)

/** Finds whose request it is, from its path or headers. */
public fun interface TenantLookup {
    /** Returns `null` for an unknown tenant. What it throws is answered 503. */
    @Throws(Exception::class)
    public fun find(request: ServerRequest): Tenant?
}

private const val CONSUMED = "a filter or Spring's multipart resolver has read it. Exclude this path from filters " +
    "that read parameters, such as Spring Security's CSRF filter, and set spring.servlet.multipart.resolve-lazily=true"

/** The bean that [webhook] gives. It takes every method, since some providers send their challenge by GET. */
public class WebhookRoute internal constructor(
    path: String,
    private val adapter: Adapter,
    private val tenant: TenantLookup?,
) : RouterFunction<ServerResponse>,
    SmartLifecycle {
    private val router = RouterFunctions.route(RequestPredicates.path(path), HandlerFunction(::answer))

    init {
        adapter.inbox?.asReply = { asSpring(it)?.toReply() }
    }

    override fun route(request: ServerRequest): Optional<HandlerFunction<ServerResponse>> = router.route(request)

    override fun accept(visitor: RouterFunctions.Visitor): Unit = router.accept(visitor)

    override fun start() {
        adapter.inbox?.start()
    }

    override fun stop() {
        adapter.inbox?.stop()
    }

    override fun isRunning(): Boolean = adapter.inbox?.isRunning == true

    private fun answer(request: ServerRequest): ServerResponse {
        val servlet = request.servletRequest()
        val names = servlet.headerNames.toList().distinctBy { it.lowercase() }
        val headers = names.flatMap { name -> servlet.getHeaders(name).toList().map { Header(name, it) } }
        var own: ServerResponse? = null
        val response = adapter.answer(
            servlet.method,
            servlet.queryString,
            headers,
            servlet.contentLengthLong,
            findTenant = { tenant(this@WebhookRoute.tenant?.find(request)) },
            // It throws once the application has asked for the body as text.
            readBody = { runCatching { servlet.inputStream }.getOrNull()?.readUpTo(it) },
        ) { given -> respond(given, adapter.handler) { result -> asSpring(result).also { own = it }?.toReply() } }
        // Only Spring can write the body of the handler's own response.
        val isOwn = response.outcome == Outcome.PROCESSED && response.status == own?.statusCode()?.value()
        return own?.takeIf { isOwn } ?: response.toSpring()
    }
}

private fun asSpring(result: Any?): ServerResponse? = when (result) {
    is ServerResponse -> result

    is ResponseEntity<*> -> ServerResponse.status(result.statusCode).headers { it.putAll(result.headers) }
        .run { result.body?.let { body(it) } ?: build() }

    else -> null
}

private fun ServerResponse.toReply() = Reply(statusCode().value(), headers = headers().toLists())

private fun HttpHeaders.toLists(): Map<String, List<String>> =
    mutableMapOf<String, List<String>>().also { lists -> forEach { name, values -> lists[name] = values } }

private fun Response.toSpring(): ServerResponse = ServerResponse.status(status)
    .headers { all -> headerPairs.forEach { (name, value) -> all.add(name, value) } }
    .build { _, servlet ->
        servlet.setContentLength(body.size)
        servlet.outputStream.write(body)
        null
    }

private fun InputStream.readUpTo(limit: Int): ByteArray {
    val (body, chunk) = ByteArrayOutputStream() to ByteArray(DEFAULT_BUFFER_SIZE)
    while (body.size() < limit) {
        val count = read(chunk, 0, minOf(chunk.size, limit - body.size()))
        if (count < 0) break
        body.write(chunk, 0, count)
    }
    return body.toByteArray()
}
