import java.io.*;
import java.net.URI;
import java.nio.channels.Selector;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import javax.tools.*;

/**
 * The programs that sampling.bench profiles. It obeys each line of its input, prints a line in answer, and ends with
 * its input.
 */
public class Sampled {
    interface Work {
        void run() throws Exception;
    }

    static volatile long sink;

    /** Runs the work under so many more frames, of three methods in turn. */
    static void under(int frames, Work work) throws Exception {
        if (frames <= 0)
            work.run();
        else
            filter(frames - 1, work);
    }

    static void filter(int frames, Work work) throws Exception {
        dispatch(frames - 1, work);
    }

    static void dispatch(int frames, Work work) throws Exception {
        under(frames - 1, work);
    }

    static Thread start(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception e) {
                e.printStackTrace();
                System.exit(1);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void compute() {
        long value = sink;
        for (int i = 1; i < 1000; i++)
            value += value / i + 1;
        sink = value;
    }

    /** Each step computes for some microseconds, then waits 10 to 50 ms in one of three ways, 30 to 90 frames deep. */
    static void serve(Random random) throws Exception {
        BlockingQueue<Object> queue = new LinkedBlockingQueue<>();
        Selector selector = Selector.open();
        while (true) {
            int milliseconds = 10 + random.nextInt(41);
            Work[] waits = {()
                                -> Thread.sleep(milliseconds),
                            () -> queue.poll(milliseconds, TimeUnit.MILLISECONDS), () -> selector.select(milliseconds)};
            compute();
            under(30 + 15 * random.nextInt(5), waits[random.nextInt(waits.length)]);
        }
    }

    static void idle() {
        while (true)
            LockSupport.park();
    }

    static void startCrowd(int threads, int active) {
        for (int i = 0; i < threads; i++) {
            Random random = new Random(i);
            if (i < active)
                start("active", () -> serve(random));
            else
                start("idle", () -> under(9, Sampled::idle));
        }
    }

    /** The classes are dropped, so that no file system's work is among what is measured. */
    static void compile(String folder, String list) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
             BufferedReader names = new BufferedReader(new FileReader(list))) {
            JavaFileManager dropping = new ForwardingJavaFileManager<JavaFileManager>(files) {
                @Override
                public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind,
                                                           FileObject sibling) {
                    return new SimpleJavaFileObject(URI.create("dropped:/class"), kind) {
                        @Override
                        public OutputStream openOutputStream() {
                            return new ByteArrayOutputStream();
                        }
                    };
                }
            };
            List<String> flags = Arrays.asList("-XDignore.symbol.file", "-nowarn", "-XDsuppressNotes", "-proc:none",
                                               "--patch-module", "java.base=" + folder);
            Iterable<? extends JavaFileObject> sources =
                files.getJavaFileObjects(names.lines().toArray(String[] ::new));
            if (!compiler.getTask(null, dropping, null, flags, null, sources).call())
                throw new IOException("javac failed");
        }
    }

    static long lost;

    /** Reads the clock without pause, and adds up the gaps. One of over 0.3 ms is another process's turn. */
    static void watchClock(long nanoseconds) {
        long before = System.nanoTime();
        long end = before + nanoseconds;
        while (before < end) {
            long now = System.nanoTime();
            if (now - before > 500 && now - before < 300_000)
                lost += now - before;
            before = now;
        }
    }

    static long lostTime(int milliseconds) throws InterruptedException {
        lost = 0;
        start("measured", () -> {
            for (int i = 0; i < milliseconds; i++)
                under(60, () -> watchClock(1_000_000));
        }).join();
        return lost;
    }

    static Object obey(String[] words) throws Exception {
        switch (words[0]) {
        case "crowd": // THREADS ACTIVE
            startCrowd(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
            return "started";
        case "compile": // MODULE_FOLDER LIST_OF_FILES: answers with the nanoseconds of CPU that it took
            long[] used = {0};
            start("measured", () -> {
                compile(words[1], words[2]);
                used[0] = java.lang.management.ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            }).join();
            return Long.toString(used[0]);
        case "lose": // MILLISECONDS: answers with the nanoseconds that a busy thread lost in that time
            return lostTime(Integer.parseInt(words[1]));
        default:
            throw new IllegalArgumentException(words[0]);
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;)
            System.out.println(obey(line.split(" ")));
    }
}
