package truehook

import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.junit.jupiter.api.io.TempDir
import java.io.File
import java.time.Duration
import java.time.Instant
import java.util.concurrent.ConcurrentLinkedQueue
import java.util.concurrent.CountDownLatch
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue

class InboxTest {
    @TempDir
    lateinit var folder: File

    private val verifier = Verifier("stripe", SECRET)
    private val file by lazy { File(folder, "inbox.db") }
    private val store by lazy { Store.open(file) }

    private fun Inbox.take(id: String) = signed(id).run {
        accept(body, headers + mapOf("X-Shop" to "7", "Cookie" to "a"))
    }

    @Test
    fun `a failed event is listed, and replayed after the fix`() {
        var (isFixed, seen) = false to listOf<Delivery>()
        val records = mutableListOf<LogRecord>()
        val handler = Handler { seen = if (isFixed) seen + it else error("a bug") }
        val inbox = Inbox(verifier, store, handler, "ci", workers = 0, retries = emptyList(), log = { records += it })
        assertEquals(listOf(Outcome.STORED, Outcome.DUPLICATE), List(2) { inbox.take("e1").outcome })
        assertEquals(1, inbox.drain())

        val event = inbox.events(EventState.FAILED).single()
        assertEquals(listOf("e1", "paid", 1), listOf(event.id, event.eventType, event.attempts))
        assertContains(event.error!!, "a bug")
        assertContentEquals(signed().body, event.body)
        assertContains(records.single().message, "e1")
        assertEquals("a bug", records.single().cause?.message)
        assertEquals(emptyList(), inbox.events(since = Instant.now().plusSeconds(60)))

        isFixed = true
        assertEquals(1L to 1L, inbox.replay(EventState.FAILED) to inbox.drain())
        assertEquals(EventState.DONE, inbox.events(id = "e1").single().state)
        val delivery = seen.single()
        assertEquals(listOf("7", null), listOf(delivery.headers["X-Shop"], delivery.headers["Cookie"]))
        assertEquals(listOf("stripe:e1", "ci"), listOf(delivery.key, delivery.scope))
        assertContentEquals(event.body, delivery.body)
    }

    @Test
    fun `the first request starts the workers, which retry`() = withPostgres { url ->
        for (database in listOf(store, Store.open(url))) {
            val runs = ConcurrentLinkedQueue<String>()
            val router = Router().onAsync("paid") { delivery ->
                yield()
                runs += delivery.id!!
                check(runs.count { it == delivery.id } == 2)
            }
            Inbox(verifier, database, router, "ci", retries = listOf(Duration.ofMillis(10)), log = {}).use { inbox ->
                runBlocking {
                    repeat(20) { signed("e$it").run { assertTrue(inbox.acceptAsync(body, headers).isSuccess) } }
                }
                waitFor { inbox.events(EventState.DONE).size == 20 }
            }
            assertEquals(40, runs.size)
            database.close()
        }
    }

    @Test
    fun `an interrupted handler does not cost its worker`() {
        val handler = Handler {
            if (it.id == "throws") throw InterruptedException()
            Thread.currentThread().interrupt()
        }
        Inbox(verifier, store, handler, "ci", workers = 1, retries = emptyList(), log = {}).use { inbox ->
            listOf("throws", "sets", "next").forEach { inbox.take(it) }
            waitFor { inbox.events(EventState.DONE).size == 2 }
            assertEquals("throws", inbox.events(EventState.FAILED).single().id)
        }
    }

    @Test
    fun `one entity's events wait for each other, and stopping waits for both`() {
        val (started, release) = ConcurrentLinkedQueue<String>() to CountDownLatch(1)
        val handler = Handler {
            started += it.id!!
            release.await()
        }
        val inbox = Inbox(verifier, store, handler, "ci", orderBy = { it.id?.take(1) })
        listOf("a1", "a2", "b1").forEach { inbox.take(it) }
        waitFor { "a1" in started && "b1" in started }
        assertFalse(inbox.stop(Duration.ofMillis(50)))
        release.countDown()
        assertTrue(inbox.stop())
        assertEquals(Outcome.STORED, inbox.take("c1").outcome)
        assertEquals(setOf("a2", "c1"), inbox.events(EventState.PENDING).map { it.id }.toSet())
        inbox.start()
        waitFor { inbox.events(EventState.DONE).size == 4 }
        inbox.close()
    }

    @Test
    fun `an event outlives a kill, and SIGTERM lets it finish`() {
        val inbox = Inbox(verifier, store, {}, "ci", workers = 0)
        inbox.take("e1")
        for (end in listOf(ProcessHandle::destroyForcibly, ProcessHandle::destroy)) {
            val worker = startJvm(SlowWorker::class.java, file.path)
            assertEquals("running e1", worker.inputReader().readLine())
            end(worker.toHandle())
            worker.waitFor()
        }
        assertEquals(EventState.DONE to 2, inbox.events().single().run { state to attempts })
    }

    @Test
    fun `a store that cannot keep events is refused`() {
        assertFailsWith<ConfigError> { Inbox(verifier, Store.of(MapBackend()), {}, "ci") }
        assertContains(
            assertFailsWith<ConfigError> {
                Inbox(verifier, store, {}, "ci", workers = -1)
            }.message!!,
            "workers",
        )
    }
}

/** Its handler returns only once the JVM has begun to exit. */
object SlowWorker {
    @JvmStatic
    fun main(args: Array<String>) {
        val exiting = CountDownLatch(1)
        Runtime.getRuntime().addShutdownHook(Thread(exiting::countDown))
        val handler = Handler {
            println("running ${it.id}")
            exiting.await()
            Thread.sleep(500)
        }
        val (store, retries) = Store.open(File(args[0])) to listOf(Duration.ZERO)
        Inbox(Verifier("stripe", SECRET), store, handler, "ci", retries = retries, lease = Duration.ofSeconds(3)).work()
    }
}
