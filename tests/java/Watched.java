import java.io.*;

/** Does, a known number of times, each thing that events, counts and points can see. Usage: Watched SCENE... */
public class Watched {
    static class Lock {}

    static class Boom extends IllegalStateException {}

    static class Late {
        static void touch() {
        }
    }

    static int field;
    static volatile long sink;
    static volatile String waiterFolder;

    static int plain(int x) {
        return x + 1; // @plain
    }

    static void opensWithLoop(int rounds) {
        do {
            sink++;
        } while (--rounds > 0);
    }

    static void opensWithSwitch(int rounds) {
        while (true) {
            switch (rounds--) {
            case 1:
                return;
            case 2:
            case 1000:
                continue;
            }
        }
    }

    static void thrower(int depth) {
        if (depth > 0)
            thrower(depth - 1);
        throw new Boom(); // @throw
    }

    static void catcher() {
        try {
            thrower(1);
        } catch (Boom e) {        // @catch
            field = plain(field); // @field
        }
    }

    static void tick() {
    }

    static void work() {
        for (int i = 1; i < 20000; i++)
            sink += sink / i + 1;
    }

    static void warmUp() {
        Spin.repeat(300, Watched::work);
    }

    static void measure() {
        Spin.repeat(200, Watched::work);
    }

    /** Prints, on perf's clock, when measure was called and when it had returned. */
    static void phases() {
        warmUp();
        long called = System.nanoTime();
        measure();
        long returned = System.nanoTime();
        warmUp();
        System.out.println(called + " " + returned);
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.start();
        return thread;
    }

    static void calls() {
        for (int i = 0; i < 25000; i++) {
            sink += plain(i) + (long)Math.sqrt(i) + Runtime.getRuntime().maxMemory();
            opensWithLoop(3);
            opensWithSwitch(3);
            Late.touch();
            Thread.holdsLock(Lock.class);
        }
    }

    static void enter(Lock lock) {
        try {
            waiterFolder = new File("/proc/thread-self").getCanonicalPath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        synchronized (lock) {
            sink++;
        }
    }

    /** A thread counts as blocked before agents hear of it, and goes to sleep only afterwards. */
    static boolean isAsleepOnMonitor(Thread waiter) throws IOException {
        if (waiterFolder == null || waiter.getState() != Thread.State.BLOCKED)
            return false;
        try (BufferedReader stat = new BufferedReader(new FileReader(waiterFolder + "/stat"))) {
            return stat.readLine().contains(") S ");
        }
    }

    static void contend() throws Exception {
        Lock lock = new Lock();
        Thread waiter;
        synchronized (lock) {
            lock.wait(7);
            waiter = start("waiter", () -> enter(lock));
            while (!isAsleepOnMonitor(waiter))
                Thread.sleep(1);
            Thread.sleep(30);
        }
        waiter.join();
    }

    static void play(String scene) throws Exception {
        switch (scene) {
        case "calls":
            Thread[] threads = new Thread[4];
            for (int i = 0; i < threads.length; i++)
                threads[i] = start("caller-" + i, Watched::calls);
            for (Thread thread : threads)
                thread.join();
            break;
        case "throws":
            for (int i = 0; i < 3; i++) {
                catcher();
                tick();
            }
            Late.touch();
            break;
        case "uncaught":
            Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {});
            start("doomed", () -> thrower(0)).join();
            break;
        case "contend":
            contend();
            break;
        case "allocate":
            sink += java.lang.reflect.Array.newInstance(Lock.class, 1000).hashCode();
            try {
                sink += new long[1 << 30].length;
            } catch (OutOfMemoryError e) {
                System.gc();
            }
            break;
        case "collect":
            Object[] kept = new Object[1000000];
            java.util.Arrays.setAll(kept, i -> new Lock());
            for (int i = 0; i < 5; i++)
                System.gc();
            sink += kept.length;
            break;
        case "phases":
            phases();
            break;
        }
    }

    public static void main(String[] scenes) throws Exception {
        for (String scene : scenes)
            play(scene);
    }
}
