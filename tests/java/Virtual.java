/** Works on a virtual thread that has been unmounted before, where the JDK has those. */
public class Virtual {
    static void work() {
        Thread.yield();
        Spin.repeat(150, Service::steady);
    }

    public static void main(String[] arguments) throws Exception {
        Runnable work = () -> {
            work();
            work();
        };
        ((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
    }
}
