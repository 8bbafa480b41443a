package tickets;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

class Shows {
    private static final int SEATS = 2000;

    private final List<String> titles =
        IntStream.range(0, 5000).mapToObj(i -> "Concert " + i + " in the park").toList();

    /** Planted: the pattern is compiled again for each title. */
    List<String> search(String word) {
        String pattern = "(?i).*\\b\\Q" + word + "\\E\\b.*";
        List<String> found = new ArrayList<>();
        for (String title : titles) {
            if (title.matches(pattern))
                found.add(title);
        }
        return found;
    }

    /** Planted: each seat copies the whole map. */
    String seatMap(int show) {
        String map = "";
        for (int seat = 0; seat < SEATS; seat++)
            map += seat + ((seat + show) % 7 == 0 ? ":sold " : ":free ");
        return map;
    }
}
