/** Keeps a thread busy. */
public class Spin {
    public static volatile long sink;

    /** Repeats the work for the given time. */
    public static void repeat(int milliseconds, Runnable work) {
        for (long end = System.nanoTime() + milliseconds * 1_000_000L; System.nanoTime() < end;)
            work.run();
    }
}
