package io.github.ratelimit.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A page of the manual. */
record Page(Path file) {

    static final Path ROOT = Path.of("..");

    static Stream<Page> all() throws IOException {
        try (Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
            return Stream.concat(
                    Stream.of(ROOT.resolve("README.md"), ROOT.resolve("sample-app/README.md")),
                    docs.filter(path -> path.toString().endsWith(".md")).sorted())
                    .map(Page::new)
                    .toList()
                    .stream();
        }
    }

    String text() {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<String> blocks(String language) {
        return Pattern.compile("(?ms)^```" + language + "\n(.*?)^```")
                .matcher(text())
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    /** Returns the YAML with a value for each variable that it names, and its quota file in the given directory. */
    static String runnable(String yaml, Path directory) {
        String variables = Pattern.compile("\\$\\{([A-Z_]+)}")
                .matcher(yaml)
                .results()
                .map(variable -> variable.group(1))
                .distinct()
                .map(name -> name + ": value-of-" + name + "\n")
                .collect(Collectors.joining());
        return yaml.replace("data/quotas", directory.resolve("quotas").toString()) + variables;
    }
}
