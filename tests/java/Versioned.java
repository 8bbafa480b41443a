/** Is loaded and redefined under other names, with its lines moved. */
public class Versioned implements Runnable {
    long value = 1;

    public void run() { // @versioned-first
        interpreted();
        for (int i = 0; i < 30; i++)
            compiled();
    }

    void interpreted() {
        String tag = "tag";
        for (int i = 1; i < 1500; i++)
            value += i;
    }

    void compiled() {
        long x = value;
        for (int i = 1; i < 500; i++)
            x += 31 * x ^ i;
        value = x;
    } // @versioned-last
}
