package io.github.ratelimit.sample;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.scheduling.annotation.EnableScheduling;

@SpringBootApplication
@EnableScheduling
public class BookshopApplication {

    public static void main(String[] arguments) {
        SpringApplication.run(BookshopApplication.class, arguments);
    }
}
