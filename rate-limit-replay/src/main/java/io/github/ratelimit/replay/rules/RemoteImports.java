package io.github.ratelimit.replay.rules;

import java.util.List;
import java.util.regex.Pattern;
import org.springframework.boot.context.config.ConfigDataLocation;
import org.springframework.boot.context.config.ConfigDataLocationResolver;
import org.springframework.boot.context.config.ConfigDataLocationResolverContext;
import org.springframework.boot.context.config.ConfigDataResource;

/** Answers a {@code spring.config.import} from Vault, a config server or a URL with nothing: a replay calls nobody. */
final class RemoteImports implements ConfigDataLocationResolver<ConfigDataResource> {

    private static final Pattern REMOTE = Pattern.compile("(?!file:|classpath\\*?:|configtree:|env:)[a-z][\\w+-]+:");

    @Override
    public boolean isResolvable(ConfigDataLocationResolverContext context, ConfigDataLocation location) {
        return REMOTE.matcher(location.getValue()).lookingAt();
    }

    @Override
    public List<ConfigDataResource> resolve(ConfigDataLocationResolverContext context, ConfigDataLocation location) {
        return List.of();
    }
}
