package io.github.ratelimit.internal.jdbc;

import static io.github.ratelimit.internal.store.StoreContract.limit;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.StoreContract;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Version 1 of the rows, as docs/jdbc.md describes it. Later releases must read these bytes. */
class StoredFormatTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");

    /** Worked out from the manual with another language. */
    private static final String STATE =
            "01c0d2dbaeedfe98030601808ece1c0006c0c48d92edfe980303c0c48d92edfe980300c0843d0202808ece1c000380ce"
                    + "9eaeedfe980305000380c8ceb40d000280889fc6fafe9803050480c8ceb40d0004c0c48d92edfe980305c0a8a5040905"
                    + "c0843d0004c0c48d92edfe98030300030680c0d2e8f94d00028080a3fae6cc990305010380c0ddeec1028080ae80af81"
                    + "990380c0d091edfe98038a935cf5";

    private static final List<Limit> ALL = List.of(
            limit(Algorithm.SLIDING_LOG, "9/minute"),
            limit(Algorithm.SLIDING_WINDOW, "9/minute"),
            limit(Algorithm.FIXED_WINDOW, "9/hour"),
            limit(Algorithm.TOKEN_BUCKET, "9/hour"),
            limit(Algorithm.LEAKY_BUCKET, "3/second"),
            StoreContract.quota(9, Quota.Unit.MONTH));

    private final ManualClock clock = new ManualClock();
    private final TestDatabase database = Vendor.H2.emptyDatabase();
    private final TestStore store = database.start(clock);

    @AfterEach
    void stop() {
        database.close();
    }

    @Test
    void idsStayAsTheyAre() {
        assertThat(new RowIds("shop", null).state("p", KEY)).isEqualTo("shop:CATg2dPTG52pZriWFvD94w");
        assertThat(new RowIds("shop", "pepper").state("p", KEY)).isEqualTo("shop:HmrO9gzyKFSJuAnxcNgw6g");
        assertThat(new RowIds("eu:shop", null).liveChanges()).isEqualTo("eu%3Ashop:@changes");
    }

    @Test
    void aStateIsWrittenAsDocumented() {
        store.open("p", List.of(limit(Algorithm.FIXED_WINDOW, "9/day"))).reserve(KEY, 1, 0);
        store.reset("p", KEY, false);
        TestAllowance all = store.open("p", ALL);
        all.reserve(KEY, 2, 0);
        clock.advanceSeconds(1);
        all.reserve(KEY, 3, 0);
        store.block("p", KEY, Micros.MINUTE);

        byte[] stored =
                database.sql.queryForObject("SELECT state FROM rate_limit_state WHERE id NOT LIKE '%@%'", byte[].class);
        assertThat(HexFormat.of().formatHex(stored)).isEqualTo(STATE);
    }

    @Test
    void aStateIsReadAsDocumented() {
        clock.advanceSeconds(1);
        put(STATE);
        Receipt read = store.open("p", ALL).peek(KEY, 0, 0);
        assertThat(IntStream.range(0, ALL.size()).mapToObj(i -> read.status(i).used()))
                .containsExactly(5L, 5L, 5L, 5L, 3L, 5L);
        assertThat(read.blockedFor()).isEqualTo(Micros.MINUTE);

        put("01000107c0843d0003b96004c0e8f595edfe98030047c05e01");
        assertThat(TestDatabase.used(store.open("p", List.of(Limit.ofConcurrency("p", 5))), KEY))
                .isEqualTo(4);
    }

    @Test
    void noDamagedByteFailsABatchEvenUnderARightChecksum() {
        TestAllowance all = store.open("p", ALL);
        Receipt charged = all.reserve(KEY, 1, 0);
        byte[] sound = HexFormat.of().parseHex(STATE);
        int length = sound.length - Integer.BYTES;
        for (int i = 0; i < 3 * length; i++) {
            byte[] damaged = sound.clone();
            damaged[i / 3] = new byte[] {0, 0x7f, -1}[i % 3];
            CRC32 checksum = new CRC32();
            checksum.update(damaged, 0, length);
            ByteBuffer.wrap(damaged).putInt(length, (int) checksum.getValue());
            put(HexFormat.of().formatHex(damaged));
            all.adjust(charged, limit -> -1);
            all.reserve(KEY, 8, 0);
            assertThat(store.failure()).as("byte " + i / 3).isNull();
        }
    }

    private void put(String hex) {
        database.sql.update(
                "MERGE INTO rate_limit_state VALUES (?, ?, ?)",
                new RowIds("shop", null).state("p", KEY),
                HexFormat.of().parseHex(hex),
                Long.MAX_VALUE);
    }
}
