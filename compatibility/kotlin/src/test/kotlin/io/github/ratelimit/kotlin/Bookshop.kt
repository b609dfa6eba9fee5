package io.github.ratelimit.kotlin

import io.github.ratelimit.Client
import io.github.ratelimit.ClientResolver
import io.github.ratelimit.RateLimited
import java.io.IOException
import java.security.Principal
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.withContext
import org.springframework.boot.SpringBootConfiguration
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Import
import org.springframework.stereotype.Service
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.PathVariable
import org.springframework.web.bind.annotation.RequestParam
import org.springframework.web.bind.annotation.RestController

@SpringBootConfiguration
@EnableAutoConfiguration
@Import(BookController::class, Printer::class, Press::class)
class Bookshop {

    /** Kotlin lets a lambda throw a checked exception that its Java interface does not declare. */
    @Bean
    fun clients() = ClientResolver { identity ->
        when (identity.apiKey()) {
            "key-of-acme" -> Client.named("acme").withPlan("pro")
            "unreadable" -> throw IOException("The database is away")
            else -> null
        }
    }
}

@JvmInline value class Isbn(val digits: String)

@JvmInline value class Shelf(val number: Long)

@RestController
class BookController(private val printer: Printer) {

    @RateLimited("2/minute", key = ["#id"])
    @GetMapping("/books/{id}")
    suspend fun book(@PathVariable id: Long): String = withContext(Dispatchers.IO) { "book $id" }

    @RateLimited("10/minute", cost = "#pages")
    @GetMapping("/scans")
    suspend fun scan(@RequestParam pages: Int = 4): String = "$pages pages"

    @RateLimited("2/second", "3/hour", key = ["ip", "header:X-Tenant"])
    @GetMapping("/search")
    fun search(): String = "hits"

    @RateLimited("1/minute", key = ["#isbn"])
    @GetMapping("/editions/{isbn}")
    suspend fun edition(@PathVariable isbn: Isbn): String = isbn.digits

    @GetMapping("/prints/{id}")
    suspend fun print(@PathVariable id: Long): String = withContext(Dispatchers.IO) { printer.print(id, copies = 6) }

    @GetMapping("/account") fun account(): String = "account"
}

@Service
class Printer {

    @RateLimited("10/minute", key = ["#id"], cost = "#copies")
    suspend fun print(id: Long, copies: Int = 1): String = withContext(Dispatchers.IO) { "$copies of $id" }

    @RateLimited("1/minute", key = ["#shelf"]) fun restock(shelf: String = "front"): String = shelf

    @RateLimited(policy = "titles", key = ["#isbn"]) fun reprint(isbn: Isbn): String = isbn.digits

    @RateLimited("1/minute", key = ["#isbn.digits"]) suspend fun bind(isbn: Isbn): String = isbn.digits

    @RateLimited(policy = "titles", key = ["#shelf"]) fun dust(shelf: Shelf?): Long? = shelf?.number
}

@Service
class Press {

    @RateLimited(concurrency = 1) suspend fun runAlone(work: suspend () -> String?): String? = work()

    @RateLimited(concurrency = 1) fun streamAlone(pages: Flow<String>): Flow<String> = pages

    @RateLimited("2/minute") fun proofs(): Flow<String> = flowOf("proof")

    @RateLimited("2/minute") suspend fun galleys(): Flow<String> = flowOf("galley")

    @RateLimited("1/minute", maxWait = "5m") suspend fun paced(): String = "printed"

    @RateLimited("100/minute")
    suspend fun workFor(user: Principal, work: () -> Unit) = withContext(Dispatchers.IO) { work() }

    @RateLimited("1/minute", key = ["user"]) fun stamp() {}
}
