import java.io.*;

/** Keeps a thread busy. */
public class Spin {
    public static volatile long sink;

    /** The nanoseconds for which this thread has run, as of the last tick. ThreadMXBean would load many classes. */
    static long cpuTime() {
        try (InputStream file = new FileInputStream("/proc/thread-self/schedstat")) {
            byte[] text = new byte[100];
            file.read(text);
            long time = 0;
            for (int i = 0; text[i] != ' '; i++)
                time = 10 * time + text[i] - '0';
            return time;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Repeats the work for the given CPU time, so that a loaded machine takes as many samples as an idle one, and on a
     * slow machine still often enough for it to be compiled.
     */
    public static void repeat(int milliseconds, Runnable work) {
        long left = milliseconds * 1_000_000L;
        long goal = cpuTime() + left;
        int round = 0;
        while (left > 0) {
            long end = System.nanoTime() + Math.max(left, 2_000_000);
            for (; round < 20 || System.nanoTime() < end; round++)
                work.run();
            left = goal - cpuTime();
        }
    }
}
