/** Is loaded again and again under other names. A copy is a frame of waits, a lock's class, and an allocated class. */
public class Fleeting implements Runnable {
    static Object[] made = new Object[2000];

    public synchronized void run() {
        try {
            Thread.sleep(3);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        for (int i = 0; i < made.length; i++)
            made[i] = new Fleeting();
    }
}
