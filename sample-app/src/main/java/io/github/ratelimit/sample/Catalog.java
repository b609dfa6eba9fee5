package io.github.ratelimit.sample;

import java.util.List;
import java.util.Locale;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

@Component
class Catalog {

    record Book(int id, String title, String author) {}

    private final List<Book> books = List.of(
            new Book(1, "Pride and Prejudice", "Jane Austen"),
            new Book(2, "Moby-Dick", "Herman Melville"),
            new Book(3, "The Time Machine", "H. G. Wells"));

    List<Book> all() {
        return books;
    }

    Book find(int id) {
        return books.stream()
                .filter(book -> book.id() == id)
                .findFirst()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
    }

    List<Book> search(String text) {
        String wanted = text.toLowerCase(Locale.ROOT);
        return books.stream()
                .filter(book -> (book.title() + " " + book.author())
                        .toLowerCase(Locale.ROOT)
                        .contains(wanted))
                .toList();
    }
}
