package io.github.ratelimit.config;

import static io.github.ratelimit.policy.InvalidSettingException.require;

import io.github.ratelimit.policy.Names;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A node of the settings tree: other sections by name, or the values of one property. */
final class Section {

    private final Map<String, Section> children = new LinkedHashMap<>();
    private final SortedMap<Integer, Setting> values = new TreeMap<>();
    private String name;

    /** Whether the name is as its author spelled it. An environment variable cannot show hyphens. */
    private boolean spelled;

    /** The source of the values. A list is never mixed from several. */
    private @Nullable Object source;

    Section(String name) {
        this.name = name;
    }

    /** Returns the child of this name, made if need be. Names that differ only by hyphens are one. */
    Section open(String childName, boolean asSpelled) {
        Section child = children.computeIfAbsent(Names.uniform(childName), uniform -> new Section(childName));
        if (asSpelled) {
            require(
                    !child.spelled || child.name.equals(childName),
                    "",
                    "The names '" + childName + "' and '" + child.name
                            + "' differ only by hyphens, so an environment variable could mean either.",
                    "Rename one of them.");
            child.name = childName;
            child.spelled = true;
        }
        return child;
    }

    /** Adds a value, unless a source that takes precedence has set this property. */
    void offer(Object from, int index, Setting setting) {
        if (source == null) {
            source = from;
        }
        if (source == from) {
            values.putIfAbsent(index, setting);
        }
    }

    /** Returns a copy in which the properties at these dotted paths have other values. */
    Section with(Map<String, Setting> replacements) {
        Section copy = new Section(name);
        copy.spelled = spelled;
        copy.values.putAll(values);
        children.forEach((uniform, child) -> copy.children.put(uniform, child.with(Map.of())));
        replacements.forEach((path, setting) -> {
            Section section = copy;
            for (String step : StringUtils.tokenizeToStringArray(path, ".")) {
                section = section.open(step, false);
            }
            section.values.clear();
            section.values.put(0, setting);
        });
        return copy;
    }

    /** Gives each child that only environment variables name the spelling that it has elsewhere. */
    void respell(Map<String, String> spellings) {
        children.forEach((uniform, child) ->
                child.name = child.spelled ? child.name : spellings.getOrDefault(uniform, child.name));
    }

    @Nullable
    Section child(String childName) {
        return children.get(Names.uniform(childName));
    }

    /** Returns the section at a dotted path, or null. */
    @Nullable
    Section find(String path) {
        Section section = this;
        for (String step : StringUtils.tokenizeToStringArray(path, ".")) {
            section = section == null ? null : section.child(step);
        }
        return section;
    }

    /** Returns the values in and below this section. */
    Stream<Setting> settings() {
        return Stream.concat(
                values.values().stream(), children.values().stream().flatMap(Section::settings));
    }

    Collection<Section> children() {
        return children.values();
    }

    Collection<Setting> values() {
        return values.values();
    }

    String name() {
        return name;
    }

    boolean isSpelled() {
        return spelled;
    }

    @Nullable
    Object source() {
        return source;
    }
}
