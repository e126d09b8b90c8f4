package truehook

import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.BeforeAll
import org.junit.jupiter.api.DynamicTest.dynamicTest
import org.junit.jupiter.api.TestFactory
import org.junit.jupiter.api.TestInstance
import truehook.testing.Sender
import java.net.Socket
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpRequest.BodyPublishers
import java.net.http.HttpResponse
import java.net.http.HttpResponse.BodyHandlers
import java.util.concurrent.CopyOnWriteArrayList
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertIsNot
import kotlin.test.assertTrue

/** The cases that every framework's adapter must pass. A subclass serves the endpoints below. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class AdapterTests {
    private val reports = CopyOnWriteArrayList<Report>()
    private val client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()
    private var port = 0

    @Volatile
    private var behaviour: (Delivery) -> Any? = {}

    protected val handler = Handler { behaviour(it) }
    protected val publicUrl = "https://hooks.example/twilio"
    protected val stripe = receiver(Verifier("stripe", SECRET, maxBody = 1000))
    protected val twilio = Receiver(Verifier("twilio", SECRET), null)
    protected val meta = Receiver(Verifier("meta", SECRET), null, verifyToken = "token")
    protected val shops = receiver(Verifier.perTenant("stripe"))
    protected val inbox = Inbox(Verifier("stripe", SECRET), Store.open("memory:"), handler, "ci", retries = listOf())

    protected fun findShop(name: String?) = when (name) {
        "down" -> error("the database is down")
        "one" -> Tenant("one", SECRET)
        else -> null
    }

    /** Serves `/stripe`, `/twilio`, `/meta`, `/shops/{shop}`, `/inbox` and `/consumed`, and gives the port. */
    abstract fun start(): Int

    abstract fun stop()

    /** The framework's own kind of response. */
    abstract fun ownResponse(status: Int): Any

    /** Gives a receiver to the adapter with no `url` and no `tenant`. */
    abstract fun mountBare(receiver: Receiver)

    @BeforeAll
    fun `the inbox starts with the application`() {
        port = start()
        waitFor { inbox.isRunning }
    }

    @AfterAll
    fun `and stops with it`() {
        stop()
        assertFalse(inbox.isRunning)
    }

    @TestFactory
    fun `the handler rule`() = handlerCases.map { case ->
        dynamicTest(case.id) {
            val response = post("/stripe", signed(case.id)) { resultOf(case.id) }
            assertIsNot<UnknownCase>(reports.last().error)
            assertEquals(case.outcome to case.status, reports.last().outcome to response.statusCode())
            case.body?.let { assertEquals(it, response.body()) }
            post("/stripe", signed(case.id))
            assertEquals(case.retry, reports.last().outcome)
        }
    }

    @Test
    fun `the framework's own response is a reply`() {
        assertEquals(
            listOf(500, 202),
            listOf(404, 202).map {
                post("/stripe", signed("own")) { _ -> ownResponse(it) }.statusCode()
            },
        )
    }

    @Test
    fun `headers arrive, and a reply's repeat`() {
        val response = post("/stripe", signed("headers")) {
            val cookies = listOf("a=${it.headers["X-Shop"]}", "b=2")
            Reply(200, "<ok/>".toByteArray(), mapOf("Set-Cookie" to cookies, "Content-Type" to "text/xml"))
        }
        assertEquals(listOf("a=7", "b=2"), response.headers().allValues("Set-Cookie"))
        assertEquals(listOf("text/xml"), response.headers().allValues("Content-Type"))
    }

    @Test
    fun `the sender's drills pass`() {
        behaviour = {}
        for (path in listOf("/stripe", "/shops/one", "/inbox")) {
            val report = Sender("stripe").check("http://127.0.0.1:$port$path", SECRET)
            assertTrue(report.passed, "$path: $report")
        }
    }

    @Test
    fun `a signed form and query arrive as they were sent`() {
        val type = mapOf("Content-Type" to "application/x-www-form-urlencoded")
        val query = "?name=Ada%20Doe&next=/menu"
        val request = Signer(
            "twilio",
            SECRET,
        ).sign("Body=a+%26+b".toByteArray(), url = publicUrl + query, headers = type)
        assertEquals(
            "a & b",
            post("/twilio$query", request) {
                Reply(body = it.form().getValue("Body").toByteArray())
            }.body(),
        )
    }

    @Test
    fun `a challenge by GET is answered`() {
        val url = URI("http://127.0.0.1:$port/meta?hub.mode=subscribe&hub.verify_token=token&hub.challenge=42")
        assertEquals("42", client.send(HttpRequest.newBuilder(url).build(), BodyHandlers.ofString()).body())
    }

    @Test
    fun `a tenant is looked up for each request`() {
        val statuses = listOf("one", "nobody", "down").map { post("/shops/$it", signed("shop")).statusCode() }
        assertEquals(listOf(200, 401, 503), statuses)
        assertEquals("the database is down", reports.last().error?.message)
    }

    @Test
    fun `an inbox answers, and then works`() {
        assertEquals(200, post("/inbox", signed("later")).statusCode())
        waitFor { inbox.events(id = "later").single().state == EventState.DONE }
    }

    @Test
    fun `the framework's failing response fails an inbox's event`() {
        assertEquals(200, post("/inbox", signed("busy")) { ownResponse(503) }.statusCode())
        waitFor { inbox.events(id = "busy").single().error == "the handler replied 503" }
    }

    @Test
    fun `a body that is too large, or has no signature, is refused unread`() {
        val signature = "Stripe-Signature: ${signed().headers["stripe-signature"]}\r\n"
        assertContains(raw("${signature}Content-Length: 5000\r\n\r\n"), " 413")
        assertContains(raw("Content-Length: 500\r\n\r\n"), " 400")
        assertContains(
            raw("${signature}Transfer-Encoding: chunked\r\n\r\n800\r\n${"x".repeat(2048)}\r\n0\r\n\r\n"),
            " 413",
        )
    }

    @Test
    fun `a body that was read already is an error that names the fix`() {
        assertEquals(500, post("/consumed", signed("consumed")).statusCode())
        assertContains(reports.last().error?.message!!, Regex("resolve-lazily|DoubleReceive"))
    }

    @Test
    fun `a missing url or tenant function is an error at start-up`() {
        assertContains(assertFailsWith<ConfigError> { mountBare(twilio) }.message!!, "`url`")
        assertContains(assertFailsWith<ConfigError> { mountBare(shops) }.message!!, "`tenant`")
    }

    private fun receiver(verifier: Verifier) =
        Receiver(verifier, Store.open("memory:"), "billing", observer = { reports += it }, log = {})

    protected fun post(path: String, signed: Signed, handler: (Delivery) -> Any? = {}): HttpResponse<String> {
        behaviour = handler
        val request = HttpRequest.newBuilder(URI("http://127.0.0.1:$port$path")).header("X-Shop", "7")
        signed.headers.forEach { (name, value) -> request.header(name, value) }
        return client.send(request.POST(BodyPublishers.ofByteArray(signed.body)).build(), BodyHandlers.ofString())
    }

    /** Sends a request that ends with this text, and gives the answer's first line. */
    private fun raw(rest: String): String = Socket("127.0.0.1", port).use {
        it.soTimeout = 30_000
        it.outputStream.write("POST /stripe HTTP/1.1\r\nHost: localhost\r\n$rest".toByteArray())
        it.inputStream.bufferedReader().readLine()
    }
}
