package io.github.ratelimit.kotlin

import io.github.ratelimit.RateLimitExceededException
import io.github.ratelimit.RateLimiter
import io.github.ratelimit.test.AutoConfigureRateLimit
import io.github.ratelimit.test.TestRateLimitClock
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse
import java.security.Principal
import java.time.Duration
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.beans.factory.annotation.Value
import org.springframework.boot.test.context.SpringBootTest

@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties =
        [
            "server.address=127.0.0.1",
            "spring.main.banner-mode=off",
            "logging.level.root=warn",
            "rate-limit.policies.titles.limit=2/minute",
            "rate-limit.policies.account.paths=/account",
            "rate-limit.policies.account.key=api-key",
            "rate-limit.policies.account.limit=2/minute",
            "rate-limit.policies.account.plans.pro.limit=3/minute",
        ],
)
@AutoConfigureRateLimit
class KotlinTest
@Autowired
constructor(
    private val printer: Printer,
    private val press: Press,
    private val limiter: RateLimiter,
    private val clock: TestRateLimitClock,
    @param:Value("\${local.server.port}") private val port: Int,
) {
    private val http = HttpClient.newHttpClient()

    @Test
    fun `a suspend handler is counted once for each request, by its argument`() {
        assertThat(get("/books/1").body()).isEqualTo("book 1")
        assertThat(statuses(2, "/books/1")).containsExactly(200, 429)

        val other = get("/books/2")
        assertThat(other.statusCode()).isEqualTo(200)
        assertThat(other.headers().allValues("X-RateLimit-Remaining")).containsExactly("1")
    }

    @Test
    fun `a suspend handler's refusal is the usual 429`() {
        statuses(2, "/books/1")

        val refusal = get("/books/1")
        assertThat(refusal.statusCode()).isEqualTo(429)
        assertThat(refusal.headers().allValues("Retry-After")).containsExactly("60")
        assertThat(refusal.headers().firstValue("Content-Type").get()).startsWith("application/problem+json")
    }

    @Test
    fun `a suspend handler's cost comes from its argument, or from that argument's default`() {
        assertThat(statuses(3, "/scans")).containsExactly(200, 200, 429)
        assertThat(statuses(2, "/scans?pages=2")).containsExactly(200, 429)
    }

    @Test
    fun `a suspend service function takes its key and cost from its arguments`() {
        runBlocking {
            assertThat(printer.print(1, copies = 9)).isEqualTo("9 of 1")
            assertThrows<RateLimitExceededException> { printer.print(1, copies = 2) }
            assertThat(printer.print(1)).isEqualTo("1 of 1")
            assertThrows<RateLimitExceededException> { printer.print(1) }
            assertThat(printer.print(2, copies = 10)).isEqualTo("10 of 2")
        }
    }

    @Test
    fun `a service's refusal on another dispatcher is a 429`() {
        assertThat(get("/prints/1").body()).isEqualTo("6 of 1")

        val refusal = get("/prints/1")
        assertThat(refusal.statusCode()).isEqualTo(429)
        assertThat(refusal.headers().allValues("Retry-After")).containsExactly("60")
    }

    @Test
    fun `a suspend function holds its place until it returns or is cancelled`(): Unit = runBlocking {
        val started = CompletableDeferred<Unit>()
        val first = launch {
            press.runAlone {
                started.complete(Unit)
                awaitCancellation()
            }
        }
        started.await()
        assertThrows<RateLimitExceededException> { press.runAlone { "second" } }
        first.cancelAndJoin()

        assertThat(press.runAlone { null }).isNull()
        assertThat(press.runAlone { "third" }).isEqualTo("third")
    }

    @Test
    fun `a flow holds its place while it is collected`(): Unit = runBlocking {
        val endless = flow {
            emit("page")
            awaitCancellation()
        }
        val started = CompletableDeferred<Unit>()
        val first = launch { press.streamAlone(endless).collect { started.complete(Unit) } }
        started.await()
        assertThrows<RateLimitExceededException> { press.streamAlone(flowOf("second")).toList() }
        first.cancelAndJoin()

        assertThat(press.streamAlone(flowOf("third")).toList()).containsExactly("third")
    }

    @Test
    fun `a flow is charged each time it is collected`(): Unit = runBlocking {
        for (pages in listOf(press.proofs(), press.galleys())) {
            assertThat(pages.toList() + pages.toList()).hasSize(2)
            assertThrows<RateLimitExceededException> { pages.toList() }
        }
    }

    @Test
    fun `a suspend function waits without its thread`(): Unit = runBlocking {
        press.paced()
        val second = async { press.paced() }
        yield()
        clock.awaitWaiters(1)
        clock.advance(Duration.ofMinutes(1))

        assertThat(second.await()).isEqualTo("printed")
    }

    @Test
    fun `a suspend function passes its caller on to plain beans on another dispatcher`(): Unit = runBlocking {
        press.workFor(Principal { "ada" }, press::stamp)
        press.workFor(Principal { "bob" }, press::stamp)

        assertThrows<RateLimitExceededException> { press.workFor(Principal { "ada" }, press::stamp) }
    }

    @Test
    fun `every rate and every key in an array applies`() {
        assertThat(statuses(3, "/search", "X-Tenant" to "acme")).containsExactly(200, 200, 429)
        clock.advance(Duration.ofSeconds(1))
        assertThat(statuses(2, "/search", "X-Tenant" to "acme")).containsExactly(200, 429)
        assertThat(statuses(1, "/search", "X-Tenant" to "globex")).containsExactly(200)
    }

    @Test
    fun `a default argument is the same key as its value`() {
        assertThat(printer.restock()).isEqualTo("front")
        assertThrows<RateLimitExceededException> { printer.restock("front") }
        assertThat(printer.restock("back")).isEqualTo("back")
    }

    @Test
    fun `a value class is counted by the value that it wraps`() {
        assertThat(statuses(2, "/editions/111")).containsExactly(200, 429)
        assertThat(get("/editions/222").body()).isEqualTo("222")

        printer.reprint(Isbn("111"))
        assertThat(limiter.tryAcquire("titles", "111").remaining()).isZero()
        assertThrows<RateLimitExceededException> { printer.reprint(Isbn("111")) }
        assertThat(printer.reprint(Isbn("222"))).isEqualTo("222")
    }

    @Test
    fun `an expression reads the property of a value class`() {
        runBlocking {
            assertThat(printer.bind(Isbn("111"))).isEqualTo("111")
            assertThat(printer.bind(Isbn("222"))).isEqualTo("222")
            assertThrows<RateLimitExceededException> { printer.bind(Isbn("111")) }
        }
    }

    @Test
    fun `a nullable value class is counted by the value that it wraps too`() {
        printer.dust(Shelf(7))

        assertThat(limiter.tryAcquire("titles", "7").remaining()).isZero()
    }

    @Test
    fun `a resolver's checked exception leaves the caller at the default rate`() {
        assertThat(statuses(4, "/account", "X-API-Key" to "key-of-acme")).containsExactly(200, 200, 200, 429)
        assertThat(statuses(3, "/account", "X-API-Key" to "unreadable")).containsExactly(200, 200, 429)
    }

    private fun statuses(requests: Int, path: String, vararg headers: Pair<String, String>): List<Int> =
        List(requests) { get(path, *headers).statusCode() }

    private fun get(path: String, vararg headers: Pair<String, String>): HttpResponse<String> {
        val request = HttpRequest.newBuilder(URI("http://127.0.0.1:$port$path")).timeout(Duration.ofSeconds(30))
        headers.forEach { (name, value) -> request.header(name, value) }
        return http.send(request.build(), HttpResponse.BodyHandlers.ofString())
    }
}
