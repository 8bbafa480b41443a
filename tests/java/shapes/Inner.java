package shapes;

/** Inlined into Shapes.outer, from another file. */
class Inner {
    static long divide(long value, int by) {
        return (value / by + 7777777777L) / by * 31 + 5; // @inlined
    }
}
