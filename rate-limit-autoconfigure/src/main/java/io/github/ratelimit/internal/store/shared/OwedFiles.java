package io.github.ratelimit.internal.store.shared;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Quota;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/**
 * Keeps a node's debts across a restart in an outage, in files beside the quota file. docs/quota-file.md describes the bytes.
 *
 * <p>Each process writes a file of its own, and whichever process deletes a file has its debts. So none is paid twice, and several
 * nodes may share a directory.
 */
final class OwedFiles {
    private static final int MAGIC = 0x524c4f57; // RLOW
    private static final int VERSION = 1;

    /** What one process left. */
    record Content(int nodes, long stoppedAt, Map<StateKey, List<Debt>> debts, List<Operation.Block> blocks) {}

    private final Path directory;
    private final String prefix;

    /** Uses the files of the nodes that have this identity. The names of their states mean nothing to others. */
    OwedFiles(Path quotaFile, String identity) {
        Path absolute = quotaFile.toAbsolutePath();
        this.directory = requireNonNull(absolute.getParent());
        this.prefix =
                absolute.getFileName() + ".owed-" + HexFormat.of().formatHex(Key.GLOBAL.sha256(identity), 0, 4) + "-";
    }

    void save(Content content) throws IOException {
        Path partial = Files.createTempFile(Files.createDirectories(directory), ".owed", ".new");
        try (FileOutputStream file = new FileOutputStream(partial.toFile())) {
            CheckedOutputStream checked = new CheckedOutputStream(new BufferedOutputStream(file), new CRC32C());
            DataOutputStream out = new DataOutputStream(checked);
            write(content, out);
            out.writeInt((int) checked.getChecksum().getValue());
            out.flush();
            file.getFD().sync();
        }
        Files.move(partial, directory.resolve(prefix + UUID.randomUUID()), StandardCopyOption.ATOMIC_MOVE);
    }

    private static void write(Content content, DataOutputStream out) throws IOException {
        out.writeInt(MAGIC);
        out.writeInt(VERSION);
        out.writeInt(content.nodes());
        out.writeLong(content.stoppedAt());
        for (Map.Entry<StateKey, List<Debt>> client : content.debts().entrySet()) {
            for (Debt debt : client.getValue()) {
                Limit limit = debt.limit();
                out.writeBoolean(true);
                out.writeUTF(client.getKey().name());
                out.writeInt(client.getKey().shard());
                out.writeUTF(limit.kind().name());
                out.writeUTF(limit.counter());
                out.writeInt(debt.nodes());
                for (long number : new long[] {
                    limit.count(),
                    limit.period(),
                    limit.capacity(),
                    limit.queue(),
                    debt.permits(),
                    debt.chargedAt(),
                    debt.expiresAt(),
                    debt.level()
                }) {
                    out.writeLong(number);
                }
            }
        }
        out.writeBoolean(false);
        for (Operation.Block block : content.blocks()) {
            out.writeBoolean(true);
            out.writeUTF(block.state().name());
            out.writeInt(block.state().shard());
            out.writeLong(block.untilMicros());
        }
        out.writeBoolean(false);
    }

    /** Returns what earlier processes left, and deletes it. A file that cannot be read is logged and left alone. */
    List<Content> take() {
        List<Content> taken = new ArrayList<>();
        File[] files = directory.toFile().listFiles((same, name) -> name.startsWith(prefix));
        for (File file : requireNonNullElse(files, new File[0])) {
            try {
                Content content = read(file.toPath());
                Files.delete(file.toPath());
                taken.add(content);
            } catch (NoSuchFileException takenByAnother) {
                // Another node has started at the same time, and pays these debts.
            } catch (IOException | IllegalArgumentException e) {
                SharedStore.LOG.log(
                        System.Logger.Level.ERROR,
                        "What clients used in an earlier outage cannot be taken from " + file + " (" + e
                                + "), so it is not counted. The file was left as it is.");
            }
        }
        return taken;
    }

    private static Content read(Path file) throws IOException {
        try (CheckedInputStream checked =
                new CheckedInputStream(new BufferedInputStream(Files.newInputStream(file)), new CRC32C())) {
            DataInputStream in = new DataInputStream(checked);
            if (in.readInt() != MAGIC || in.readInt() != VERSION) {
                throw new IOException("it is not in format " + VERSION);
            }
            Content content = new Content(in.readInt(), in.readLong(), new HashMap<>(), new ArrayList<>());
            while (in.readBoolean()) {
                content.debts()
                        .computeIfAbsent(new StateKey(in.readUTF(), in.readInt()), absent -> new ArrayList<>(1))
                        .add(readDebt(in));
            }
            while (in.readBoolean()) {
                content.blocks().add(new Operation.Block(new StateKey(in.readUTF(), in.readInt()), in.readLong()));
            }
            if ((int) checked.getChecksum().getValue() != in.readInt()) {
                throw new IOException("its checksum is wrong");
            }
            return content;
        }
    }

    private static Debt readDebt(DataInputStream in) throws IOException {
        Limit.Kind kind = Limit.Kind.valueOf(in.readUTF());
        String counter = in.readUTF();
        int nodes = in.readInt();
        long count = in.readLong();
        long period = in.readLong();
        Quota.Unit calendar = Limit.EVERY_QUOTA.stream()
                .filter(quota -> quota.counter().equals(counter))
                .map(Limit::calendar)
                .findAny()
                .orElse(null);
        Limit limit = new Limit(
                "",
                counter,
                kind,
                count,
                period,
                in.readLong(),
                in.readLong(),
                calendar,
                Long.MAX_VALUE,
                false,
                false,
                "");
        return new Debt(List.of(limit), 0, in.readLong(), in.readLong(), in.readLong(), nodes, in.readLong());
    }
}
