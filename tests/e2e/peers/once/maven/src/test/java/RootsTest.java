public class RootsTest {
    static void add() {
        double sum = 0;
        for (int i = 1; i < 100_000; i++)
            sum += Math.sqrt(i);
        Work.sink = sum;
    }

    @org.junit.Test
    public void adds() throws Exception {
        Work.run("RootsTest.pid", RootsTest::add);
    }
}
