import java.lang.instrument.ClassDefinition;
import java.lang.ref.WeakReference;
import java.util.Scanner;

/** A Service whose eight threads allocate in the class Edition, which it can redefine. It needs redefiner.jar. */
public class Editions {
    static int count;

    static void redefine(Class<?> edition, int times) throws Exception {
        for (int i = 0; i < times; i++) {
            byte[] bytes = new ClassEditor("Edition").rename("edition-0", "edition-" + ++count % 2).bytes();
            Redefiner.instrumentation.redefineClasses(new ClassDefinition(edition, bytes));
            Thread.sleep(2);
        }
    }

    /** Runs and redefines a copy of the class in a loader of its own. */
    static WeakReference<Class<?>> useCopy() throws Exception {
        Runnable copy = ClassEditor.instantiate(new ClassEditor("Edition").bytes());
        copy.run();
        redefine(copy.getClass(), 10);
        return new WeakReference<>(copy.getClass());
    }

    static void obey(String[] words) throws Exception {
        switch (words[0]) {
        case "redefine": // TIMES
            redefine(Edition.class, Integer.parseInt(words[1]));
            break;
        case "unload": // returns when a redefined class has been unloaded
            for (WeakReference<Class<?>> copy = useCopy(); copy.get() != null; Thread.sleep(10))
                System.gc();
            System.gc();
            break;
        default:
            Service.obey(words);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 8; i++)
            Service.inBackground("edition", new Edition());
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); System.out.println("done "))
            obey(input.nextLine().split(" "));
    }
}
