import java.io.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** A program that a test steers: it obeys each line of its input, then prints "done" and the line. */
public class Service {
    static final List<Runnable> kept = new ArrayList<>();
    static final List<Object> leaked = new ArrayList<>();
    static Thread waiter;
    static long sink, pads;

    static void steady() {
        for (int i = 1; i < 20000; i++)
            sink += sink / i + 1;
    }

    static void inBackground(String name, Runnable work) {
        Thread thread = new Thread(() -> {
            while (true)
                work.run();
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void churn(ClassEditor editor) {
        try {
            Churn.step(editor, 5);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void obey(String[] words) throws Exception {
        switch (words[0]) {
        case "spin": // MILLISECONDS
            Spin.repeat(Integer.parseInt(words[1]), Service::steady);
            break;
        case "load": // CLASS MILLISECONDS: runs a new class, which then stays loaded
            kept.add(ClassEditor.instantiate(new ClassEditor("Template").rename("Template", words[1]).bytes()));
            Spin.repeat(Integer.parseInt(words[2]), kept.get(kept.size() - 1));
            break;
        case "runnable": // CLASS MILLISECONDS
            RunMany.main(Arrays.copyOfRange(words, 1, words.length));
            break;
        case "busy": // THREAD
            inBackground(words[1], Service::steady);
            break;
        case "idle": // THREADS
            for (int i = Integer.parseInt(words[1]); i > 0; i--)
                inBackground("idle", LockSupport::park);
            break;
        case "spawn": // THREADS: starts so many short ones a second
            inBackground("spawner", () -> {
                new Thread(() -> LockSupport.parkNanos(5_000_000)).start();
                LockSupport.parkNanos(1_000_000_000 / Integer.parseInt(words[1]));
            });
            break;
        case "brief": // THREAD MILLISECONDS: returns when that thread has ended
            Thread brief = new Thread(() -> Spin.repeat(Integer.parseInt(words[2]), Service::steady), words[1]);
            brief.start();
            brief.join();
            break;
        case "outlive": // after a collection, ends the thread of the last such line, and starts another
            System.gc();
            if (waiter != null) {
                waiter.interrupt();
                waiter.join();
            }
            waiter = new Thread(() -> {
                while (!Thread.interrupted())
                    LockSupport.park();
            });
            waiter.start();
            break;
        case "churn":
            ClassEditor editor = new ClassEditor("Template");
            inBackground("churn", () -> churn(editor));
            break;
        case "pad": // MEGABYTES: loads and drops classes whose names take so much
            String padding = String.join("", Collections.nCopies(1 << 12, "Pad_"));
            for (int i = Integer.parseInt(words[1]) << 6; i > 0; i--) {
                ClassEditor.instantiate(new ClassEditor("Template").rename("Template", padding + pads++).bytes());
                if (i % 32 == 1)
                    System.gc();
            }
            break;
        case "hoard": // PREFIX CLASSES: loads classes whose names take 16 KB each, and runs each until it is compiled
            for (int i = Integer.parseInt(words[2]); i > 0; i--) {
                String name = words[1] + i + String.join("", Collections.nCopies(1 << 12, "_Pad"));
                kept.add(ClassEditor.instantiate(new ClassEditor("Template").rename("Template", name).bytes()));
                kept.get(kept.size() - 1).run();
            }
            break;
        case "leak": // MEGABYTES
            for (int i = Integer.parseInt(words[1]) << 6; i > 0; i--)
                leaked.add(new short[1 << 13]);
            break;
        case "nap": // TIMES, of a millisecond each
            for (int i = Integer.parseInt(words[1]); i > 0; i--)
                LockSupport.parkNanos(1_000_000);
            break;
        case "run": // COMMAND...
            new ProcessBuilder(Arrays.copyOfRange(words, 1, words.length))
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .start()
                .waitFor();
            break;
        case "throw": // TIMES
            for (int i = Integer.parseInt(words[1]); i > 0; i--)
                Watched.catcher();
            break;
        case "exit": // CODE
            System.exit(Integer.parseInt(words[1]));
            break;
        case "halt": // CODE
            Runtime.getRuntime().halt(Integer.parseInt(words[1]));
            break;
        }
    }

    /** Arguments are obeyed first, as lines. */
    public static void main(String[] arguments) throws Exception {
        for (String line : arguments) {
            obey(line.split(" "));
            System.out.println("done " + line);
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            obey(line.split(" "));
            System.out.println("done " + line);
        }
    }
}
