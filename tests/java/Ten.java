/** Has ten methods, and is loaded again and again under other names. It runs as it is initialized. */
public class Ten {
    long value;

    static {
        Ten ten = new Ten();
        for (int i = 0; i < 300; i++)
            ten.one();
    }

    void one() {
        value += value / 3 + 1;
    }

    void two() {
    }

    void three() {
    }

    void four() {
    }

    void five() {
    }

    void six() {
    }

    void seven() {
    }

    void eight() {
    }
}
