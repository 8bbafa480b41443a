public class SharesTest {
    static void add() {
        double sum = 0;
        for (int i = 1; i < 100_000; i++)
            sum += 1.0 / i;
        Work.sink = sum;
    }

    @org.junit.Test
    public void adds() throws Exception {
        Work.run("SharesTest.pid", SharesTest::add);
    }
}
