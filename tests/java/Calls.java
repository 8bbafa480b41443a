import java.util.function.Consumer;

/** Is loaded under a name that tells which version of which class it calls. */
public class Calls implements Consumer<Object> {
    public void accept(Object work) {
        ((Runnable)work).run();
    }
}
