import java.lang.instrument.*;
import java.nio.file.*;

/** Runs a class until it is compiled, redefines it, and runs it again. Usage: Redefiner CLASS NEW_CLASS_FILE */
public class Redefiner {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] arguments) throws Exception {
        Runnable work = (Runnable)Class.forName(arguments[0]).getConstructor().newInstance();
        Spin.repeat(200, work); // @before
        byte[] bytes = Files.readAllBytes(Paths.get(arguments[1]));
        instrumentation.redefineClasses(new ClassDefinition(work.getClass(), bytes));
        Spin.repeat(200, work); // @after
    }
}
