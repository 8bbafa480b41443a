import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * Two workers define classes, and main defines one of its own each time that a worker is suspended. Usage: Suspended
 * TIMES. With 0 a debugger does the suspending, and sets `allowed`.
 */
public class Suspended {
    static volatile int rounds, allowed;

    static native int suspend(Thread thread);

    static native int resume(Thread thread);

    /** Also those of agents, which Java does not list. */
    static native Thread[] allThreads();

    static Definer warmDefiner() throws Exception {
        Definer definer = new Definer(new ClassEditor("Ten"));
        definer.define("Warm");
        return definer;
    }

    /** It keeps pace with the rounds, so that a slow machine loads no more classes than a fast one. */
    static Thread startWorker(String name) throws Exception {
        Definer definer = warmDefiner();
        Thread thread = new Thread(() -> {
            for (int i = 0;; i++) {
                while (i >= 3 * allowed)
                    LockSupport.parkNanos(50_000);
                definer.define("W" + i);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void check(int error) {
        if (error != 0)
            throw new IllegalStateException("JVMTI error " + error);
    }

    static void suspendAtRandom(Definer definer, Thread[] workers, int times) {
        Random random = new Random();
        for (; rounds < times; rounds++) {
            allowed++;
            long end = System.nanoTime() + random.nextInt(300_000);
            while (System.nanoTime() < end)
                continue;
            Thread worker = workers[random.nextInt(workers.length)];
            check(suspend(worker));
            definer.define("M" + rounds);
            check(resume(worker));
        }
    }

    static void followDebugger(Definer definer) {
        System.out.println("ready");
        while (allowed >= 0) {
            if (rounds < allowed) {
                definer.define("M" + rounds);
                rounds++;
            } else {
                LockSupport.parkNanos(50_000);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Definer definer = warmDefiner();
        Thread[] workers = {startWorker("worker-1"), startWorker("worker-2")};
        int times = Integer.parseInt(arguments[0]);
        if (times > 0)
            suspendAtRandom(definer, workers, times);
        else
            followDebugger(definer);
        System.out.println("rounds " + rounds);
    }
}
