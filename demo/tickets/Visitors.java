import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.concurrent.ThreadLocalRandom;

/** The load for the ticket service, until Ctrl-C or the first failed request. Usage: java Visitors.java URL */
public class Visitors {
    static final int VISITORS = 4;

    static void request(String method, String url) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)URI.create(url).toURL().openConnection();
        connection.setRequestMethod(method);
        try (InputStream answer = connection.getInputStream()) {
            answer.readAllBytes();
        }
    }

    static void visit(String shows) {
        try {
            while (true) {
                int show = ThreadLocalRandom.current().nextInt(5000);
                request("GET", shows + "?word=" + show);
                request("GET", shows + "/" + show + "/seats");
                request("GET", shows + "/" + show + "/price");
                request("POST", shows + "/" + show + "/bookings");
            }
        } catch (IOException e) {
            System.err.println("Visitors: " + e);
            System.exit(1);
        }
    }

    public static void main(String[] arguments) {
        if (arguments.length != 1) {
            System.err.println("usage: java Visitors.java URL, such as http://127.0.0.1:8080");
            System.exit(2);
        }
        for (int i = 0; i < VISITORS; i++)
            new Thread(() -> visit(arguments[0] + "/shows")).start();
    }
}
