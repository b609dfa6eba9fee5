package io.github.ratelimit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import jakarta.servlet.http.HttpServletRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final String ROOT = "io.github.ratelimit";
    private static final String INTERNAL = ROOT + ".internal.";
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("/testing/"))
            .importPackages(ROOT);

    /**
     * Each package under {@code internal}, with the others that it may import. All of them may import the API, {@code
     * policy} and {@code support}. A package comes after those that it imports, so there are no cycles.
     */
    private static final String IMPORTS = """
            policy:
            support:
            security:
            config:
            counter:
            store:        counter
            store.memory: counter store
            store.shared: counter store store.memory
            store.state:  counter store store.shared
            engine:       store
            overload:     engine
            adapter:      engine
            http:         adapter config engine overload security
            setup:        config engine http store store.shared reactive
            code:         adapter engine
            method:       adapter config engine security setup store
            graphql:      adapter engine method
            grpc:         adapter config engine http method security
            servlet:      adapter config engine http overload security setup
            messaging:    adapter engine method security
            webflux:      adapter config engine http method overload security servlet reactive
            redis:        config engine setup store store.shared
            jdbc:         config setup store store.shared store.state
            actuate:      adapter config engine method security setup store store.shared
            ai:           adapter code engine method
            openapi:      engine http method setup
            checks:       config http security servlet setup webflux
            gateway:      config servlet setup webflux routes
            boot:         actuate ai checks config engine graphql grpc jdbc messaging method overload redis servlet setup store store.memory store.shared webflux
            """;

    @Test
    void packagesImportOnlyWhatIsBelowThem() {
        LayeredArchitecture layers = layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("api")
                .definedBy(ROOT)
                .layer("client")
                .definedBy(ROOT + ".client")
                .layer("advisor")
                .definedBy(ROOT + ".ai")
                .layer("reactive")
                .definedBy(ROOT + ".reactive")
                .layer("routes")
                .definedBy(ROOT + ".gateway")
                .layer("autoconfigure")
                .definedBy(ROOT + ".autoconfigure")
                .whereLayer("api")
                .mayNotAccessAnyLayer()
                .whereLayer("autoconfigure")
                .mayNotBeAccessedByAnyLayer();
        List<String> below = new ArrayList<>(List.of("api", "reactive", "routes"));
        for (String line : IMPORTS.lines().toList()) {
            List<String> words = List.of(line.split("[: ]+"));
            String name = words.get(0);
            List<String> allowed = new ArrayList<>(words.subList(1, words.size()));
            Stream.of("api", "policy", "support").filter(below::contains).forEach(allowed::add);
            assertThat(below).as("the packages before " + name).containsAll(allowed);
            layers = layers.layer(name)
                    .definedBy(INTERNAL + name)
                    .whereLayer(name)
                    .mayOnlyAccessLayers(allowed.toArray(String[]::new));
            below.add(name);
        }
        layers.whereLayer("reactive")
                .mayOnlyAccessLayers("api")
                .whereLayer("routes")
                .mayOnlyAccessLayers("servlet", "webflux")
                .whereLayer("client")
                .mayOnlyAccessLayers("api", "code", "http")
                .whereLayer("advisor")
                .mayOnlyAccessLayers("api", "ai")
                .check(CLASSES);
    }

    @Test
    void theCoreKnowsNoFramework() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        INTERNAL + "policy",
                        INTERNAL + "counter",
                        INTERNAL + "store..",
                        INTERNAL + "engine",
                        INTERNAL + "overload",
                        INTERNAL + "support")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.springframework..",
                        "jakarta..",
                        "io.micrometer..",
                        "reactor..",
                        "org.reactivestreams..",
                        "io.lettuce..",
                        "java.sql..",
                        "javax.sql..")
                .check(CLASSES);
    }

    @Test
    void theEnginesTestsRunWithoutSpring() {
        JavaClasses tests = new ClassFileImporter()
                .withImportOption(location -> location.contains("/test-classes/"))
                .importPackages(INTERNAL + "engine");
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", ROOT + ".autoconfigure")
                .orShould()
                .dependOnClassesThat()
                .haveSimpleName("TestApp")
                .check(tests);
    }

    @Test
    void theEngineKnowsNeitherRedisNorHttp() {
        noClasses()
                .that()
                .resideInAPackage(INTERNAL + "engine")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(INTERNAL + "redis", INTERNAL + "http", INTERNAL + "servlet")
                .check(CLASSES);
    }

    @Test
    void theRulesOfHttpFitAnyWebStack() {
        noClasses()
                .that()
                .resideInAPackage(INTERNAL + "http")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        INTERNAL + "servlet",
                        "jakarta..",
                        "org.springframework.web.servlet..",
                        "org.springframework.web.reactive..",
                        "reactor..",
                        "org.apache..",
                        "org.eclipse.jetty..")
                .check(CLASSES);
    }

    @Test
    void onlyTheApiDocumentNeedsSpringdoc() {
        noClasses()
                .that()
                .resideOutsideOfPackage(INTERNAL + "openapi")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springdoc..", "io.swagger..")
                .check(CLASSES);
    }

    @Test
    void theInterceptorNeedsNoReactor() {
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".client")
                .and()
                .haveNameNotMatching(".*(RateLimitExchangeFilter|RecordedBody).*")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*([rR]eact|RateLimitExchangeFilter|RecordedBody).*")
                .check(CLASSES);
    }

    @Test
    void nothingCanAskDns() {
        noClasses()
                .should()
                .callMethod(InetAddress.class, "getByName", String.class)
                .orShould()
                .callMethod(InetAddress.class, "getAllByName", String.class)
                .orShould()
                .callMethod(InetAddress.class, "getHostName")
                .orShould()
                .callMethod(InetSocketAddress.class, "getHostName")
                .orShould()
                .callMethod(HttpServletRequest.class, "getRemoteHost")
                .orShould()
                .dependOnClassesThat()
                .haveFullyQualifiedName("inet.ipaddr.HostName")
                .check(CLASSES);
    }
}
