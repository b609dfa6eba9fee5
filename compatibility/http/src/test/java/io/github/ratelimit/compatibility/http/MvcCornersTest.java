package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimited;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Import;
import org.springframework.data.annotation.Id;
import org.springframework.data.keyvalue.repository.KeyValueRepository;
import org.springframework.data.map.repository.config.EnableMapRepositories;
import org.springframework.data.rest.webmvc.config.RepositoryRestMvcConfiguration;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class MvcCornersTest {

    @RestController
    static class Greeter {
        @RateLimited("1/minute")
        @GetMapping("/greet")
        void greet() {}
    }

    @Test
    void underStandaloneSetupARefusalIsA429() throws Exception {
        try (App app = new App(Stack.TOMCAT, "none", "", Greeter.class)) {
            MockMvc mvc =
                    MockMvcBuilders.standaloneSetup(app.bean(Greeter.class)).build();
            assertThat(mvc.perform(MockMvcRequestBuilders.get("/greet"))
                            .andReturn()
                            .getResponse()
                            .getStatus())
                    .isEqualTo(200);
            assertThat(mvc.perform(MockMvcRequestBuilders.get("/greet"))
                            .andReturn()
                            .getResponse()
                            .getStatus())
                    .isEqualTo(429);
        }
    }

    public record Book(@Id String id) {}

    public record Author(@Id String id) {}

    public interface Books extends KeyValueRepository<Book, String> {}

    public interface Authors extends KeyValueRepository<Author, String> {}

    @EnableMapRepositories(considerNestedRepositories = true)
    @Import(RepositoryRestMvcConfiguration.class)
    static class Repositories {}

    @Test
    void theRepositoriesOfSpringDataRestAreEndpointsOfTheirOwn() {
        String settings = """
            rate-limit.policies.api.paths=/**
            rate-limit.policies.api.key=endpoint
            rate-limit.policies.api.limit=1/minute
            """;
        try (App app = new App(Stack.TOMCAT, "none", settings, Repositories.class)) {
            assertThat(Stream.of(
                                    "/books",
                                    "/authors",
                                    "/books",
                                    "/books/1",
                                    "/books/2",
                                    "/authors/1",
                                    "/books/search/a",
                                    "/books/search/b")
                            .map(path -> app.get(path).status()))
                    .containsExactly(200, 200, 429, 404, 429, 404, 404, 429);
        }
    }
}
