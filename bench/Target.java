import java.util.concurrent.locks.LockSupport;

/**
 * A JVM to record. Usage: Target [IDLE_THREADS NEW_THREADS_A_SECOND]
 *
 * With no arguments it ends at once. Otherwise it keeps one thread busy, prints a line, and ends with its input.
 */
public class Target {
    static volatile long sink;

    static void work() {
        long value = sink;
        for (int i = 1; i < 20000; i++)
            value += value / i + 1;
        sink = value;
    }

    static void start(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    static void startRepeating(Runnable task) {
        start(() -> {
            while (true)
                task.run();
        });
    }

    static void startShortThreads(int perSecond) {
        for (long next = System.nanoTime();; next += 1_000_000_000L / perSecond) {
            LockSupport.parkNanos(next - System.nanoTime());
            start(() -> LockSupport.parkNanos(5_000_000));
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0)
            return;
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
            startRepeating(LockSupport::park);
        int perSecond = Integer.parseInt(arguments[1]);
        if (perSecond > 0)
            start(() -> startShortThreads(perSecond));
        startRepeating(Target::work);
        System.out.println("ready");
        while (System.in.read() >= 0)
            continue;
    }
}
