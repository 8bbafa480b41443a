import java.io.*;

/**
 * For each "f" of its input, fills the heap anew to the last byte and says "full". For an "e" it empties the heap, and
 * says "empty". Any other byte ends it. All along, a thread is blocked on a monitor.
 */
public class Glutton {
    static Object[] chain;

    static void fill() {
        for (int size = 1 << 16; size > 0; size /= 16) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = chain;
                    chain = link;
                }
            } catch (OutOfMemoryError expected) {
                // Smaller links may still fit.
            }
        }
    }

    static synchronized void enter() {
    }

    public static synchronized void main(String[] arguments) throws IOException {
        // A first use links code and loads classes, which takes room.
        byte[] full = "full\n".getBytes(), empty = "empty\n".getBytes();
        System.gc();
        OutputStream output = new FileOutputStream(FileDescriptor.out);
        InputStream input = new FileInputStream(FileDescriptor.in);
        Thread blocked = new Thread(Glutton::enter);
        blocked.setDaemon(true);
        blocked.start();
        output.write("ready\n".getBytes());
        for (int command; (command = input.read()) == 'f' || command == 'e';) {
            chain = null;
            if (command == 'f')
                fill();
            else
                System.gc();
            output.write(command == 'f' ? full : empty);
        }
        chain = null;
        System.exit(7);
    }
}
