/** Is loaded again and again under other names. All the copies compile to the same code. */
public class Template implements Runnable {
    long value = 1;

    public void run() {
        for (int i = 0; i < 150; i++)
            work();
    }

    void work() {
        long x = value;
        for (int i = 1; i < 300; i++)
            x += x / i + 1;
        value = x;
    }
}
