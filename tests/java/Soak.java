import java.nio.file.*;
import java.util.*;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Redefines and unloads classes, starts threads, suspends them, and fills most of the heap, all at once. Usage: Soak
 * PERCENT_OF_HEAP. It needs redefiner.jar and libsuspender.so, and answers as Service does. For "progress" it waits
 * until each activity has gone on, and writes their counts to the file of that name.
 */
public class Soak {
    interface Work {
        void run() throws Exception;
    }

    static final Map<String, AtomicLong> counts = new ConcurrentSkipListMap<>();
    static final Random random = new Random();
    static final Runtime runtime = Runtime.getRuntime();
    static final Deque<Object> ballast = new ArrayDeque<>();
    static final boolean hasVirtualThreads = Double.parseDouble(System.getProperty("java.specification.version")) >= 21;
    static volatile long fullest;
    static volatile Object sink;

    static void repeat(String name, Work work) {
        AtomicLong count = counts.computeIfAbsent(name, key -> new AtomicLong());
        Service.inBackground(name, () -> {
            try {
                work.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            count.incrementAndGet();
        });
    }

    /** On JDK 21 and later, half of them are virtual. */
    static void runBriefThread() throws Exception {
        Runnable work = () -> {
            sink = new byte[100_000];
            Bustle.keepUnderLock();
        };
        Thread thread;
        if (hasVirtualThreads && random.nextBoolean()) {
            thread = (Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        } else {
            thread = new Thread(work, "brief");
            thread.start();
        }
        thread.join();
    }

    /** Meanwhile it allocates, and so enters the agent, where the other thread may have been stopped. */
    static void suspendAThread() {
        Thread[] threads = Suspended.allThreads();
        if (threads == null) // the JVM is exiting
            return;
        Thread thread;
        do
            thread = threads[random.nextInt(threads.length)];
        while (!thread.getName().matches("perf-jvm.*|runs|redefinitions|loads|threads|brief") ||
               Suspended.suspend(thread) != 0);
        for (int i = 0; i < 20; i++)
            sink = new byte[50_000];
        Suspended.resume(thread);
        LockSupport.parkNanos(10_000_000);
    }

    /** Holds the heap at its fullest for a second, and then at half of that. */
    static void swingHeap(long most) {
        while (ballast.size() * 8_000L < most)
            ballast.add(new byte[8_000 - 16]);
        for (int i = 0; i < 200; i++) {
            fullest = Math.max(fullest, 100 * (runtime.totalMemory() - runtime.freeMemory()) / runtime.maxMemory());
            LockSupport.parkNanos(5_000_000);
        }
        while (ballast.size() * 8_000L > most / 2)
            ballast.remove();
        LockSupport.parkNanos(1_000_000_000);
    }

    static void reportProgress() throws Exception {
        Map<String, Long> before = new TreeMap<>();
        counts.forEach((name, count) -> before.put(name, name.equals("heap-swings") ? 0 : count.get()));
        for (String name : before.keySet())
            while (counts.get(name).get() == before.get(name))
                Thread.sleep(10);
        Files.write(Paths.get("progress"), Arrays.asList(counts + ", heap up to " + fullest + "%"));
    }

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            runtime.halt(1);
        });
        long most = runtime.maxMemory() / 100 * Integer.parseInt(arguments[0]);
        ClassEditor fleeting = new ClassEditor("Fleeting");
        Editions.redefine(Edition.class, 1); // no class is then left to read from a file
        Bustle.runFleeting(fleeting);
        for (int i = 0; i < 4; i++)
            repeat("runs", new Edition()::run);
        repeat("redefinitions", () -> {
            Editions.redefine(Edition.class, 1);
            Thread.sleep(10);
        });
        repeat("loads", () -> Bustle.runFleeting(fleeting));
        repeat("threads", Soak::runBriefThread);
        repeat("threads", Soak::runBriefThread);
        repeat("heap-swings", () -> swingHeap(most));
        repeat("suspensions", Soak::suspendAThread);
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); System.out.println("done ")) {
            String[] words = input.nextLine().split(" ");
            if (words[0].equals("progress"))
                reportProgress();
            Service.obey(words);
        }
    }
}
