/** Three methods inlined into a fourth, on a thread with a long name. Usage: Chain MILLISECONDS [DEPTH] */
public class Chain {
    static long sink;

    static long third(long value, int by) {
        return value / by / (by | 3) / (by | 5) / (by | 9) + 7777777777777L; // @third
    }

    static long second(long value, int by) {
        return third(value, by); // @second
    }

    static long first(long value, int by) {
        return second(value, by); // @first
    }

    static void outer() {
        long value = sink;
        for (int i = 1; i < 2000; i++)
            value = first(value, i); // @outer
        sink = value;
    }

    static void descend(int depth, int milliseconds) {
        if (depth > 0)
            descend(depth - 1, milliseconds);
        else
            Spin.repeat(milliseconds, Chain::outer);
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 600; i++)
            outer();
        int depth = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 0;
        Thread thread = new Thread(() -> descend(depth, Integer.parseInt(arguments[0])), "a-thread-with-a-long-name");
        thread.start();
        thread.join();
    }
}
