import java.io.*;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.*;
import java.util.zip.Deflater;

/**
 * Waits in known ways, and times itself. It plays the scene that its argument names, creates the file "ready", ends
 * once there is a file "stop", and prints "KEY NANOSECONDS" for each total.
 */
public class Waits {
    static class Ledger {}

    interface Step {
        void run() throws Exception;
    }

    static final Map<String, AtomicLong> totals = new ConcurrentSkipListMap<>();
    static final List<Thread> threads = new ArrayList<>();
    static volatile boolean stops;
    static volatile Object sink;

    static void add(String key, long nanoseconds) {
        totals.computeIfAbsent(key, any -> new AtomicLong()).addAndGet(nanoseconds);
    }

    /** How long this thread has run, and has waited for a CPU. */
    static long[] kernelTimes() throws IOException {
        try (InputStream file = new FileInputStream("/proc/thread-self/schedstat")) {
            byte[] text = new byte[100];
            String[] fields = new String(text, 0, file.read(text)).split(" ");
            return new long[] {Long.parseLong(fields[0]), Long.parseLong(fields[1])};
        }
    }

    /** Counts the step's time, less that for which it waited for a CPU. */
    static void time(String key, Step step) throws Exception {
        long queued = kernelTimes()[1];
        long start = System.nanoTime();
        step.run();
        long length = System.nanoTime() - start;
        add(key, length - (kernelTimes()[1] - queued));
    }

    static Thread thread(String name, Step life) {
        return new Thread(() -> {
            long start = System.nanoTime();
            try {
                long queued = kernelTimes()[1];
                life.run();
                add(name + ".queued", kernelTimes()[1] - queued);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            add(name + ".life", System.nanoTime() - start);
        }, name);
    }

    static void repeat(String name, Step round) {
        Thread thread = thread(name, () -> {
            while (!stops)
                round.run();
        });
        threads.add(thread);
        thread.start();
    }

    static Thread forever(String name, Step life) {
        Thread thread = thread(name, life);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state)
            Thread.sleep(1);
    }

    static int about(int milliseconds) {
        return ThreadLocalRandom.current().nextInt(milliseconds / 2, milliseconds * 3 / 2 + 1);
    }

    static void compute(long nanoseconds) {
        for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end;)
            for (int i = 0; i < 2000; i++)
                Spin.sink++;
    }

    static void nap(int milliseconds) throws InterruptedException {
        Thread.sleep(milliseconds); // @waits-nap
    }

    static void idle(Object monitor) throws InterruptedException {
        synchronized (monitor) {
            monitor.wait(about(40));
        }
    }

    static void poll(BlockingQueue<Object> queue) throws InterruptedException {
        queue.poll(about(120), TimeUnit.MILLISECONDS);
    }

    static void call(Socket socket) throws IOException {
        socket.setSoTimeout(about(30));
        try {
            socket.getInputStream().read();
        } catch (SocketTimeoutException expected) {
            sink = expected;
        }
    }

    static void blink() {
        LockSupport.parkNanos(4_000_000);
    }

    /** Five waits of different lengths, in each of many threads. */
    static void shares() throws Exception {
        ServerSocket server = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        sink = server;
        for (int i = 0; i < 100; i++) {
            Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
            BlockingQueue<Object> queue = new LinkedBlockingQueue<>();
            repeat("worker-" + i, () -> {
                time("nap", () -> nap(about(70)));
                time("compute", () -> compute(200_000));
                time("idle", () -> idle(queue));
                time("poll", () -> poll(queue));
                time("call", () -> call(socket));
                for (int j = 0; j < 4; j++)
                    time("blink", Waits::blink);
                Objects.requireNonNull(server);
            });
        }
    }

    static void squeeze(Deflater deflater, byte[] input, byte[] output) {
        deflater.reset();
        deflater.setInput(input);
        deflater.finish();
        while (!deflater.finished())
            deflater.deflate(output);
    }

    /** Runs Java code, runs native code and sleeps, in turn. */
    static void mixed() {
        byte[] input = new byte[300_000];
        new Random(1).nextBytes(input);
        byte[] output = new byte[400_000];
        Deflater deflater = new Deflater();
        repeat("mixed", () -> {
            time("compute", () -> compute(about(10) * 1_000_000L));
            time("squeeze", () -> squeeze(deflater, input, output));
            time("nap", () -> nap(about(20)));
        });
    }

    static void crowd() {
        for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors(); i++)
            repeat("busy-" + i, () -> compute(1_000_000));
    }

    /** Long pauses, of the collector or of a thread dump, beside a thread that works and one that does not. */
    static void pauses(boolean collects) {
        repeat("busy", () -> compute(1_000_000));
        Object[] chain = null;
        for (int i = 0; i < 3_000_000 && collects; i++)
            chain = new Object[] {chain};
        sink = chain;
        for (int i = 0; i < 100 && !collects; i++)
            forever("deep", () -> descend(900));
        forever("sleeper", () -> nap(1_000_000));
        repeat("pauser", () -> {
            nap(100);
            if (collects)
                System.gc();
            else
                sink = Thread.getAllStackTraces();
        });
    }

    static void descend(int depth) throws InterruptedException {
        if (depth == 0)
            nap(1_000_000);
        descend(depth - 1);
    }

    static void brief() {
        repeat("starter", () -> {
            Thread thread = thread("brief", () -> nap(about(20)));
            thread.start();
            thread.join();
        });
    }

    static void slowQuery() throws InterruptedException {
        long start = System.nanoTime();
        nap(about(14));
        add("post.held", System.nanoTime() - start);
    }

    static void crunch() {
        long start = System.nanoTime();
        compute(about(6) * 1_000_000L);
        add("audit.held", System.nanoTime() - start);
    }

    static void post(Ledger ledger) throws InterruptedException {
        synchronized (ledger) { // @waits-post
            slowQuery();
        }
    }

    static void audit(Lock lock) {
        lock.lock();
        try {
            crunch();
        } finally {
            lock.unlock();
        }
    }

    /** Two contended locks, whose holders also do other things, and waits that are for no lock. */
    static void locks() {
        Ledger ledger = new Ledger();
        Lock lock = new ReentrantLock(true);
        for (int i = 0; i < 6; i++) {
            repeat("poster-" + i, () -> {
                time("post", () -> post(ledger));
                nap(about(10));
            });
            repeat("auditor-" + i, () -> {
                time("audit", () -> audit(lock));
                nap(about(4));
            });
        }
        repeat("consumer", () -> poll(new LinkedBlockingQueue<>()));
        repeat("latched", () -> new CountDownLatch(1).await(50, TimeUnit.MILLISECONDS));
        repeat("idler", () -> idle(new Object()));
    }

    static void hoard(Object monitor, Lock... locks) throws InterruptedException {
        synchronized (monitor) {
            for (Lock lock : locks)
                lock.lock();
            monitor.notify();
            nap(1_000_000);
        }
    }

    static void enter(Object monitor) {
        synchronized (monitor) {
            sink = monitor;
        }
    }

    static void awaitNews(Object monitor) throws InterruptedException {
        synchronized (monitor) {
            monitor.wait();
        }
    }

    /** Waits that never end. One begins, for the monitor of a notify, when there is a file "notify". */
    static void stuck() throws Exception {
        Ledger ledger = new Ledger();
        ReadWriteLock table = new ReentrantReadWriteLock();
        StampedLock stamped = new StampedLock();
        await(forever("hoarder", () -> hoard(ledger, table.writeLock(), stamped.asWriteLock())),
              Thread.State.TIMED_WAITING);
        await(forever("blocked", () -> enter(ledger)), Thread.State.BLOCKED);
        await(forever("reader", () -> table.readLock().lock()), Thread.State.WAITING);
        await(forever("stamper", stamped::writeLock), Thread.State.WAITING);
        await(forever("deep", () -> descend(3000)), Thread.State.TIMED_WAITING);
        int[] news = new int[0];
        await(forever("notified", () -> awaitNews(news)), Thread.State.WAITING);
        forever("notifier", () -> {
            while (!new File("notify").exists())
                nap(20);
            hoard(news);
        });
    }

    /** A virtual thread that is pinned by a class's initializer, and holds a lock. */
    static class Pinned {
        static final Lock LOCK = lockAndSleep();

        static Lock lockAndSleep() {
            Lock lock = new ReentrantLock();
            lock.lock();
            forever("outsider", lock::lock);
            try {
                nap(1_000_000);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            return lock;
        }
    }

    static void virtual() throws Exception {
        Runnable work = () -> sink = Pinned.LOCK;
        await((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work),
              Thread.State.TIMED_WAITING);
    }

    /** So many threads that wake so often, so deep down, that a tick is dear. */
    static void dear() {
        for (int i = 0; i < 200; i++)
            repeat("dear", () -> napBelow(300));
    }

    static void napBelow(int depth) throws InterruptedException {
        if (depth > 0)
            napBelow(depth - 1);
        else
            while (!stops)
                nap(20);
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, Step> scenes = new HashMap<>();
        scenes.put("shares", Waits::shares);
        scenes.put("mixed", Waits::mixed);
        scenes.put("crowd", Waits::crowd);
        scenes.put("collections", () -> pauses(true));
        scenes.put("dumps", () -> pauses(false));
        scenes.put("brief", Waits::brief);
        scenes.put("locks", Waits::locks);
        scenes.put("stuck", Waits::stuck);
        scenes.put("virtual", Waits::virtual);
        scenes.put("dear", Waits::dear);
        scenes.get(arguments[0]).run();
        new File("ready").createNewFile();
        while (!new File("stop").exists())
            Thread.sleep(20);
        stops = true;
        for (Thread thread : threads)
            thread.join();
        totals.forEach((key, total) -> System.out.println(key + " " + total));
    }
}
