import java.io.IOException;

/** Defines and initializes copies of Ten. It has no parent, so two of these share no Java lock. */
public class Definer extends ClassLoader {
    private final ClassEditor editor;

    public Definer(ClassEditor editor) {
        super(null);
        this.editor = editor;
    }

    public void define(String name) {
        try {
            byte[] bytes = editor.rename("Ten", name).bytes();
            editor.rename(name, "Ten");
            defineClass(name, bytes, 0, bytes.length);
            Class.forName(name, true, this);
        } catch (IOException | ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Usage: Definer CLASSES PER_LOADER. Earlier loaders are dropped. */
    public static void main(String[] arguments) throws Exception {
        ClassEditor editor = new ClassEditor("Ten");
        int perLoader = Integer.parseInt(arguments[1]);
        Definer definer = null;
        long start = System.nanoTime();
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            if (i % perLoader == 0) {
                definer = new Definer(editor);
                System.gc();
            }
            definer.define("T" + i);
        }
        System.out.println("seconds " + (System.nanoTime() - start) / 1e9);
    }
}
