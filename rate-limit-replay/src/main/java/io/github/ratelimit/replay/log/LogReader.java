package io.github.ratelimit.replay.log;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.replay.Progress;
import io.github.ratelimit.replay.ReplayException;
import io.github.ratelimit.replay.Words;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Reads logs line by line, and keeps count of the lines that it cannot read. */
public final class LogReader {

    /** A line that was left out. */
    public record Unreadable(String file, long line, String reason) {}

    public static final Path STANDARD_INPUT = Path.of("-");

    private static final int EXAMPLES = 5;
    private static final String EXPECTED = """
            Expected the common or combined log format of Tomcat, nginx or Apache, as text or gzip:
              203.0.113.9 - - [17/May/2026:10:05:03 +0000] "GET /api/orders HTTP/1.1" 200 512""";

    private final InputStream standardInput;
    private final Progress progress;
    private final LineParser parser = new LineParser();
    private final List<Unreadable> firstUnreadable = new ArrayList<>();
    private long readable;
    private long unreadable;

    public LogReader(InputStream standardInput, Progress progress) {
        this.standardInput = standardInput;
        this.progress = progress;
    }

    public static String nameOf(Path file) {
        return file.equals(STANDARD_INPUT) ? "standard input" : file.toString();
    }

    /** Hands over the lines of each file. An empty file among others is no mistake: rotation leaves them. */
    public void read(List<Path> files, Consumer<LogLine> consumer) {
        files.forEach(file -> read(file, consumer));
        if (readable == 0) {
            throw new ReplayException("There are no lines in "
                    + files.stream().map(LogReader::nameOf).collect(Collectors.joining(", ")) + ".\n" + EXPECTED);
        }
    }

    private void read(Path file, Consumer<LogLine> consumer) {
        boolean piped = file.equals(STANDARD_INPUT);
        try (LogStream stream = new LogStream(piped ? standardInput : Files.newInputStream(file))) {
            read(nameOf(file), stream, piped ? 0 : Files.size(file), consumer);
        } catch (IOException e) {
            throw ReplayException.cannot("read " + nameOf(file), e);
        }
    }

    private void read(String name, LogStream stream, long size, Consumer<LogLine> consumer) throws IOException {
        long readableBefore = readable;
        Unreadable first = null;
        try (InputStream bytes = stream.unpacked()) {
            Lines lines = new Lines(bytes);
            long number = 0;
            for (String text = lines.next(); text != null; text = lines.next()) {
                if (Progress.isDue(++number)) {
                    progress.show("Reading " + name + ": " + Words.count(number, "line"), stream.consumed(), size);
                }
                try {
                    accept(text, lines.wasTooLong(), consumer);
                } catch (UnreadableLine e) {
                    Unreadable line = new Unreadable(name, number, requireNonNull(e.getMessage()));
                    first = first != null ? first : line;
                    if (unreadable++ < EXAMPLES) {
                        firstUnreadable.add(line);
                    }
                }
            }
        }
        if (first != null && readable == readableBefore) {
            throw new ReplayException("No line of " + name + " can be read. Line " + first.line() + ": "
                    + first.reason() + ".\n" + EXPECTED);
        }
    }

    private void accept(String text, boolean tooLong, Consumer<LogLine> consumer) throws UnreadableLine {
        if (tooLong) {
            throw new UnreadableLine("it is longer than " + Lines.LONGEST / 1024 + " KiB");
        }
        if (!text.isEmpty()) {
            consumer.accept(parser.parse(text));
            readable++;
        }
    }

    public long unreadable() {
        return unreadable;
    }

    public List<Unreadable> firstUnreadable() {
        return List.copyOf(firstUnreadable);
    }
}
