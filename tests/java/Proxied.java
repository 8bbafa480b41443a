import java.lang.reflect.*;

/** Spends its time behind a proxy and a reflective call. With an argument, others are made first. */
public class Proxied {
    public static void other() {
    }

    static <T> T proxy(Class<T> type, Method target) {
        return type.cast(Proxy.newProxyInstance(Proxied.class.getClassLoader(), new Class<?>[] {type},
                                                (self, method, arguments) -> target.invoke(null)));
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            AutoCloseable first = proxy(AutoCloseable.class, Proxied.class.getMethod("other"));
            for (int i = 0; i < 40; i++)
                first.close();
        }
        Method steady = Service.class.getDeclaredMethod("steady");
        Spin.repeat(300, proxy(Runnable.class, steady));
    }
}
