import java.util.concurrent.locks.LockSupport;

/** Every method holds the text "edition-0", so that to change that text replaces them all. */
public class Edition implements Runnable {
    static volatile Object sink;
    long nap = 1_000_000;

    public void run() {
        sink = "edition-0";
        first();
    }

    void first() {
        sink = "edition-0";
        second();
    }

    void second() {
        sink = "edition-0";
        third();
    }

    void third() {
        sink = "edition-0";
        for (int i = 0; i < 3; i++) {
            LockSupport.parkNanos(nap); // @edition-nap
            sink = new byte[400_000];
        }
    }
}
