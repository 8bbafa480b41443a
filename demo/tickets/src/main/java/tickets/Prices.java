package tickets;

class Prices {
    private static final int COUPONS = 19;

    private volatile boolean isSale;

    void setSale(boolean isSale) {
        this.isSale = isSale;
    }

    /** In cents. */
    int of(int show) {
        int price = 4000 + show;
        return isSale ? price - bestDiscount(price / 2) : price;
    }

    /** Planted: it tries every set of coupons, but only during a sale. */
    private int bestDiscount(int limit) {
        int best = 0;
        for (int set = 0; set < 1 << COUPONS; set++) {
            int discount = 0;
            for (int coupon = 0; coupon < COUPONS; coupon++)
                discount += (set >> coupon & 1) * (90 + 17 * coupon);
            if (discount <= limit)
                best = Math.max(best, discount);
        }
        return best;
    }
}
