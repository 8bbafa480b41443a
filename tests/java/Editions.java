import java.io.*;
import java.lang.instrument.ClassDefinition;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** A Service whose eight threads allocate in the class Edition, which it can redefine. It needs redefiner.jar. */
public class Editions {
    // Read once: a file is opened in a JNI critical section, and a thread that is suspended in one stops all
    // collections.
    static final byte[][] versions = {read("edition-0"), read("edition-1")};
    static int count;

    static byte[] read(String text) {
        try {
            return new ClassEditor("Edition").rename("edition-0", text).bytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void redefine(Class<?> edition, int times) throws Exception {
        for (int i = 0; i < times; i++) {
            Redefiner.instrumentation.redefineClasses(new ClassDefinition(edition, versions[++count % 2]));
            Thread.sleep(2);
        }
    }

    /** Leaves a thread waiting in this version, and moves the lines of the next one down by 100. */
    static void linger() throws Exception {
        Edition edition = new Edition();
        edition.nap = Long.MAX_VALUE / 2;
        Thread thread = new Thread(edition, "lingerer");
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != Thread.State.TIMED_WAITING)
            Thread.sleep(1);
        byte[] bytes = new ClassEditor("Edition").rename("edition-0", "moved").moveLines(100).bytes();
        Redefiner.instrumentation.redefineClasses(new ClassDefinition(Edition.class, bytes));
        Thread.sleep(50);
    }

    /** Stops the sampler at some point, and has the JVM free the methods that the threads were in. */
    static void outrunSampler() throws Exception {
        Thread sampler =
            Arrays.stream(Suspended.allThreads()).filter(t -> t.getName().equals("perf-jvm sampler")).findAny().get();
        redefine(Edition.class, 1);
        LockSupport.parkNanos(new Random().nextInt(1_000_000));
        Suspended.check(Suspended.suspend(sampler));
        Thread.sleep(10);
        for (int i = 0; i < 2; i++) {
            redefine(Edition.class, 1);
            System.gc();
        }
        Suspended.check(Suspended.resume(sampler));
    }

    /** Runs and redefines a copy of the class in a loader of its own. */
    static WeakReference<Class<?>> useCopy() throws Exception {
        Runnable copy = ClassEditor.instantiate(new ClassEditor("Edition").bytes());
        copy.run();
        redefine(copy.getClass(), 10);
        return new WeakReference<>(copy.getClass());
    }

    static void obey(String[] words) throws Exception {
        switch (words[0]) {
        case "redefine": // TIMES
            redefine(Edition.class, Integer.parseInt(words[1]));
            break;
        case "linger":
            linger();
            break;
        case "outrun": // TIMES; it needs libsuspender.so
            for (int i = Integer.parseInt(words[1]); i > 0; i--)
                outrunSampler();
            break;
        case "unload": // returns when a redefined class has been unloaded
            for (WeakReference<Class<?>> copy = useCopy(); copy.get() != null; Thread.sleep(10))
                System.gc();
            System.gc();
            break;
        default:
            Service.obey(words);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 8; i++)
            Service.inBackground("edition", new Edition());
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); System.out.println("done "))
            obey(input.nextLine().split(" "));
    }
}
