package shop;

import java.io.*;
import java.net.URI;
import java.util.concurrent.locks.LockSupport;

/**
 * The load on the shop. Usage: Customers SHOP_PORT
 *
 * Each customer asks for one page again and again, and prints a line for every wrong answer and for every 20 right
 * ones.
 */
public class Customers {
    static String shop;

    static String fetch(String page) {
        try (InputStream reply = URI.create(shop + page).toURL().openStream()) {
            return new String(reply.readAllBytes());
        } catch (IOException e) {
            return e.toString();
        }
    }

    static void visit(String page, String expected, int pauseMilliseconds) {
        int right = 0;
        while (true) {
            String answer = fetch(page);
            if (answer.equals(expected)) {
                right++;
                if (right % 20 == 0)
                    System.out.println("20 right answers to " + page);
            } else {
                System.out.println("wrong answer to " + page + ": " + answer);
            }
            LockSupport.parkNanos(pauseMilliseconds * 1_000_000L);
        }
    }

    static void start(int customers, String page, String expected, int pauseMilliseconds) {
        for (int i = 0; i < customers; i++)
            new Thread(() -> visit(page, expected, pauseMilliseconds)).start();
    }

    public static void main(String[] arguments) {
        shop = "http://127.0.0.1:" + arguments[0];
        System.setProperty("http.maxConnections", "20");
        start(1, "/search?stainles-steel-ketle-model-4242", "stainless-steel-kettle-model-4242", 40);
        start(2, "/stock?kettle", "in stock", 30);
        start(1, "/restock?kettle", "restocked", 20);
        start(4, "/checkout", "paid", 10);
        start(1, "/report", "37600 characters", 50);
        start(1, "/login?ada", "welcome ada", 20);
    }
}
