import java.io.*;

/** For each "f" of its input, fills the heap anew to the last byte and says "full". Any other byte ends it. */
public class Glutton {
    static Object[] chain;

    static void fill() {
        for (int size = 1 << 16; size > 0; size /= 4) {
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

    public static void main(String[] arguments) throws IOException {
        // A first use links code and loads classes, which takes room.
        byte[] full = "full\n".getBytes();
        OutputStream output = new FileOutputStream(FileDescriptor.out);
        InputStream input = new FileInputStream(FileDescriptor.in);
        output.write("ready\n".getBytes());
        while (input.read() == 'f') {
            chain = null;
            fill();
            output.write(full);
        }
        chain = null;
        System.exit(7);
    }
}
