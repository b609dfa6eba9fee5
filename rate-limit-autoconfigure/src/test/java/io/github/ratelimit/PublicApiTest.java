package io.github.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The types that users may import. Each one is a promise of compatibility, so adding one must be deliberate. */
class PublicApiTest {

    private static final String ROOT = "io.github.ratelimit.";

    private static final List<JavaClass> PUBLIC_TYPES = new ClassFileImporter()
                    .withImportOption(
                            location -> !location.contains("/test-classes/") && !location.contains("/testing/"))
                    .importPackages("io.github.ratelimit")
                    .stream()
                    .filter(type -> !type.getName().startsWith(ROOT + "internal."))
                    .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC)
                            || type.getModifiers().contains(JavaModifier.PROTECTED))
                    .toList();

    @Test
    void usersMayImportOnlyTheseTypes() {
        assertThat(PUBLIC_TYPES)
                .extracting(type -> type.getName().substring(ROOT.length()).replace('$', '.'))
                .containsExactlyInAnyOrder(
                        "Client",
                        "ClientResolver",
                        "ClientResolver.Identity",
                        "Decision",
                        "KeyResolver",
                        "RateLimitClock",
                        "RateLimitContext",
                        "RateLimitDataSource",
                        "RateLimitEvent",
                        "RateLimitEvent.Type",
                        "RateLimitExceededException",
                        "RateLimited",
                        "RateLimited.List",
                        "RateLimiter",
                        "RefusalHandler",
                        "Usage",
                        "ai.RateLimitAdvisor",
                        "autoconfigure.RateLimitAutoConfiguration",
                        "autoconfigure.RateLimitOpenApiAutoConfiguration",
                        "client.RateLimitExchangeFilter",
                        "client.RateLimitExchangeFilter.Builder",
                        "client.RateLimitInterceptor",
                        "client.RateLimitInterceptor.Builder",
                        "gateway.RateLimitFilterFunctions",
                        "gateway.RateLimitGatewayFilters",
                        "reactive.KeyResolver",
                        "reactive.RateLimitContext",
                        "reactive.RefusalHandler");
    }

    @Test
    void noPublicSignatureMentionsAnInternalType() {
        assertThat(PUBLIC_TYPES)
                // Reflection needs the libraries that a signature names, and the gateways are not on this class path.
                .filteredOn(type -> !type.getPackageName().endsWith(".gateway"))
                .flatMap(type -> signaturesOf(type.reflect()))
                .isNotEmpty()
                .noneMatch(signature -> signature.contains(ROOT + "internal."));
    }

    private static List<String> signaturesOf(Class<?> type) {
        List<String> signatures = new ArrayList<>();
        signatures.add(type.toGenericString() + " extends " + type.getGenericSuperclass());
        for (Type implemented : type.getGenericInterfaces()) {
            signatures.add(type + " implements " + implemented);
        }
        List<Member> members = new ArrayList<>(List.of(type.getDeclaredFields()));
        members.addAll(List.of(type.getDeclaredConstructors()));
        members.addAll(List.of(type.getDeclaredMethods()));
        for (Member member : members) {
            if (Modifier.isPublic(member.getModifiers()) || Modifier.isProtected(member.getModifiers())) {
                signatures.add(
                        member instanceof Field field
                                ? field.toGenericString()
                                : ((Executable) member).toGenericString());
            }
        }
        return signatures;
    }
}
