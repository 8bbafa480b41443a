package tickets;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.*;

/** A service that sells tickets, with five planted problems. docs/example.md finds them. */
@SpringBootApplication
@RestController
public class Tickets {
    private final Shows shows = new Shows();
    private final Prices prices = new Prices();
    private final Bookings bookings = new Bookings();

    @GetMapping("/shows")
    List<String> search(@RequestParam String word) {
        return shows.search(word);
    }

    @GetMapping("/shows/{show}/seats")
    String seats(@PathVariable int show) {
        return shows.seatMap(show);
    }

    @GetMapping("/shows/{show}/price")
    int price(@PathVariable int show) {
        return prices.of(show);
    }

    @PostMapping("/shows/{show}/bookings")
    int book(@PathVariable int show) throws InterruptedException {
        return bookings.book(show);
    }

    @PutMapping("/sale")
    void startSale() {
        prices.setSale(true);
    }

    @DeleteMapping("/sale")
    void endSale() {
        prices.setSale(false);
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Tickets.class, arguments);
    }
}
