package io.github.ratelimit.replay;

import java.util.Locale;

/** Numbers as reports write them, whatever the machine's locale. */
public final class Words {

    private Words() {}

    public static String number(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    /** Returns "1 line" or "2 lines". */
    public static String count(long number, String noun) {
        return number(number) + " " + noun + (number == 1 ? "" : "s");
    }

    /** Returns a percentage that reads 0 or 100 only if it is. */
    public static String share(long part, long whole) {
        if (part == 0 || part == whole) {
            return part == 0 ? "0%" : "100%";
        }
        double percent = 100.0 * part / whole;
        if (percent < 0.01 || percent > 99.9) {
            return percent < 1 ? "<0.01%" : ">99.9%";
        }
        return String.format(Locale.ROOT, percent < 1 ? "%.2f%%" : "%.1f%%", percent);
    }
}
