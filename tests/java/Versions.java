import java.lang.instrument.*;
import java.lang.management.*;
import java.util.*;
import java.util.function.Consumer;

/**
 * Two threads replace a class and run it, over and over. Version V of the class Kn has its lines moved down by 100 V,
 * and only Calls_Kn_V calls it. Usage: Versions redefine|unload MILLISECONDS, as an agent and as main.
 */
public class Versions implements Runnable {
    static final int THREADS = 2, CLASSES = 32, VERSIONS = 5, BATCH = 8, TURN_NANOSECONDS = 1_500_000;
    static final byte[][][] bytes = new byte[CLASSES][VERSIONS][];
    static final List<Consumer<Object>> callers = new ArrayList<>();
    static final Runnable[] instances = new Runnable[CLASSES];
    static final Runnable[] IDLE = {() -> {}, () -> {}, () -> {}};
    static final ThreadMXBean THREAD_TIMES = ManagementFactory.getThreadMXBean();
    static Instrumentation instrumentation;
    static boolean unloads;
    static long work; // the CPU time that each thread spends in the classes

    final int first;
    int turns;

    Versions(int first) {
        this.first = first;
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static class Loader extends ClassLoader {
        @SuppressWarnings("unchecked")
        <T> T instantiate(byte[] file) throws ReflectiveOperationException {
            return (T)defineClass(null, file, 0, file.length).getConstructor().newInstance();
        }
    }

    // HotSpot treats a version whose bytecodes differ in another way than one where only the lines do.
    static byte[] version(int number, int version) throws Exception {
        String tag = number % 4 < 2 ? "tag" : "tag" + version;
        return new ClassEditor("Versioned")
            .rename("Versioned", "K" + number)
            .rename("tag", tag)
            .moveLines(100 * version)
            .bytes();
    }

    // With frame pointers only a compiled caller has a name. It survives redefinitions if its call has many targets.
    static void warmUp(Consumer<Object> caller, int calls) {
        for (int i = 0; i < calls; i++)
            caller.accept(IDLE[i % IDLE.length]);
    }

    int numberAt(int turn) {
        return (first + THREADS * turn) % CLASSES;
    }

    static int versionAt(int turn) {
        return (1 + THREADS * turn / CLASSES) % VERSIONS;
    }

    // Each call stops the JVM for some milliseconds, so 200 classes a second take more than one in each.
    void redefineBatch() throws Exception {
        ClassDefinition[] batch = new ClassDefinition[BATCH];
        for (int i = 0; i < BATCH; i++) {
            int number = numberAt(turns + i);
            batch[i] = new ClassDefinition(instances[number].getClass(), bytes[number][versionAt(turns + i)]);
        }
        instrumentation.redefineClasses(batch);
    }

    long takeTurn() throws Exception {
        int number = numberAt(turns);
        int version = versionAt(turns);
        if (turns % 48 == 0)
            System.gc();
        if (unloads)
            instances[number] = new Loader().instantiate(bytes[number][version]);
        else if (turns % BATCH == 0)
            redefineBatch();
        turns++;
        Consumer<Object> caller = callers.get(number * VERSIONS + version);
        warmUp(caller, IDLE.length);
        long before = cpuTime();
        while (cpuTime() < before + TURN_NANOSECONDS)
            for (int i = 0; i < 3; i++)
                caller.accept(instances[number]);
        return cpuTime() - before;
    }

    static long cpuTime() {
        return THREAD_TIMES.getCurrentThreadCpuTime();
    }

    public void run() {
        try {
            for (long spent = 0; spent < work;)
                spent += takeTurn();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] arguments) throws Exception {
        unloads = arguments[0].equals("unload");
        work = Long.parseLong(arguments[1]) * 1_000_000 / THREADS;
        Loader loader = new Loader();
        for (int number = 0; number < CLASSES; number++) {
            for (int version = 0; version < VERSIONS; version++) {
                bytes[number][version] = version(number, version);
                callers.add(loader.instantiate(
                    new ClassEditor("Calls").rename("Calls", "Calls_K" + number + "_" + version).bytes()));
            }
            instances[number] = loader.instantiate(bytes[number][0]);
        }
        // The first redefinition can discard all compiled code.
        instrumentation.redefineClasses(new ClassDefinition(instances[0].getClass(), bytes[0][0]));
        callers.forEach(caller -> warmUp(caller, 1000));

        long start = System.nanoTime();
        Versions[] players = {new Versions(0), new Versions(1)};
        Thread[] threads = {new Thread(players[0], "versions"), new Thread(players[1], "versions")};
        for (Thread thread : threads)
            thread.start();
        for (Thread thread : threads)
            thread.join();
        long turns = players[0].turns + players[1].turns;
        System.out.println(turns + " " + turns * 1_000_000_000L / (System.nanoTime() - start));
    }
}
