import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/**
 * Allocates as it is told, in the manner of Service. At its end the file "allocated" has a line for each site, with
 * the bytes that the JVM has counted.
 */
public class Heap {
    static final int MEGABYTE = 1 << 20;
    static final com.sun.management.ThreadMXBean threads =
        (com.sun.management.ThreadMXBean)ManagementFactory.getThreadMXBean();
    static final Map<String, Long> allocated = new TreeMap<>();
    static final List<Object> leaked = new ArrayList<>(), cached = new ArrayList<>();
    static final Phaser rounds = new Phaser(1);
    static volatile Object sink;

    public static class Small { long a, b; }

    static void tiny(int bytes) {
        for (; bytes > 0; bytes -= 32)
            sink = new Small(); // @heap-tiny
    }

    static void medium(int bytes) {
        for (; bytes > 0; bytes -= 4000)
            sink = new long[500];
    }

    static void large(int bytes) {
        for (; bytes > 0; bytes -= 100_000)
            sink = new byte[100_000];
    }

    static void huge(int bytes) {
        for (; bytes > 0; bytes -= 4 * MEGABYTE)
            sink = new String[MEGABYTE];
    }

    static void brief(int bytes) {
        for (; bytes > 0; bytes -= 64)
            sink = new int[12];
    }

    static void leak(int bytes) {
        for (; bytes > 0; bytes -= 1024)
            leaked.add(new char[504]);
    }

    static void cache(int bytes) {
        for (; bytes > 0; bytes -= 1024)
            cached.add(new short[504]);
    }

    static void buffer() {
        sink = new byte[MEGABYTE];
    }

    static void hoard() {
        leaked.add(new byte[MEGABYTE]);
    }

    static void measure(String site, Runnable work) {
        long id = Thread.currentThread().getId();
        long before = threads.getThreadAllocatedBytes(id);
        work.run();
        allocated.merge(site, threads.getThreadAllocatedBytes(id) - before, Long::sum);
    }

    /** Rests for long enough that the agent, which keeps to a share of a core, need not take fewer samples. */
    static void repeat(int times, Runnable work) {
        for (int i = 0; i < times; i++) {
            work.run();
            LockSupport.parkNanos(1_000_000);
        }
    }

    /** They exist at once, and so at different addresses, from which HotSpot seeds its sampler. They run in turn. */
    static void inBriefThreads(int count) throws InterruptedException {
        Semaphore turn = new Semaphore(0);
        List<Thread> started = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            started.add(new Thread(() -> {
                turn.acquireUninterruptibly();
                repeat(1, () -> measure("brief", () -> brief(200_000)));
                turn.release();
            }));
            started.get(i).start();
        }
        turn.release();
        for (Thread thread : started)
            thread.join();
    }

    static void trickle() {
        while (true) {
            rounds.arriveAndAwaitAdvance();
            tiny(1000);
            rounds.arriveAndAwaitAdvance();
        }
    }

    static void startTrickler() {
        rounds.register();
        Thread thread = new Thread(() -> {
            medium(2 * MEGABYTE);
            trickle();
        });
        thread.setDaemon(true);
        thread.start();
    }

    /** Large objects between small ones often find no room in the TLAB. */
    static void mix() {
        for (int i = 0; i < 4; i++) {
            measure("tiny", () -> tiny(100_000));
            measure("large", () -> large(100_000));
            measure("medium", () -> medium(100_000));
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void onVirtualThread() {
        Thread.yield();
        repeat(50, () -> medium(MEGABYTE));
    }

    /** Makes objects of a class with a loader of its own, and drops them all. */
    static WeakReference<ClassLoader> useLoader() throws Exception {
        URL classes = Heap.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
            Class<?> type = loader.loadClass("Heap$Small");
            for (int i = 0; i < 200; i++)
                sink = java.lang.reflect.Array.newInstance(type, 50_000);
            sink = null;
            return new WeakReference<>(loader);
        }
    }

    static void obey(String[] words) throws Exception {
        int times = words.length > 1 ? Integer.parseInt(words[1]) : 0;
        switch (words[0]) {
        case "sites": // MEGABYTES for each
            repeat(times, () -> measure("tiny", () -> tiny(MEGABYTE)));
            repeat(times, () -> measure("medium", () -> medium(MEGABYTE)));
            repeat(times, () -> measure("large", () -> large(MEGABYTE)));
            repeat(times / 4, () -> measure("huge", () -> huge(4 * MEGABYTE)));
            break;
        case "mix": // TIMES
            repeat(times, Heap::mix);
            break;
        case "threads": // COUNT
            inBriefThreads(times);
            break;
        case "tricklers": // COUNT: threads that have allocated much, and then allocate 1 KB in each round
            repeat(times, Heap::startTrickler);
            break;
        case "round":
            rounds.arriveAndAwaitAdvance();
            rounds.arriveAndAwaitAdvance();
            break;
        case "flood": // MEGABYTES, with no rest
            measure("medium", () -> medium(times * MEGABYTE));
            break;
        case "leak": // MEGABYTES, among 20 times as much garbage
            repeat(times * 10, () -> {
                measure("leak", () -> leak(MEGABYTE / 10));
                medium(2 * MEGABYTE);
            });
            break;
        case "buffers": // COUNT, of which each 16th is kept. They are humongous to G1.
            repeat(times / 16, () -> {
                measure("hoard", Heap::hoard);
                repeat(15, Heap::buffer);
            });
            break;
        case "hold": // keeps the monitor of the first that was kept
            CountDownLatch isHeld = new CountDownLatch(1);
            Service.inBackground("holder", () -> {
                synchronized (leaked.get(0)) {
                    isHeld.countDown();
                    while (true)
                        LockSupport.park();
        }
    });
    isHeld.await();
    break;
case "cache": // MEGABYTES
    repeat(times, () -> cache(MEGABYTE));
    break;
case "drop":
    leaked.clear();
    break;
case "evict":
    cached.clear();
    break;
case "collect":
    System.gc();
    break;
case "virtual":
    Runnable work = Heap::onVirtualThread;
    ((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
    break;
case "unload": // returns when the loader has gone
    for (WeakReference<ClassLoader> loader = useLoader(); loader.get() != null; Thread.sleep(10))
        System.gc();
    break;
case "forget":
    allocated.clear();
    break;
case "exit": // CODE
    report();
    System.exit(times);
}
}

static void report() throws IOException {
    List<String> lines = new ArrayList<>();
    allocated.forEach((site, bytes) -> lines.add(site + " " + bytes));
    Files.write(Paths.get("allocated"), lines);
}

/** Arguments are obeyed first, as lines. */
public static void main(String[] arguments) throws Exception {
    for (String line : arguments)
        obey(line.split(" "));
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null;) {
        obey(line.split(" "));
        System.out.println("done " + line);
    }
}
}
