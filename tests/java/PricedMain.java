/** Runs priced.Priced. */
public class PricedMain {
    public static void main(String[] arguments) throws Exception {
        priced.Priced.run(Spin::repeat);
    }
}
