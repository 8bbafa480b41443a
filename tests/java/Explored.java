import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** For the page: a pool, two phases, a spike in each second, a deep stack, garbage, and a pool with no work. */
public class Explored {
    static final long MILLISECOND = 1000000;
    static final long START = System.nanoTime();
    static volatile Object sink;

    static long elapsed() {
        return (System.nanoTime() - START) / MILLISECOND;
    }

    static void burn(long milliseconds) {
        long sum = 1;
        for (long end = elapsed() + milliseconds; elapsed() < end;)
            for (int i = 0; i < 20000; i++)
                sum = sum * 31 + (sum >> 7); // @burn
        sink = sum;
    }

    static void early() {
        burn(10); // <b>@early</b></script>
    }

    static void late() {
        burn(10);
    }

    static void spike() {
        burn(150);
    }

    static void deep(int depth) {
        if (depth > 0)
            deep(depth - 1);
        else
            burn(10);
    }

    static void litter() {
        for (int i = 0; i < 200; i++)
            sink = new byte[10000];
    }

    static void work() {
        while (elapsed() < 4000) {
            if (elapsed() < 2000)
                early();
            else
                late();
            deep(70);
            litter();
            LockSupport.parkNanos(60 * MILLISECOND);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        ExecutorService idle = Executors.newFixedThreadPool(1);
        idle.submit(Explored::litter);
        for (int i = 1; i <= 3; i++)
            new Thread(Explored::work, "worker-" + i).start();
        for (int second = 0; second < 4; second++) {
            Thread.sleep(Math.max(0, 1000 * second + 500 - elapsed()));
            spike();
        }
        Thread.sleep(Math.max(0, 4000 - elapsed()));
        idle.shutdown();
    }
}
