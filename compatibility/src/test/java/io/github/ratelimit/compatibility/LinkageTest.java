package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaCall;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaConstructorCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.util.ClassUtils;

/** Finds calls that would fail with NoSuchMethodError on this Spring Boot version, also on paths that no test takes. */
class LinkageTest {

    @Test
    void everyCallIntoAPresentLibraryLinks() {
        JavaClasses starter = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("io.github.ratelimit");
        List<JavaCall<?>> calls = starter.stream()
                .<JavaCall<?>>flatMap(type -> type.getCodeUnitCallsFromSelf().stream())
                .filter(
                        call -> call.getTargetOwner()
                                .getName()
                                .matches(
                                        "(org\\.|reactor\\.|jakarta\\.|io\\.micrometer\\.|io\\.lettuce\\.|io\\.swagger\\.|com\\.github\\.benmanes\\.).*"))
                .filter(call -> isRequired(call.getTargetOwner())
                        || ClassUtils.isPresent(call.getTargetOwner().getName(), null))
                .toList();

        assertThat(calls).hasSizeGreaterThan(200);
        assertThat(calls.stream().filter(call -> !links(call)).map(JavaCall::getDescription))
                .isEmpty();
    }

    private static boolean isRequired(JavaClass type) {
        return type.getName()
                        .matches(
                                "org\\.springframework\\.(boot|aot|core|beans|context|aop|expression|web|http|util)\\..*")
                && !type.getName().matches(".*\\.(health|redis|reactive|socket|grpc)\\..*");
    }

    private static boolean links(JavaCall<?> call) {
        String returned = call.getTarget().getRawReturnType().getName();
        return call.getTarget().resolveMember().isPresent()
                && (call instanceof JavaConstructorCall
                        || call.getTargetOwner().getAllMethods().stream()
                                .anyMatch(method -> method.getName().equals(call.getName())
                                        && method.getRawReturnType().getName().equals(returned)));
    }
}
