import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/**
 * Prints the nanoseconds of this process's CPU time for each virtual thread that is made and ends, and for each yield.
 */
public class VirtualThreads {
    static final int BATCH = 1000;

    static long cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().map(Duration::toNanos).orElseThrow();
    }

    static void make(int count) throws InterruptedException {
        for (int made = 0; made < count; made += BATCH) {
            CountDownLatch ended = new CountDownLatch(BATCH);
            for (int i = 0; i < BATCH; i++)
                Thread.startVirtualThread(ended::countDown);
            ended.await();
        }
    }

    static void yieldOften(int count) throws InterruptedException {
        Thread
            .startVirtualThread(() -> {
                for (int i = 0; i < count; i++)
                    Thread.yield();
            })
            .join();
    }

    /** A virtual thread makes the others, so that with one carrier no time goes into waking another. */
    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        Thread
            .startVirtualThread(() -> {
                try {
                    make(count / 2);
                    yieldOften(count / 2);
                    long start = cpuTime();
                    make(count);
                    long made = cpuTime();
                    yieldOften(count);
                    System.out.println((made - start) / count + " " + (cpuTime() - made) / count);
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            })
            .join();
    }
}
