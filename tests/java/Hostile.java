/** Runs code whose class, method and thread names would break a careless format. */
public class Hostile {
    public static void main(String[] arguments) throws Exception {
        Runnable work = ClassEditor.instantiate(new ClassEditor("Template")
                                                    .rename("Template", "<img src=x onerror=alert(1)>")
                                                    .rename("work", "two\nlines \"&\\ 7")
                                                    .bytes());
        Thread thread = new Thread(() -> Spin.repeat(300, work), "</script><!--;\n\u2028 12");
        thread.start();
        thread.join();
    }
}
