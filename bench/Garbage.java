import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** Keeps 40 MB, and makes 1.5 GB of garbage at a steady rate. Usage: Garbage trees | arrays */
public class Garbage {
    static class Node {
        Node parent, left, right;
        final long[] payload = new long[10];

        /** A reference to any node keeps the whole tree. */
        Node(Node parent, int depth) {
            this.parent = parent;
            if (depth > 0) {
                left = new Node(this, depth - 1);
                right = new Node(this, depth - 1);
            }
        }
    }

    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    public static void main(String[] arguments) {
        for (int i = 0; i < 40_000; i++)
            kept.add(new byte[1000]);
        long start = System.nanoTime();
        for (int i = 1; i <= 1500; i++) {
            sink = arguments[0].equals("trees") ? new Node(null, 12) : new byte[1 << 20];
            LockSupport.parkNanos(start + i * 1_500_000L - System.nanoTime());
        }
    }
}
