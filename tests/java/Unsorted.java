/** Is loaded with its line table reversed. */
public class Unsorted implements Runnable {
    static long sink;

    // clang-format off
    public void run() {
        sink++;
        for (int i = 1; i < 20000; i++) sink += sink / i + 1; // @unsorted
        sink--;
        sink ^= 3;
    }
    // clang-format on
}
