/** Keeps a thread busy. */
public class Spin {
    public static volatile long sink;

    /** Repeats the work for the given time, and on a slow machine still often enough for it to be compiled. */
    public static void repeat(int milliseconds, Runnable work) {
        long end = System.nanoTime() + milliseconds * 1_000_000L;
        for (int round = 0; round < 20 || System.nanoTime() < end; round++)
            work.run();
    }
}
