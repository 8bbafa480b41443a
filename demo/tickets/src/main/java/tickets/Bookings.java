package tickets;

import java.util.ArrayDeque;
import java.util.Deque;

class Bookings {
    private static final int MOST_RECEIPTS = 1000; // so that a forgotten demo stops growing

    private final Deque<byte[]> receipts = new ArrayDeque<>();
    private int count;

    /** Planted: all bookings wait while one is paid for. */
    synchronized int book(int show) throws InterruptedException {
        charge();
        printReceipt(show);
        return ++count;
    }

    /** Stands for a call to a payment service. */
    private void charge() throws InterruptedException {
        Thread.sleep(50);
    }

    /** Planted: receipts are kept, and never read. */
    private void printReceipt(int show) {
        byte[] receipt = new byte[256 << 10];
        receipt[0] = (byte)show;
        receipts.add(receipt);
        if (receipts.size() > MOST_RECEIPTS)
            receipts.remove();
    }
}
