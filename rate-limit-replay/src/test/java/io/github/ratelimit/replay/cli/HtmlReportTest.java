package io.github.ratelimit.replay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import tools.jackson.databind.JsonNode;

/** Opens the report in Chromium. The screenshot that it leaves in target/ is the manual's picture. */
class HtmlReportTest {

    private static ChromeDriver browser;

    @TempDir
    Path folder;

    @BeforeAll
    static void startBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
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
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    private static File onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(
                        program + " is not on the PATH. On Debian: apt-get install chromium chromium-driver"));
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.quit();
        }
    }

    private JsonNode open(int width, String log, String... options) {
        Path page = folder.resolve("report.html");
        JsonNode findings = Run.json(
                log,
                Stream.concat(Stream.of("--html", page.toString()), Stream.of(options))
                        .toArray(String[]::new));
        browser.manage().window().setSize(new Dimension(width, 1_540));
        browser.get(page.toUri().toString());
        return findings;
    }

    private static List<Double> drawnHeights(String bar) {
        String script =
                "return [...document.querySelectorAll('.step')].map(step => step.querySelector(arguments[0])?.getBoundingClientRect().height ?? 0)";
        return ((List<?>) browser.executeScript(script, bar))
                .stream().map(height -> ((Number) height).doubleValue()).toList();
    }

    @Test
    void theChartsDrawTheNumbers() throws IOException {
        Path log = Files.writeString(Path.of("target", "access.log"), Logs.shop(3_000));
        JsonNode findings = open(1_120, "", "--limit", "30/minute", "--top", "5", log.toString());
        Files.write(Path.of("target", "replay-report.png"), browser.getScreenshotAs(OutputType.BYTES));

        List<Long> requests = findings.at("/timeline/requests")
                .valueStream()
                .map(JsonNode::asLong)
                .toList();
        List<Double> served = drawnHeights("div");
        List<Double> refused = drawnHeights(".refused");
        double pixelsPerRequest = Collections.max(served) / Collections.max(requests);
        assertThat(Collections.max(served)).isGreaterThan(100);
        assertThat(served).hasSameSizeAs(requests);
        for (int step = 0; step < requests.size(); step++) {
            long refusals = findings.at("/results/0/refusedOverTime/" + step).asLong();
            assertThat(served.get(step)).isCloseTo(requests.get(step) * pixelsPerRequest, within(1.0));
            assertThat(refused.get(step))
                    .isCloseTo(refusals == 0 ? 0 : Math.max(2, refusals * pixelsPerRequest), within(1.0));
        }
        assertThat(browser.findElements(By.cssSelector(".peaks figure")))
                .hasSize(3)
                .allSatisfy(chart -> {
                    assertThat(chart.findElements(By.cssSelector(".bin > div")).stream()
                                    .map(WebElement::getText)
                                    .mapToInt(clients -> Integer.parseInt("0" + clients.replace(",", "")))
                                    .sum())
                            .isEqualTo(3_002);
                    assertThat(chart.findElement(By.tagName("i")).getSize().getWidth())
                            .isPositive();
                });
        assertThat(browser.findElement(By.cssSelector(".result td")).getText()).isEqualTo("203.0.113.9");
    }

    @Test
    void fewRefusalsGetAChartOfTheirOwn() {
        open(1_120, Logs.line("203.0.113.1", 0).repeat(1_001), "--limit", "1000/minute");

        assertThat(browser.findElement(By.cssSelector(".refusals .refused"))
                        .getSize()
                        .getHeight())
                .isGreaterThan(40);
    }

    @Test
    void logTextStaysTextAndNothingIsFetched() {
        String path = "/<script>document.title='x'</script><img/src=x>'\\\"{{files}}";

        open(1_120, Logs.line("203.0.113.1", 0, "GET " + path, 200), "--limit", "0/minute");

        assertThat(browser.findElement(By.className("result")).getText()).contains("GET " + path);
        assertThat(browser.findElements(By.cssSelector("script, img, [src], [href]")))
                .isEmpty();
    }

    @Test
    void suggestionsFitANarrowWindow() {
        JsonNode findings = open(500, Logs.shop(300));

        assertThat(browser.findElement(By.tagName("pre")).getText())
                .isEqualTo(findings.get("suggestedYaml").asString().strip());
        assertThat(browser.executeScript("return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true);
    }
}
