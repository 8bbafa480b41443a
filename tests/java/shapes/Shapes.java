package shapes;

import java.util.function.IntToLongFunction;

/** Methods whose names or lines are easy to get wrong. Tests find a line by the tag in its comment. */
public class Shapes {
    static final int ROUNDS = 20000;
    public static long sink;

    // Each loop stands on one line, so that all its samples belong to that line.
    // clang-format off
    public Shapes(String[] names, int rounds) {
        for (int i = 1; i < rounds; i++) sink += sink / i + names.length; // @constructor
    }

    public static void _underscore() {
        for (int i = 1; i < ROUNDS; i++) sink += sink / i + 1; // @underscore
    }

    public static void arrays(Object[][] grid, long[] row) {
        for (int i = 1; i < ROUNDS; i++) sink += sink / i + row.length; // @arrays
    }

    public static void wide\uD835\uDCB3() {
        for (int i = 1; i < ROUNDS; i++) sink += sink / i + 2; // @wide
    }

    public static final IntToLongFunction LAMBDA = rounds -> {
        for (int i = 1; i < rounds; i++) sink += sink / i + 3; // @lambda
        return sink;
    };

    public static void outer() {
        for (int i = 1; i < ROUNDS; i++)
            sink += Inner.divide(sink, i);
    }

    public static void caller() {
        callee(); // @call
        sink ^= 0x55;
    }

    static void callee() {
        for (int i = 1; i < ROUNDS; i++) sink += sink / i + 4;
    }
    // clang-format on
}
