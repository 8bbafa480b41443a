import java.lang.instrument.*;
import java.util.*;

/** Retransforms some classes over and over, and has the old versions freed. Usage: Reread, as an agent and as main. */
public class Reread {
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] arguments) throws Exception {
        Service.inBackground("retransform", () -> {
            try {
                instrumentation.retransformClasses(Ten.class, Template.class, Collections.class);
                System.gc();
            } catch (UnmodifiableClassException e) {
                throw new IllegalStateException(e);
            }
        });
        Service.main(arguments);
    }
}
