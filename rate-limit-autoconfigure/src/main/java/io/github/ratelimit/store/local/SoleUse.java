package io.github.ratelimit.store.local;

import static io.github.ratelimit.policy.InvalidSettingException.require;

import io.github.ratelimit.policy.InvalidSettingException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A lock file that keeps a second application away from a quota file. The system releases it when the process dies. */
final class SoleUse implements AutoCloseable {

    /** Closing any channel to a file drops all of a process's locks on it, so a second claim here must not open one. */
    private static final Set<Path> CLAIMED_HERE = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel channel;

    SoleUse(Path path) throws IOException {
        require(
                CLAIMED_HERE.add(path),
                "",
                "Another application context in this process is using the file.",
                "Give each its own file. In tests, set it to 'none'.");
        this.path = path;
        try {
            channel = lock(path);
        } catch (IOException | RuntimeException e) {
            CLAIMED_HERE.remove(path);
            throw e;
        }
    }

    private static FileChannel lock(Path path) throws IOException {
        FileChannel channel = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (channel.tryLock() == null) {
            channel.close();
            throw new InvalidSettingException(
                    "",
                    "Another process is using the file, and two would overwrite each other's counts.",
                    "Stop the other process, or give each its own file.");
        }
        return channel;
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            CLAIMED_HERE.remove(path);
        }
    }
}
