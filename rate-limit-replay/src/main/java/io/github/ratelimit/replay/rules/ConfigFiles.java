package io.github.ratelimit.replay.rules;

import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.replay.ReplayException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.boot.env.OriginTrackedMapPropertySource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.util.StringUtils;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/** Loads an application's configuration as Spring Boot does, less what a replay must neither need nor touch. */
final class ConfigFiles {

    private static final Pattern UNUSED = Pattern.compile("\\W*ratelimit\\.(store|redis|jdbc|local|overload)(\\..*)?");
    private static final Pattern API_KEYS = Pattern.compile("\\W*ratelimit\\.clients[.\\[].*\\.apikeys(\\[\\d+])?");
    private static final Pattern KNOWN_FORMAT = Pattern.compile(".*\\.(ya?ml|properties)");

    private ConfigFiles() {}

    /** Later files override earlier ones, and environment variables override both. */
    static ConfigurableEnvironment load(List<Path> files, List<String> profiles) {
        Map<String, Object> options = new HashMap<>();
        options.put(
                "spring.config.location",
                files.stream().map(ConfigFiles::location).collect(Collectors.joining(",")));
        // An imported file of secrets is rarely on the machine that replays.
        options.put("spring.config.on-not-found", "ignore");
        if (!profiles.isEmpty()) {
            options.put("spring.profiles.active", String.join(",", profiles));
        }
        ConfigurableEnvironment environment = new StandardEnvironment();
        MutablePropertySources sources = environment.getPropertySources();
        sources.addFirst(new MapPropertySource("options", options));
        try {
            ConfigDataEnvironmentPostProcessor.applyTo(environment);
        } catch (RuntimeException e) {
            throw new ReplayException("Cannot read the configuration in "
                    + files.stream().map(Path::toString).collect(Collectors.joining(", ")) + ": " + reason(e));
        }
        for (PropertySource<?> source : sources) {
            if (source instanceof OriginTrackedMapPropertySource file) {
                sources.replace(file.getName(), withoutSecrets(file));
            }
        }
        return environment;
    }

    private static String location(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new ReplayException("Cannot read " + file + ": there is no such file.");
        }
        String name = file.toString();
        if (name.matches(".*[,;*].*")) {
            throw new ReplayException(
                    "Cannot read " + file + ": Spring Boot takes , ; and * in a path for a list. Rename it.");
        }
        String hint = StringUtils.endsWithIgnoreCase(name, ".properties") ? "[.properties]" : "[.yml]";
        return "file:" + name + (KNOWN_FORMAT.matcher(name).matches() ? "" : hint);
    }

    /** SnakeYAML's own message quotes the line, which may hold a secret. */
    private static String reason(RuntimeException failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        if (cause instanceof MarkedYAMLException yaml && yaml.getProblemMark() != null) {
            return "line " + (yaml.getProblemMark().getLine() + 1) + ": " + yaml.getProblem();
        }
        return cause instanceof CharacterCodingException
                ? "it is not saved as UTF-8."
                : String.valueOf(cause.getMessage());
    }

    private static PropertySource<?> withoutSecrets(OriginTrackedMapPropertySource file) {
        Map<String, Object> kept = new LinkedHashMap<>();
        file.getSource().forEach((name, value) -> {
            String uniform = Names.uniform(name);
            if (!UNUSED.matcher(uniform).matches()) {
                // No log line carries an API key, so any distinct text will do.
                kept.put(
                        name,
                        API_KEYS.matcher(uniform).matches() ? UUID.randomUUID().toString() : value);
            }
        });
        return new OriginTrackedMapPropertySource(file.getName(), kept);
    }
}
