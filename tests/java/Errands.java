/**
 * Computes, sleeps, waits for a lock and allocates, each in a thread of that name. It prints "ready", and ends once it
 * has computed for as many milliseconds as its argument says.
 */
public class Errands {
    static class Till {}

    static final Till till = new Till();
    static volatile Object kept;
    static long sum;

    static void compute() {
        for (int i = 1; i < 20000; i++)
            sum += sum / i + 1;
    }

    static void nap(int milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void queue() {
        synchronized (till) {
            nap(30);
        }
        nap(1);
    }

    static void allocate() {
        kept = new long[100_000];
        nap(5);
    }

    public static void main(String[] arguments) {
        Service.inBackground("sleeper", () -> nap(100));
        Service.inBackground("queuer", Errands::queue);
        Service.inBackground("queuer", Errands::queue);
        Service.inBackground("allocator", Errands::allocate);
        System.out.println("ready");
        Spin.repeat(Integer.parseInt(arguments[0]), Errands::compute);
    }
}
