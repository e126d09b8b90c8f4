package truehook.ktor

import io.ktor.http.HttpHeaders
import io.ktor.http.HttpStatusCode
import io.ktor.server.application.ApplicationCall
import io.ktor.server.application.ApplicationStarted
import io.ktor.server.application.ApplicationStopping
import io.ktor.server.request.RequestAlreadyConsumedException
import io.ktor.server.request.contentLength
import io.ktor.server.request.httpMethod
import io.ktor.server.request.queryString
import io.ktor.server.request.receiveChannel
import io.ktor.server.response.respondBytes
import io.ktor.server.routing.Route
import io.ktor.server.routing.application
import io.ktor.server.routing.route
import io.ktor.utils.io.readRemaining
import kotlinx.io.readByteArray
import truehook.Delivery
import truehook.Handler
import truehook.Inbox
import truehook.Receiver
import truehook.Reply
import truehook.Response
import truehook.Router
import truehook.Tenant
import truehook.internal.Adapter
import truehook.internal.bridge.Header

/** Finds whose request it is, from its path or headers: `null` if unknown. What it throws is answered 503. */
public typealias TenantLookup = suspend (ApplicationCall) -> Tenant?

/**
 * A Ktor 3 route for a receiver. [url] is the endpoint's public URL, for providers that sign it. The handler may
 * return an `HttpStatusCode` as its reply.
 */
public fun Route.webhook(
    path: String,
    receiver: Receiver,
    url: String? = null,
    tenant: TenantLookup? = null,
    handler: suspend (Delivery) -> Any?,
): Route = serve(path, Adapter(receiver, Handler.suspending(handler), url, tenant != null, CONSUMED), tenant)

/** [webhook], with a router. */
public fun Route.webhook(
    path: String,
    receiver: Receiver,
    router: Router,
    url: String? = null,
    tenant: TenantLookup? = null,
): Route = serve(path, Adapter(receiver, router, url, tenant != null, CONSUMED), tenant)

/** A route for an inbox, whose workers start and stop with the application. */
public fun Route.webhook(path: String, inbox: Inbox, url: String? = null, tenant: TenantLookup? = null): Route {
    inbox.asReply = ::asReply
    application.monitor.subscribe(ApplicationStarted) { inbox.start() }
    application.monitor.subscribe(ApplicationStopping) { inbox.stop() }
    return serve(path, Adapter(inbox, inbox.handler, url, tenant != null, CONSUMED), tenant)
}

private const val CONSUMED = "a plugin has received it. Leave this route out of that plugin, or install DoubleReceive"

/** It takes every method, since some providers send their challenge by GET. */
private fun Route.serve(path: String, adapter: Adapter, lookup: TenantLookup?): Route = route(path) {
    handle { call.send(adapter.answer(call, lookup)) }
}

private suspend fun Adapter.answer(call: ApplicationCall, lookup: TenantLookup?): Response = answer(
    call.request.httpMethod.value,
    call.request.queryString().ifEmpty { null },
    call.request.headers.entries().flatMap { (name, values) -> values.map { Header(name, it) } },
    call.request.contentLength() ?: -1,
    findTenant = { tenant(lookup?.invoke(call)) },
    readBody = { limit ->
        try {
            call.receiveChannel().readRemaining(limit.toLong()).readByteArray()
        } catch (_: RequestAlreadyConsumedException) {
            null
        }
    },
) { request -> respondAsync(request, handler, ::asReply) }

private fun asReply(result: Any?): Reply? = (result as? HttpStatusCode)?.let { Reply(it.value) }

private suspend fun ApplicationCall.send(answer: Response) {
    // Ktor's engine sets these two itself, and refuses them from others.
    val framing = listOf(HttpHeaders.ContentLength, HttpHeaders.TransferEncoding)
    for ((name, value) in answer.headerPairs) {
        if (framing.none { it.equals(name, ignoreCase = true) }) response.headers.append(name, value, safeOnly = false)
    }
    respondBytes(answer.body, status = HttpStatusCode.fromValue(answer.status))
}
