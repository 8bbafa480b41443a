package shop;

import jakarta.servlet.http.*;
import java.io.*;
import java.net.URI;
import java.net.URL;
import java.util.*;
import java.util.concurrent.*;
import java.util.logging.*;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/**
 * A web shop on Tomcat with six problems, one in each class below this one. Usage: Shop BANK_PORT
 *
 * It listens on loopback, and prints its port. The tests find the lines that end in a tag.
 */
public class Shop extends HttpServlet {
    static final Logger tomcatLog = Logger.getLogger("org.apache");

    final Catalog catalog = new Catalog();
    final Inventory inventory = new Inventory();
    final Sessions sessions = new Sessions();
    final Payments payments;

    Shop(int bankPort) throws IOException {
        payments = new Payments(bankPort);
    }

    String answer(String page, String query) throws IOException, InterruptedException {
        switch (page) {
        case "/search":
            return catalog.closest(query);
        case "/stock":
            return inventory.count(query) > 0 ? "in stock" : "sold out";
        case "/restock":
            return inventory.restock(query);
        case "/checkout":
            return payments.charge();
        case "/report":
            return Reports.sales().length() + " characters";
        case "/login":
            return sessions.open(query);
        default:
            throw new FileNotFoundException(page);
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        try {
            response.getWriter().print(answer(request.getRequestURI(), request.getQueryString()));
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    public static void main(String[] arguments) throws Exception {
        tomcatLog.setLevel(Level.WARNING);
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(0);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", "127.0.0.1");
        Shop shop = new Shop(Integer.parseInt(arguments[0]));
        Tomcat.addServlet(tomcat.addContext("", null), "shop", shop).addMapping("/*");
        tomcat.start();
        System.out.println("port " + connector.getLocalPort());

        Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "prices"))
            .scheduleWithFixedDelay(Prices::refresh, 3, 3, TimeUnit.SECONDS);
    }
}

/** The hot spot: each search compares the query with every product. */
class Catalog {
    final List<char[]> products = new ArrayList<>();

    Catalog() {
        for (int i = 0; i < 5000; i++)
            products.add(("stainless-steel-kettle-model-" + i).toCharArray());
    }

    String closest(String query) {
        char[] wanted = query.toCharArray();
        int[][] table = new int[wanted.length + 1][64];
        char[] best = null;
        int least = Integer.MAX_VALUE;
        for (char[] product : products) {
            int distance = distance(wanted, product, table); // @hot-spot
            if (distance < least) {
                least = distance;
                best = product;
            }
        }
        return new String(best);
    }

    static int distance(char[] from, char[] to, int[][] table) {
        for (int j = 0; j <= to.length; j++)
            table[0][j] = j;
        for (int i = 1; i <= from.length; i++) {
            int[] above = table[i - 1], row = table[i];
            row[0] = i;
            for (int j = 1; j <= to.length; j++) {
                int replaced = above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
                int shifted = (above[j] < row[j - 1] ? above[j] : row[j - 1]) + 1;
                row[j] = replaced < shifted ? replaced : shifted;
            }
        }
        return table[from.length][to.length];
    }
}

/** The contended lock: those who only look wait for one who holds it over something slow. */
class Inventory {
    final Map<String, Integer> stock = new HashMap<>(Map.of("kettle", 1));

    int count(String product) {
        synchronized (this) { // @lock-waiter
            return stock.getOrDefault(product, 0);
        }
    }

    synchronized String restock(String product) throws InterruptedException {
        stock.merge(product, 1, Integer::sum);
        printLabel(); // @lock-holder
        return "restocked";
    }

    static void printLabel() throws InterruptedException {
        Thread.sleep(80);
    }
}

/** The slow call: the bank takes its time. */
class Payments {
    final URL bank;

    Payments(int bankPort) throws IOException {
        bank = URI.create("http://127.0.0.1:" + bankPort + "/charge").toURL();
    }

    String charge() throws IOException {
        try (InputStream reply = bank.openStream()) { // @slow-call
            return new String(reply.readAllBytes());
        }
    }
}

/** The heavy allocation: each row copies all that came before it. */
class Reports {
    static String sales() {
        String report = "";
        for (int order = 1000; order < 1800; order++)
            report += "order " + order + ",stainless-steel-kettle,1,24.90,paid\n"; // @allocation
        return report;
    }
}

/** The spike: a job that is small on average, but takes a whole core while it runs. */
class Prices {
    static long checksum;

    /** It logs the times on perf's clock, which is that of System.nanoTime. */
    static void refresh() {
        long start = System.nanoTime();
        for (int product = 0; product < 3000; product++)
            checksum += forecast(product); // @spike
        long end = System.nanoTime();
        System.out.println(String.format(Locale.ROOT, "prices refreshed from %.3f to %.3f", start / 1e9, end / 1e9));
    }

    static long forecast(int product) {
        long price = product;
        for (int day = 1; day < 8000; day++)
            price = (price * 31 + day) % (day + 1_000_003);
        return price;
    }
}

/** The leak: a session is never closed. */
class Sessions {
    final Map<UUID, byte[]> baskets = new ConcurrentHashMap<>();

    String open(String customer) {
        baskets.put(UUID.randomUUID(), new byte[64 * 1024]); // @leak
        return "welcome " + customer;
    }
}
