package truehook

import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import truehook.testing.checkStore
import java.io.IOException
import java.time.Duration
import java.time.Instant
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue

open class MapBackend : Backend {
    private class Record(val token: String, val isDone: Boolean, val expiry: Instant)

    private val records = mutableMapOf<String, Record>()

    private fun live(id: String) = records[id]?.takeIf { it.expiry > Instant.now() }

    @Synchronized
    override fun claim(id: String, token: String, lease: Duration): ClaimState {
        live(id)?.let {
            if (it.isDone) {
                return ClaimState.DONE
            } else if (it.token !=
                token
            ) {
                return ClaimState.IN_PROGRESS
            }
        }
        records[id] = Record(token, false, Instant.now() + lease)
        return ClaimState.ACQUIRED
    }

    @Synchronized
    override fun complete(id: String, token: String, retention: Duration) = ((live(id)?.token ?: token) == token).also {
        if (it) {
            records[id] =
                Record(token, true, Instant.now() + retention)
        }
    }

    @Synchronized
    override fun release(id: String, token: String) =
        live(id)?.let { !it.isDone && it.token == token } == true && forget(id)

    @Synchronized
    override fun forget(id: String) = (live(id) != null).also { records -= id }
}

class StoreTest {
    private val store = Store.open("memory:")

    @Test
    fun `claims work by themselves`() {
        val claim = store.claim("s", "k")
        assertEquals(ClaimState.ACQUIRED to ClaimState.IN_PROGRESS, claim.state to store.claim("s", "k").state)
        assertTrue(claim.renew() && claim.release())
        assertFalse(claim.complete())
        assertTrue(store.claim("s", "k").complete())
        assertEquals(ClaimState.DONE, store.claim("s", "k").state)
        assertEquals(listOf(true, false), List(2) { store.forget("s", "k") })
        assertFailsWith<ConfigError> { store.claim("", "k") }
        assertFailsWith<ConfigError> { Store.open("hooks.db") }
    }

    @Test
    fun `a claim has its own retention`() {
        assertTrue(store.claim("s", "k", retention = Duration.ofMillis(20)).complete())
        waitFor { store.claim("s", "k").state == ClaimState.ACQUIRED }
    }

    @Test
    fun `once runs work until it has succeeded`() {
        assertFailsWith<IOException> { store.once("s", "k") { throw IOException() } }
        assertContains(assertFailsWith<Exception> { store.once("s", "k") { Reply(503) } }.message!!, "replied 503")
        val first = store.once("s", "k") { assertEquals(Outcome.IN_PROGRESS, store.once("s", "k") { error("ran") }) }
        assertEquals(Outcome.PROCESSED to Outcome.DUPLICATE, first to store.once("s", "k") { error("ran") })
        val outcomes = runBlocking { List(2) { store.onceAsync("s", "other") { yield() } } }
        assertEquals(listOf(Outcome.PROCESSED, Outcome.DUPLICATE), outcomes)
    }

    @Test
    fun `a store of one's own passes the contract and serves a receiver`() {
        val own = Store.of(MapBackend())
        checkStore(own)
        val (receiver, request) = Receiver(Verifier("stripe", SECRET), own, "billing") to signed()
        val outcomes = runBlocking { List(2) { receiver.handleAsync(request.body, request.headers) {}.outcome } }
        assertEquals(listOf(Outcome.PROCESSED, Outcome.DUPLICATE), outcomes)
    }

    @Test
    fun `the contract names the rule that a store breaks`() {
        val forgetful = object : MapBackend() {
            override fun release(id: String, token: String) = forget(id)
        }
        assertContains(assertFailsWith<StoreError> { checkStore(Store.of(forgetful)) }.message!!, "release")
    }

    @Test
    fun `what a store throws is a store error`() {
        val down = object : MapBackend() {
            override fun claim(id: String, token: String, lease: Duration) = throw IOException("no route")
        }
        assertContains(
            assertFailsWith<StoreError> {
                Store.of(down).once("s", "k") { error("ran") }
            }.message!!,
            "no route",
        )
    }

    @Test
    fun `closing records what is pending`() {
        val backend = FlakyBackend()
        val flaky = Store.of(backend)
        assertEquals(Outcome.PROCESSED, flaky.once("s", "k") {})
        backend.isDown = false
        flaky.close()
        flaky.close()
        assertEquals(1, backend.completions)
    }

    @Test
    fun `so does the JVM's exit`() {
        assertEquals("recorded\n", startJvm(ExitsWithPendingRecord::class.java).inputReader().readText())
    }
}

open class FlakyBackend : MapBackend() {
    @Volatile
    var isDown = true

    @Volatile
    var completions = 0

    override fun complete(id: String, token: String, retention: Duration): Boolean {
        check(!isDown)
        completions++
        return super.complete(id, token, retention)
    }
}

object ExitsWithPendingRecord {
    @JvmStatic
    fun main(args: Array<String>) {
        val backend = object : FlakyBackend() {
            override fun complete(id: String, token: String, retention: Duration) =
                super.complete(id, token, retention).also { println("recorded") }
        }
        Store.of(backend).once("s", "k") {}
        backend.isDown = false
    }
}
