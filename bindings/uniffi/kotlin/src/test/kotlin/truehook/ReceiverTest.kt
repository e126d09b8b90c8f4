package truehook

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.junit.jupiter.api.io.TempDir
import org.springframework.http.HttpStatus
import org.springframework.http.ResponseEntity
import reactor.core.publisher.Mono
import java.io.File
import java.net.InetAddress
import java.net.ServerSocket
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse.BodyHandlers
import java.util.concurrent.CompletableFuture
import java.util.concurrent.SubmissionPublisher
import java.util.concurrent.atomic.AtomicInteger
import java.util.logging.Level
import java.util.logging.LogRecord
import java.util.logging.Logger
import kotlin.concurrent.thread
import kotlin.test.AfterTest
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertIs
import kotlin.test.assertSame
import kotlin.test.assertTrue

class Bounce(val status: Int)

class ReceiverTest {
    @TempDir
    lateinit var folder: File

    private val verifier = Verifier("stripe", SECRET)
    private val receiver = Receiver(verifier, Store.open("memory:"), scope = "billing")
    private val logged = mutableListOf<LogRecord>()
    private val logger = Logger.getLogger("truehook").apply { setFilter { !logged.add(it) } }

    @AfterTest
    fun restoreLogger() = logger.setFilter(null)

    private fun Receiver.take(signed: Signed = signed(), handler: Handler = Handler { null }) =
        handle(signed.body, signed.headers, handler = handler)

    private fun assertAnswer(status: Int, outcome: Outcome, response: Response) =
        assertEquals(status to outcome, response.status to response.outcome)

    @Test
    fun `a failure is logged and retried, and a success is not repeated`() {
        val thrown = NotImplementedError("\uD800")
        val failed = receiver.take { throw thrown }
        assertAnswer(500, Outcome.FAILED, failed)
        assertSame(thrown, failed.error)
        assertEquals(Level.SEVERE to thrown, logged.single().run { level to this.thrown })
        assertAnswer(200, Outcome.PROCESSED, receiver.take { assertEquals("stripe:e1", it.key) })
        assertAnswer(200, Outcome.DUPLICATE, receiver.take { error("ran twice") })
        assertAnswer(200, Outcome.PROCESSED, signed().run { receiver.handle(body, headers, scope = "other") {} })
    }

    @Test
    fun `a busy event is told to come back`() {
        val first = receiver.take {
            val busy = receiver.take()
            assertAnswer(503, Outcome.IN_PROGRESS, busy)
            assertEquals("15", busy.headers["retry-after"])
        }
        assertAnswer(200, Outcome.PROCESSED, first)
    }

    @Test
    fun `only a 2xx reply is a success`() {
        for (status in listOf(404, 65536 + 200, -1)) assertIs<ReplyError>(receiver.take { Reply(status) }.error)
        val response = receiver.take { Reply(202, "ok".toByteArray(), mapOf("X-Job" to "7")) }
        assertAnswer(202, Outcome.PROCESSED, response)
        assertEquals("ok" to "7", response.body.decodeToString() to response.headers["X-Job"])
    }

    @Test
    fun `work that a handler has only begun is awaited`() {
        val failures = listOf(
            CompletableFuture.supplyAsync { error("late") },
            CompletableDeferred<Unit>().apply { completeExceptionally(IllegalStateException()) },
            Job().apply { cancel() },
            runCatching { error("caught") },
            listOf(CompletableFuture.completedFuture(1), CompletableFuture.supplyAsync { error("late") }),
        )
        for (failure in failures) assertAnswer(500, Outcome.FAILED, receiver.take { failure })
        assertAnswer(202, Outcome.PROCESSED, receiver.take { CompletableFuture.supplyAsync { Reply(202) } })
    }

    @Test
    fun `a value that means failure or undone work is no success`() {
        val failures = listOf(
            false,
            IllegalStateException(),
            flowOf(1),
            sequenceOf(1),
            { 1 },
            Mono.just(1),
            SubmissionPublisher<Int>(),
            ResponseEntity.internalServerError().build<Unit>(),
            HttpStatus.CONFLICT,
            listOf(1, Mono.just(1)),
            listOf(Reply(500)),
            arrayOf(CompletableFuture.supplyAsync { error("late") }),
            mapOf("a" to CompletableFuture.supplyAsync { ResponseEntity.notFound().build<Unit>() }),
            CompletableFuture.supplyAsync { ResponseEntity.status(599).build<Unit>() },
        )
        for (failure in failures) assertAnswer(500, Outcome.FAILED, receiver.take { failure })
        val successes = listOf(true, 500, listOf(false), Bounce(550), ResponseEntity.accepted().body("not sent"))
        for ((index, success) in successes.withIndex()) {
            val response = receiver.take(signed("e$index")) { success }
            assertAnswer(200, Outcome.PROCESSED, response)
            assertEquals(0, response.body.size)
        }
    }

    @Test
    fun `another service's failing response is no success`() {
        val response = serving({ 502 }) { url ->
            val request = HttpRequest.newBuilder(URI(url)).build()
            receiver.take { HttpClient.newHttpClient().send(request, BodyHandlers.discarding()) }
        }
        assertContains(assertIs<ReplyError>(response.error).message!!, "502")
    }

    @Test
    fun `an interrupted handler leaves the thread interrupted`() {
        assertAnswer(500, Outcome.FAILED, receiver.take { throw InterruptedException() })
        assertTrue(Thread.interrupted())
    }

    @Test
    fun `refusals have their statuses`() {
        val forged = receiver.handle("{}".toByteArray(), signed().headers) {}
        assertAnswer(401, Outcome.REJECTED, forged)
        assertIs<VerificationError.SignatureMismatch>(forged.error)
        assertAnswer(400, Outcome.REJECTED, receiver.handle(ByteArray(0), emptyMap<String, String>()) {})
        assertAnswer(413, Outcome.REJECTED, Receiver(Verifier("stripe", SECRET, maxBody = 1), null).take())
        assertEquals(List(3) { Level.WARNING }, logged.map { it.level })
    }

    @Test
    fun `a missing URL is the application's mistake`() {
        val signed = Signer("twilio", SECRET).sign("a=1".toByteArray(), url = "https://hooks.example/sms?n=1")
        val twilio = Receiver(Verifier("twilio", SECRET), null)
        assertIs<ConfigError>(twilio.take(signed).error)
        val response = twilio.handle(signed.body, signed.headers, "https://hooks.example/sms", query = "n=1") {}
        assertAnswer(200, Outcome.PROCESSED, response)
    }

    @Test
    fun `a refusal can be diagnosed in the log`() {
        Receiver(verifier, null, diagnose = true).take(signed(provider = "github"))
        assertTrue(logged.any { "wrong_provider" in it.message })
    }

    @Test
    fun `a handshake is answered`() {
        val meta = Receiver(Verifier("meta", SECRET), null, verifyToken = "token")
        val query = "hub.mode=subscribe&hub.verify_token=token&hub.challenge=42"
        val response = meta.handle(ByteArray(0), mapOf("Host" to "a"), method = "GET", query = query) {}
        assertAnswer(200, Outcome.HANDSHAKE, response)
        assertEquals("42", response.body.decodeToString())
    }

    @Test
    fun `a store that hangs up keeps the handler from running`() {
        ServerSocket(0, 0, InetAddress.getByName("127.0.0.1")).use { listener ->
            thread(isDaemon = true) { runCatching { while (true) listener.accept().close() } }
            val store = Store.open("redis://127.0.0.1:${listener.localPort}")
            val response = Receiver(verifier, store, "billing").take { error("ran") }
            assertAnswer(503, Outcome.UNAVAILABLE, response)
            assertIs<StoreError>(response.error)
            assertFailsWith<StoreError> { store.claim("billing", "k") }
        }
    }

    @Test
    fun `a batch is handled event by event`() {
        val line = Receiver(Verifier("line", SECRET), Store.open("memory:"), "chat")
        val events = listOf("""{"webhookEventId":"a"}""", """{"webhookEventId":"b"}""")
        val batch = Signer("line", SECRET).sign("""{"events":$events}""".toByteArray())
        val seen = mutableListOf<String>()
        val handler =
            Handler { seen += it.body.decodeToString().also { _ -> check(it.id == "b" || seen.isNotEmpty()) } }
        assertAnswer(500, Outcome.FAILED, line.take(batch, handler))
        assertAnswer(200, Outcome.PROCESSED, line.take(batch, handler))
        assertEquals(events.reversed(), seen)
    }

    @Test
    fun `a provider with no id needs a key function`() {
        val dropbox = Verifier("dropbox", SECRET)
        assertContains(assertFailsWith<ConfigError> { Receiver(dropbox, Store.open("memory:"), "s") }.message!!, "key")
        assertContains(assertFailsWith<ConfigError> { Receiver(verifier, Store.open("memory:")) }.message!!, "scope")
        fun outcomes(key: KeyFunction) = Receiver(dropbox, Store.open("memory:"), "s", key)
            .run { List(2) { take(signed(provider = "dropbox")).outcome } }
        assertEquals(listOf(Outcome.PROCESSED, Outcome.DUPLICATE), outcomes { it.body.decodeToString() })
        assertEquals(listOf(Outcome.FAILED, Outcome.FAILED), outcomes { error("no key") })
    }

    @Test
    fun `a SQLite file outlives its receiver`() {
        val outcomes = List(2) {
            Store.open(File(folder, "a b?%41é.db")).use { Receiver(verifier, it, "app") }.use { it.take().outcome }
        }
        assertEquals(listOf(Outcome.PROCESSED, Outcome.DUPLICATE), outcomes)
        assertTrue(File(folder, "a b?%41é.db").exists())
    }

    @Test
    fun `claims work by themselves`() {
        val store = Store.open("memory:")
        val claim = store.claim("s", "k")
        assertEquals(Claim.State.ACQUIRED to Claim.State.IN_PROGRESS, claim.state to store.claim("s", "k").state)
        assertTrue(claim.renew() && claim.release())
        assertFalse(claim.complete())
        assertTrue(store.claim("s", "k").complete())
        assertEquals(Claim.State.DONE, store.claim("s", "k").state)
        assertEquals(listOf(true, false), List(2) { store.forget("s", "k") })
        assertFailsWith<ConfigError> { store.claim("", "k") }
        assertFailsWith<ConfigError> { Store.open("hooks.db") }
    }

    @Test
    fun `concurrent deliveries run each handler once`() = runBlocking {
        val shared = Receiver(verifier, Store.open(File(folder, "hooks.db")), "billing")
        val runs = AtomicInteger()
        val responses = List(100) { signed("e${it % 10}") }.map {
            async(Dispatchers.Default) {
                shared.handleAsync(it.body, it.headers) { yield().also { runs.addAndGet(1) } }
            }
        }.awaitAll()
        assertEquals(10 to 10, runs.get() to responses.count { it.outcome == Outcome.PROCESSED })
    }

    @Test
    fun `cancelling the caller does not cancel the handler`() = runBlocking {
        val (started, released) = List(2) { CompletableDeferred<Unit>() }
        val signed = signed()
        val request = launch {
            receiver.handleAsync(signed.body, signed.headers) {
                started.complete(Unit)
                released.await()
            }
        }
        started.await()
        request.cancel()
        yield()
        assertAnswer(503, Outcome.IN_PROGRESS, receiver.take())
        released.complete(Unit)
        request.join()
        assertAnswer(200, Outcome.DUPLICATE, receiver.take())
    }
}
