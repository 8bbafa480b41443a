import shapes.Shapes;

/** Runs each of the shapes for long enough to be sampled. */
public class ShapesMain {
    public static void main(String[] arguments) throws Exception {
        byte[] reversed = new ClassEditor("Unsorted").reverseLineTables().bytes();
        Runnable[] works = {
            ()
                -> new Shapes(arguments, 20000),
            Shapes::_underscore,
            ()
                -> Shapes.arrays(null, new long[1]),
            Shapes::wide\uD835\uDCB3,
            ()
                -> Shapes.LAMBDA.applyAsLong(20000),
            Shapes::outer,
            Shapes::caller,
            ClassEditor.instantiate(reversed),
            (Runnable)Class.forName("bare.LinesOnly$Nested").getConstructor().newInstance(),
            (Runnable)Class.forName("bare.NoLines").getConstructor().newInstance(),
        };
        for (Runnable work : works)
            Spin.repeat(120, work);
    }
}
