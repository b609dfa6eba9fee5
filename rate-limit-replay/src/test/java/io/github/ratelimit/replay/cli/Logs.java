package io.github.ratelimit.replay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.zip.GZIPOutputStream;

/** Makes access logs. */
final class Logs {

    static final Instant START = Instant.parse("2026-05-18T00:00:00Z");

    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("dd/MMM/uuuu:HH:mm:ss Z", Locale.ENGLISH);

    private Logs() {}

    static String time(long second, ZoneOffset zone) {
        return TIME.format(START.plusSeconds(second).atOffset(zone));
    }

    static String line(String peer, long second) {
        return line(peer, second, "GET /", 200);
    }

    static String line(String peer, long second, String request, int status) {
        return line(peer, "-", second, request, status, "");
    }

    static String line(String peer, String user, long second, String request, int status, String extras) {
        return peer + " - " + user + " [" + time(second, ZoneOffset.UTC) + "] \"" + request + " HTTP/1.1\" " + status
                + " 512" + extras + "\n";
    }

    /** Returns a day of a shop: visitors who are most active in the afternoon, a scraper, and a password guesser. */
    static String shop(int visitors) {
        Random random = new Random(7);
        List<String> pages = List.of(
                "GET /api/products",
                "GET /api/products/",
                "GET /api/products/",
                "GET /api/search?q=",
                "POST /api/cart",
                "GET /api/orders/");
        StringBuilder log = new StringBuilder();
        for (int visitor = 0; visitor < visitors; visitor++) {
            String address = "198.18." + visitor / 250 + "." + (1 + visitor % 250);
            double second = Math.floorMod((long) (52_000 + 17_000 * random.nextGaussian()), 84_000);
            double pause = Math.exp(2 + random.nextGaussian());
            for (double left = Math.exp(2.2 + 0.9 * random.nextGaussian()); left > 0 && second < 86_400; left--) {
                String page = pages.get(random.nextInt(pages.size()));
                log.append(
                        line(address, (long) second, page.matches(".*[/=]") ? page + random.nextInt(900) : page, 200));
                second += 2 * pause * random.nextDouble();
            }
        }
        for (int i = 0; i < visitors; i++) {
            log.append(line("203.0.113.9", 11_000 + i * 3L / 5, "GET /api/products/" + i, 200));
            if (i % 4 == 0) {
                log.append(line("192.0.2.77", 74_000 + i / 10, "POST /login", 401));
            }
        }
        return log.toString();
    }

    static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(UTF_8));
        }
        return bytes.toByteArray();
    }
}
