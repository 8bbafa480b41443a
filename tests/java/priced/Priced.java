package priced;

import java.util.TreeMap;
import java.util.function.BiConsumer;

/** Methods whose hot line and hot instruction are known. Each runs for the same CPU time. */
public class Priced {
    interface Step {
        long take(long value);
    }

    static class Early implements Step {
        public long take(long value) {
            return value + 1;
        }
    }

    static class Late implements Step {
        public long take(long value) {
            return value / (divisor | 1) / (divisor | 3) + Long.MAX_VALUE / 3;
        }
    }

    static final TreeMap<Integer, Integer> TREE = new TreeMap<>();
    static final long[] FROM = new long[4096], TO = new long[4096];
    static int divisor = 7;
    static long sink;
    static Object kept;

    static long divide(long value, int by) {
        long raised = value + 0x7777777777777777L;
        if (by == 0)
            return 0;                                        // @never-run
        return raised / by / (by | 3) / (by | 5) / (by | 9); // @long-division
    }

    static double divide(double value) {
        return 3 / (5 / (7 / (value + 2))); // @double-division
    }

    static void left() {
        for (int i = 1; i < 2000; i++)
            sink = divide(sink, i); // @left
    }

    static void right() {
        double value = sink;
        for (int i = 1; i < 2000; i++) {
            sink = divide(sink, i); // @right
            if (i % 2 == 0)
                value = divide(value + sink);
        }
        sink += (long)value;
    }

    static void recurse(int depth) {
        if (depth > 0)
            recurse(depth - 1); // @recursion
        else
            left();
    }

    static void dispatch(Step step) {
        for (int i = 0; i < 1000; i++)
            sink = step.take(sink);
    }

    static void copy() {
        for (int i = 0; i < 100; i++) {
            System.arraycopy(FROM, 0, TO, 0, 500 + i);
            sink += System.nanoTime();
        }
    }

    static void slow() {
        for (int i = 1; i < 2000; i++)
            sink += sink / i; // @interpreted-division
    }

    static void allocate() {
        kept = new long[1000]; // @priced-allocation
    }

    static void search() {
        for (int i = 0; i < 1000; i++)
            sink += TREE.get(i * 37 % 1000);
    }

    /** `repeat` is Spin.repeat, which a class in a package cannot name. */
    public static void run(BiConsumer<Integer, Runnable> repeat) throws Exception {
        for (int i = 0; i < 1000; i++)
            TREE.put(i, i);
        Step early = new Early(), late = new Late();
        for (int i = 0; i < 500; i++)
            dispatch(early);
        Runnable[] parts = {Priced::left, Priced::right, () -> recurse(5), () -> dispatch(late),
                            Priced::copy, Priced::slow,  Priced::allocate, Priced::search};
        Thread thread = new Thread(() -> {
            for (Runnable part : parts)
                repeat.accept(150, part);
        }, "priced");
        thread.start();
        thread.join();
    }
}
