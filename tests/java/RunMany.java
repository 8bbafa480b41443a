/** Runs a Runnable class for a while. Usage: RunMany CLASS MILLISECONDS */
public class RunMany {
    public static void main(String[] arguments) throws Exception {
        Spin.repeat(Integer.parseInt(arguments[1]),
                    (Runnable)Class.forName(arguments[0]).getConstructor().newInstance());
    }
}
