import java.util.*;

/** Threads that wait for monitors, while another keeps the carriers busy. They are virtual where the JDK has those. */
public class Carried {
    static final Object gate = new Object();

    static class First {}

    static class Second {}

    static Thread start(Runnable work) throws Exception {
        try {
            return (Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        } catch (NoSuchMethodException e) {
            Thread thread = new Thread(work);
            thread.start();
            return thread;
        }
    }

    static void waitOften(Object monitor) {
        synchronized (monitor) {
            try {
                for (int i = 0; i < 20; i++)
                    monitor.wait(1);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void pass() {
        synchronized (gate) {
            Spin.sink++;
        }
    }

    static void bystander() {
        Spin.repeat(150, Service::steady);
    }

    public static void main(String[] arguments) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            threads.add(start(() -> waitOften(new First())));
            threads.add(start(() -> waitOften(new Second())));
        }
        for (Thread thread : threads)
            thread.join();

        Thread blocked;
        synchronized (gate) {
            blocked = start(Carried::pass);
            while (blocked.getState() != Thread.State.BLOCKED)
                Thread.sleep(1);
            if (arguments.length > 0)
                start(Carried::bystander).join();
        }
        blocked.join();
    }
}
