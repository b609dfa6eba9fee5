package io.github.ratelimit.entrypoints.ai;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.ai.RateLimitAdvisor;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.http.HttpRequest;
import java.util.Base64;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.mcp.annotation.McpPrompt;
import org.springframework.ai.mcp.annotation.McpResource;
import org.springframework.ai.mcp.annotation.McpTool;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.method.MethodToolCallbackProvider;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.NoOpPasswordEncoder;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** A chat endpoint and an MCP server. Any name signs in with the password "secret", and nobody has to sign in. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({
    AiApp.Tools.class,
    AiApp.McpTools.class,
    AiApp.Chat.class,
    AiApp.Inbox.class,
    AiApp.Worker.class,
    AiApp.Jobs.class
})
class AiApp {

    /** Makes a request that of a user, or that of an anonymous caller if the name is an address. */
    static HttpRequest.Builder as(String caller, HttpRequest.Builder request) {
        return Character.isDigit(caller.charAt(0))
                ? request.setHeader("X-Forwarded-For", caller)
                : request.setHeader(
                        "Authorization",
                        "Basic " + Base64.getEncoder().encodeToString((caller + ":secret").getBytes(UTF_8)));
    }

    static class Tools {

        @Tool(description = "Tells the weather")
        @RateLimited("1/hour")
        String weather() {
            return "Sunny";
        }

        @Tool(description = "Tells the team's budget")
        @RateLimited(policy = "by-team")
        String budget() {
            return "Sunny";
        }
    }

    /** A synchronous server offers the plain methods, and an asynchronous one the others. */
    static class McpTools {

        @McpTool
        @RateLimited("1/hour")
        String forecast() {
            return "Sunny";
        }

        @McpTool
        @RateLimited("1/hour")
        Mono<String> forecastLater() {
            return Mono.just("Sunny");
        }

        @McpResource(uri = "weather://map")
        @RateLimited("1/hour")
        String map() {
            return "Sunny";
        }

        @McpResource(uri = "weather://map")
        @RateLimited("1/hour")
        Mono<String> mapLater() {
            return Mono.just("Sunny");
        }

        @McpPrompt(name = "outlook")
        @RateLimited("1/hour")
        String outlook() {
            return "Sunny";
        }

        @McpPrompt(name = "outlook")
        @RateLimited("1/hour")
        Mono<String> outlookLater() {
            return Mono.just("Sunny");
        }
    }

    @RestController
    static class Chat {

        private final ChatClient limited;
        private final ChatClient plain;

        Chat(ChatModel model, RateLimiter limiter, Tools tools) {
            this.plain = ChatClient.builder(model).defaultTools(tools).build();
            this.limited = plain.mutate()
                    .defaultAdvisors(RateLimitAdvisor.of(limiter, "tokens"))
                    .build();
        }

        @GetMapping("/call")
        String call(@RequestParam String say) {
            return limited.prompt(say).call().content();
        }

        @GetMapping("/call-on-another-thread")
        Mono<String> callOnAnotherThread(@RequestParam String say) {
            return Mono.fromCallable(() -> call(say)).subscribeOn(Schedulers.boundedElastic());
        }

        @GetMapping(path = "/stream", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        Flux<String> stream(@RequestParam String say) {
            return limited.prompt(say).stream().content();
        }

        @GetMapping("/stream-on-another-thread")
        Mono<String> streamOnAnotherThread(@RequestParam String say) {
            return stream(say).collect(Collectors.joining()).subscribeOn(Schedulers.boundedElastic());
        }

        @GetMapping("/stream-without-advisor")
        String streamWithoutAdvisor(@RequestParam String say) {
            return plain.prompt(say).stream()
                    .content()
                    .collect(Collectors.joining())
                    .block();
        }
    }

    /** The app has no broker, so a test hands this listener its message. */
    static class Inbox {

        @JmsListener(destination = "questions")
        @RateLimited("100/second")
        String answer(Supplier<String> work) {
            return work.get();
        }
    }

    static class Worker {

        @RateLimited(policy = "jobs", value = "100/hour", key = "user")
        Mono<String> work(String job) {
            return Mono.just(job);
        }
    }

    /** The first request starts a pipeline that serves all later ones. */
    @RestController
    static class Jobs {

        final Sinks.Many<String> queue = Sinks.many().unicast().onBackpressureBuffer();
        private final Worker worker;

        Jobs(Worker worker) {
            this.worker = worker;
        }

        @GetMapping("/job")
        void add() {
            if (queue.currentSubscriberCount() == 0) {
                queue.asFlux().flatMap(worker::work).subscribe();
            }
            queue.tryEmitNext("job");
        }
    }

    @Bean
    ToolCallbackProvider offeredOverMcp(Tools tools) {
        return MethodToolCallbackProvider.builder().toolObjects(tools).build();
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        return http.csrf(csrf -> csrf.disable())
                .httpBasic(Customizer.withDefaults())
                .build();
    }

    @Bean
    MeterRegistry meters() {
        return new SimpleMeterRegistry();
    }

    @Bean
    UserDetailsService users() {
        return name -> User.withUsername(name).password("secret").build();
    }

    @Bean
    @SuppressWarnings("deprecation") // Hashing would only slow the tests.
    PasswordEncoder passwords() {
        return NoOpPasswordEncoder.getInstance();
    }
}
