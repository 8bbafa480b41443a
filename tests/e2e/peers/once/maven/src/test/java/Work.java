import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.*;

/** What the tests share. */
class Work {
    static volatile double sink;

    /** Writes this JVM's pid to the file, then repeats the step for half a second of CPU time. */
    static void run(String pidFile, Runnable step) throws Exception {
        Files.write(Paths.get(pidFile), new File("/proc/self").getCanonicalFile().getName().getBytes());
        long goal = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + 500_000_000;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < goal)
            step.run();
    }
}
