import java.nio.file.*;

/** Loads a copy of a library, deletes that, and runs it. Usage: Unpack LIBRARY now|replace|exit MILLISECONDS */
public class Unpack {
    static native long crunch(long value);

    public static void main(String[] arguments) throws Exception {
        Path copy = Files.copy(Paths.get(arguments[0]), Paths.get("unpacked.so")).toAbsolutePath();
        System.load(copy.toString());
        if (!arguments[1].equals("exit"))
            Files.delete(copy);
        if (arguments[1].equals("replace"))
            Files.copy(Paths.get(arguments[0]).resolveSibling("libslow.so"), copy);
        copy.toFile().deleteOnExit();
        System.out.println("loaded");
        Spin.repeat(Integer.parseInt(arguments[2]), () -> Spin.sink = crunch(Spin.sink));
    }
}
