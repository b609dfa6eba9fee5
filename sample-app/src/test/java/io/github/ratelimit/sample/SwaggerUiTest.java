package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.web.client.RestClient;

/** Opens Swagger UI in Chromium. The screenshot that it leaves in target/ is the manual's picture. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {"rate-limit.local.quota-file=none", "server.address=127.0.0.1"})
class SwaggerUiTest {

    private static ChromeDriver browser;

    @Value("http://127.0.0.1:${local.server.port}")
    String address;

    @BeforeAll
    static void startBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--hide-scrollbars");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Programs.onPath("chromedriver"))
                        .build(),
                options);
        browser.manage().timeouts().implicitlyWait(Duration.ofSeconds(60));
        browser.manage().window().setSize(new Dimension(1_120, 2_600));
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.quit();
        }
    }

    private WebElement open(String path) {
        browser.get(address + "/swagger-ui.html");
        WebElement operation = browser.findElement(
                By.xpath("//*[@data-path='" + path + "']/ancestor::div[contains(concat(@class, ' '), 'opblock ')]"));
        operation.findElement(By.className("opblock-summary-control")).click();
        operation.findElement(By.cssSelector("[data-code='429'] .headers"));
        return operation;
    }

    @Test
    void anOperationShowsItsPlansItsRefusalAndItsHeaders() throws IOException {
        WebElement operation = open("/partner/books");

        assertThat(operation.findElements(By.cssSelector(".opblock-description li")))
                .extracting(WebElement::getText)
                .containsExactly(
                        "Default: 10 per minute; 1000 per calendar month (UTC)",
                        "Plan pro: 100 per minute; 100000 per calendar month (UTC)",
                        "Plan enterprise: 1000 per minute");
        assertThat(operation.findElement(By.cssSelector("[data-code='429']")).getText())
                .contains("application/problem+json", "violated-policies", "Retry-After", "Seconds to wait");
        assertThat(operation.findElement(By.cssSelector("[data-code='200']")).getText())
                .contains("RateLimit-Remaining");
        assertThat(browser.getPageSource()).doesNotContain("errors-wrapper");
        browser.executeScript("arguments[0].scrollIntoView()", operation);
        Files.write(Path.of("target", "swagger-ui.png"), operation.getScreenshotAs(OutputType.BYTES));
    }

    @Test
    void tryingAnOperationMeetsTheLimitThatItShows() {
        WebElement operation = open("/api/hello");
        assertThat(operation.findElement(By.className("opblock-description")).getText())
                .isEqualTo("Rate limit hello, for each IP address: 5 per minute.");

        operation.findElement(By.className("try-out__btn")).click();
        operation.findElement(By.className("execute")).click();

        assertThat(operation.findElement(By.className("live-responses-table")).getText())
                .contains("Hello!", "ratelimit-limit: 5", "ratelimit-remaining: 4");
    }

    @Test
    void clientsKeysAndQuietPoliciesStayUnpublished() {
        assertThat(RestClient.create()
                        .get()
                        .uri(address + "/v3/api-docs")
                        .retrieve()
                        .body(String.class))
                .contains("/sign-in")
                .doesNotContain("demo-", "corner-shop", "national-chain", "crawlers", "passwords", "15 minutes");
    }
}
