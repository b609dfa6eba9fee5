package io.github.ratelimit.internal.method;

import java.lang.ref.Cleaner;

/** Notices work that will never run. It is a class of its own, so that the cleaner's thread starts only when it is needed. */
final class DroppedTasks {

    static final Cleaner CLEANER = Cleaner.create();

    private DroppedTasks() {}
}
