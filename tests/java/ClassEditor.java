import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;

/** Makes class files that javac will not: with other names, or with other line tables. */
public class ClassEditor {
    private final List<Object> constants = new ArrayList<>(); // a String, or an entry's bytes
    private final byte[] head = new byte[10];
    private final byte[] body;

    public ClassEditor(String name) throws IOException {
        try (DataInputStream in = new DataInputStream(
                 new BufferedInputStream(ClassEditor.class.getResourceAsStream("/" + name + ".class")))) {
            in.readFully(head);
            for (int slots = ByteBuffer.wrap(head).getShort(8) - 1; slots > 0; slots--) {
                int tag = in.readByte();
                if (tag == 1) {
                    constants.add(in.readUTF());
                    continue;
                }
                boolean isWide = tag == 5 || tag == 6;
                byte[] entry = new byte[isWide ? 9 : tag == 15 ? 4 : tag == 7 || tag == 8 || tag == 16 ? 3 : 5];
                entry[0] = (byte)tag;
                in.readFully(entry, 1, entry.length - 1);
                constants.add(entry);
                if (isWide) {
                    constants.add(new byte[0]);
                    slots--;
                }
            }
            body = new byte[in.available()];
            in.readFully(body);
        }
    }

    public ClassEditor rename(String from, String to) {
        Collections.replaceAll(constants, from, to);
        return this;
    }

    /** Where each table's count of entries is. The entries follow it. */
    private List<Integer> lineTables() {
        ByteBuffer bytes = ByteBuffer.wrap(body);
        int name = constants.indexOf("LineNumberTable") + 1;
        List<Integer> tables = new ArrayList<>();
        for (int at = 0; at + 8 < body.length; at++)
            if (bytes.getShort(at) == name && bytes.getInt(at + 2) == 2 + 4 * bytes.getShort(at + 6))
                tables.add(at + 6);
        return tables;
    }

    public ClassEditor reverseLineTables() {
        ByteBuffer bytes = ByteBuffer.wrap(body);
        for (int table : lineTables()) {
            for (int low = table + 2, high = low + 4 * (bytes.getShort(table) - 1); low < high; low += 4, high -= 4) {
                int entry = bytes.getInt(low);
                bytes.putInt(low, bytes.getInt(high)).putInt(high, entry);
            }
        }
        return this;
    }

    public ClassEditor moveLines(int distance) {
        ByteBuffer bytes = ByteBuffer.wrap(body);
        for (int table : lineTables())
            for (int i = 1; i <= bytes.getShort(table); i++)
                bytes.putShort(table + 4 * i, (short)(bytes.getShort(table + 4 * i) + distance));
        return this;
    }

    public byte[] bytes() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.write(head);
        for (Object constant : constants) {
            if (constant instanceof String) {
                out.writeByte(1);
                out.writeUTF((String)constant);
            } else {
                out.write((byte[])constant);
            }
        }
        out.write(body);
        return bytes.toByteArray();
    }

    /** Defines the class in a loader of its own, so that it can be unloaded. */
    public static Runnable instantiate(byte[] bytes) throws ReflectiveOperationException {
        class Loader extends ClassLoader {
            Class<?> define() {
                return defineClass(null, bytes, 0, bytes.length);
            }
        }
        return (Runnable) new Loader().define().getConstructor().newInstance();
    }
}
