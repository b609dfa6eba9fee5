package io.github.ratelimit.entrypoints.ai;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.jayway.jsonpath.JsonPath;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.springframework.test.context.DynamicPropertyRegistry;

/**
 * Speaks OpenAI's chat protocol on loopback. Each answer uses {@link #USAGE} tokens. The user's message chooses what happens:
 * "tool" calls a tool and repeats its result, "silent" reports no usage, "reject" is a 400, "break" hangs up, and a stream for
 * "endless" or "endless and long" never ends.
 */
final class OpenAiServer {

    static final long USAGE = 70;
    static final AtomicInteger CALLS = new AtomicInteger();

    private static final String USAGE_FIELD = ",'usage':{'prompt_tokens':50,'completion_tokens':20,'total_tokens':70}";
    private static final String TOOL_CALL =
            "'tool_calls':[{'index':0,'id':'1','type':'function','function':{'name':'weather','arguments':'{}'}}]";
    private static final HttpServer SERVER = start();

    private OpenAiServer() {}

    static void describe(DynamicPropertyRegistry properties) {
        properties.add(
                "spring.ai.openai.base-url",
                () -> "http://127.0.0.1:" + SERVER.getAddress().getPort());
    }

    private static HttpServer start() {
        try {
            HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            server.setExecutor(Executors.newCachedThreadPool());
            server.createContext("/", OpenAiServer::answer);
            server.start();
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void answer(HttpExchange exchange) throws IOException {
        CALLS.incrementAndGet();
        String request = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        List<String> asked = JsonPath.read(request, "$.messages[?(@.role == 'user')].content");
        List<String> results = JsonPath.read(request, "$.messages[?(@.role == 'tool')].content");
        String wish = asked.get(asked.size() - 1);
        if (wish.equals("break")) {
            exchange.close();
            return;
        }
        boolean streams = request.contains("\"stream\":true") && !wish.equals("reject");
        exchange.getResponseHeaders().add("Content-Type", streams ? "text/event-stream" : "application/json");
        exchange.sendResponseHeaders(wish.equals("reject") ? 400 : 200, 0);

        boolean callsTool = wish.equals("tool") && results.isEmpty();
        String text = !results.isEmpty()
                ? results.get(0).replace("\"", "")
                : wish.endsWith("long") ? "word".repeat(600) : "Hello";
        String message = "{'role':'assistant'," + (callsTool ? TOOL_CALL : "'content':'" + text + "'") + "}";
        String finish = callsTool ? "'tool_calls'" : "'stop'";
        boolean reports = !wish.equals("silent") && (!streams || request.contains("\"include_usage\":true"));
        String usage = reports ? USAGE_FIELD : "";
        if (wish.equals("reject")) {
            write(exchange, "{'error':{'message':'No.','type':'invalid_request_error'}}");
        } else if (!streams) {
            write(exchange, completion(choice("message", message, finish), usage));
        } else {
            event(exchange, completion(choice("delta", message, "null"), ""));
            // This ends when the client hangs up, which OpenAI's can do only between two chunks.
            while (wish.startsWith("endless")) {
                LockSupport.parkNanos(10_000_000);
                event(exchange, completion(choice("delta", "{'content':''}", "null"), ""));
            }
            event(exchange, completion(choice("delta", "{}", finish), ""));
            event(exchange, completion("", usage));
            event(exchange, "[DONE]");
        }
        exchange.close();
    }

    private static String choice(String field, String message, String finish) {
        return "{'index':0,'" + field + "':" + message + ",'finish_reason':" + finish + "}";
    }

    private static String completion(String choice, String usage) {
        return "{'id':'c','created':1,'model':'m','choices':[" + choice + "]" + usage + "}";
    }

    private static void event(HttpExchange exchange, String data) throws IOException {
        write(exchange, "data: " + data + "\n\n");
    }

    private static void write(HttpExchange exchange, String json) throws IOException {
        exchange.getResponseBody().write(json.replace('\'', '"').getBytes(UTF_8));
        exchange.getResponseBody().flush();
    }
}
