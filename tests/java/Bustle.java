import java.util.concurrent.locks.*;

/**
 * A Service with work for every sampler: classes named F0, F1, ... that come and go, threads that start and end,
 * contended locks of both kinds, and objects that live for a while.
 */
public class Bustle {
    static final Lock lock = new ReentrantLock();
    static final Object[] kept = new Object[256];
    static int loaded, made;

    static void runFleeting(ClassEditor editor) {
        try {
            String name = "F" + loaded++;
            Runnable work = ClassEditor.instantiate(editor.rename("Fleeting", name).bytes());
            editor.rename(name, "Fleeting");
            Thread rival = new Thread(work, "rival");
            rival.start();
            work.run();
            rival.join();
            if (loaded % 20 == 0)
                System.gc();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void keepUnderLock() {
        lock.lock();
        try {
            LockSupport.parkNanos(3_000_000);
            kept[made++ % kept.length] = new long[4000];
        } finally {
            lock.unlock();
        }
        LockSupport.parkNanos(500_000);
    }

    public static void main(String[] arguments) throws Exception {
        ClassEditor editor = new ClassEditor("Fleeting");
        Service.inBackground("loader", () -> runFleeting(editor));
        Service.inBackground("keeper-1", Bustle::keepUnderLock);
        Service.inBackground("keeper-2", Bustle::keepUnderLock);
        Service.main(arguments);
    }
}
