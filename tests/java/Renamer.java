/**
 * A thread that takes the name of each task. Usage: Renamer ROUNDS_PER_TASK MILLISECONDS, or Renamer ROUNDS_PER_TASK
 * service, which works for ever beside a Service.
 */
public class Renamer {
    static long sink;

    static void orders(int rounds) {
        for (int i = 1; i < rounds; i++)
            sink += sink / i + 1;
    }

    static void billing(int rounds) {
        for (int i = 1; i < rounds; i++)
            sink += sink / i + 2;
    }

    static void twoTasks(int rounds) {
        Thread.currentThread().setName("request-handler-orders");
        orders(rounds);
        Thread.currentThread().setName("request-handler-billing");
        billing(rounds);
    }

    /** Works once another thread has renamed it. */
    static class Adopted extends Thread {
        volatile boolean isRunning, isRenamed;

        @Override
        public void run() {
            isRunning = true;
            while (!isRenamed)
                Thread.yield();
            Spin.repeat(100, Service::steady);
        }
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[0]);
        if (arguments[1].equals("service")) {
            Service.inBackground("request-handler-idle", () -> twoTasks(rounds));
            Service.main(new String[0]);
            return;
        }
        Thread worker = new Thread(() -> Spin.repeat(Integer.parseInt(arguments[1]), () -> twoTasks(rounds)));
        worker.start();
        worker.join();

        Adopted adopted = new Adopted();
        adopted.start();
        while (!adopted.isRunning)
            Thread.yield();
        adopted.setName("renamed-by-another-thread");
        adopted.isRenamed = true;
        adopted.join();
    }
}
