package io.github.ratelimit.replay;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Remembers recent answers, as logs repeat themselves. It starts afresh when full, so its memory is bounded. */
public final class Memo<V> {

    private static final int MOST_ENTRIES = 100_000;
    private static final int MOST_CHARACTERS = 4_000_000;

    private final Map<String, V> answers = new HashMap<>();
    private int characters;

    public @Nullable V get(String question) {
        return answers.get(question);
    }

    /** Remembers the answer, and returns it. */
    public V put(String question, V answer) {
        if (answers.size() == MOST_ENTRIES || characters > MOST_CHARACTERS) {
            answers.clear();
            characters = 0;
        }
        characters += question.length();
        answers.put(question, answer);
        return answer;
    }
}
