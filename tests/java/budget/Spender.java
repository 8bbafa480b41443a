package budget;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Spends the given milliseconds of CPU time in steady, shrinking and vanishing, and some in other known ways. */
public class Spender {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile long sink;
    static volatile Object garbage;

    static class Twin {
        static void burn(int milliseconds) {
            Spender.burn(milliseconds);
        }
    }

    static void burn(int milliseconds) {
        long end = THREADS.getCurrentThreadCpuTime() + milliseconds * 1_000_000L;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            long value = sink;
            for (int i = 0; i < 100_000; i++)
                value = value * 31 + i;
            sink = value;
        }
    }

    static void steady(int milliseconds) {
        burn(milliseconds);
    }

    static void shrinking(int milliseconds) {
        burn(milliseconds);
    }

    static void vanishing(int milliseconds) {
        if (milliseconds > 0)
            burn(milliseconds);
    }

    static void recurse(int depth) {
        if (depth > 0)
            recurse(depth - 1);
        else
            Twin.burn(100);
    }

    static void overloaded(int milliseconds) {
        burn(milliseconds);
    }

    static void overloaded(String milliseconds) {
        burn(Integer.parseInt(milliseconds));
    }

    static void litter() {
        for (int i = 0; i < 100_000; i++)
            garbage = new byte[1000]; // @spender-litter
    }

    static void hoard() {
        Object[] chain = null;
        for (int i = 0; i < 500_000; i++)
            chain = new Object[] {chain};
        garbage = chain;
        System.gc();
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread other = new Thread(() -> recurse(5), "other \"thread\"");
        other.start();
        steady(Integer.parseInt(arguments[0]));
        shrinking(Integer.parseInt(arguments[1]));
        if (arguments.length > 2)
            vanishing(Integer.parseInt(arguments[2]));
        overloaded(60);
        overloaded("120");
        litter();
        hoard();
        other.join();
    }
}
