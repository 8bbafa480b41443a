import java.lang.invoke.*;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.*;
import java.util.function.IntUnaryOperator;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/**
 * Spends its time in code with an unusual frame, or none. Each kind is reached from a method of its own, so its true
 * callers are known. Usage: Leaves MILLISECONDS METHOD...
 */
public class Leaves {
    static final byte[] BYTES = new byte[4096], OUTPUT = new byte[8192];
    static final Object[] OBJECTS = new Object[512];
    static final String[] STRINGS = new String[512];
    static final BigInteger LARGE = BigInteger.ONE.shiftLeft(2000).subtract(BigInteger.valueOf(12345));
    static final IntUnaryOperator[] STEPS = {x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4};
    static final Number[] NUMBERS = {1, 2L, 3f, 4d};
    static final Map<String, MessageDigest> DIGESTS = new HashMap<>();
    static final Map<String, Cipher> CIPHERS = new HashMap<>();
    static final RuntimeException FAILURE = new RuntimeException();
    static MethodHandle handle;
    static int[] none;
    static volatile int sink;
    static volatile double real = 1.5;
    static volatile Object kept;

    static void digest(String name) throws Exception {
        if (!DIGESTS.containsKey(name))
            DIGESTS.put(name, MessageDigest.getInstance(name));
        DIGESTS.get(name).update(BYTES);
    }

    static void encrypt(String mode) throws Exception {
        if (!CIPHERS.containsKey(mode)) {
            CIPHERS.put(mode, Cipher.getInstance("AES/" + mode + "/NoPadding"));
            CIPHERS.get(mode).init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"));
        }
        CIPHERS.get(mode).update(BYTES, 0, 1024, OUTPUT);
    }

    static void hashes() throws Exception {
        digest("MD5");
        digest("SHA-1");
        digest("SHA-256");
        digest("SHA-512");
    }

    static void ciphers() throws Exception {
        encrypt("ECB");
        encrypt("CBC");
        encrypt("CTR");
    }

    static void bigIntegers() {
        kept = LARGE.multiply(LARGE.shiftRight(3)).add(LARGE.pow(2));
    }

    static void checksums() {
        new CRC32().update(BYTES);
        new Adler32().update(BYTES);
    }

    static void base64() {
        kept = Base64.getDecoder().decode(Base64.getEncoder().encode(BYTES));
    }

    static void copies() {
        System.arraycopy(BYTES, 0, OUTPUT, sink & 7, BYTES.length);
        System.arraycopy(OUTPUT, 0, OUTPUT, 1 + (sink & 7), BYTES.length);
        System.arraycopy(OBJECTS, 0, STRINGS, 0, OBJECTS.length);
    }

    static void math() {
        for (int i = 0; i < 20; i++)
            sink = (int)(Math.pow(real, i + 0.3) + Math.exp(real) + Math.log(real) + Math.sin(real) + Math.tan(real));
    }

    static void dispatch() {
        for (int i = 0; i < 200; i++)
            sink = STEPS[i & 3].applyAsInt(i) + NUMBERS[i & 3].intValue();
    }

    static int handled(int x) {
        return x + 1;
    }

    static void handles() throws Throwable {
        for (int i = 0; i < 100; i++)
            sink = (int)handle.invokeExact(i);
    }

    /** The tests keep this one from being compiled, and the next from being inlined. */
    static int interpreted(int x) {
        int a = x, b = a, c = b, d = c;
        return compiled(d);
    }

    static int compiled(int x) {
        return x + 1;
    }

    static void adapters() {
        for (int i = 0; i < 100; i++)
            sink = interpreted(i);
    }

    static void thrower() {
        throw FAILURE;
    }

    static void passer() {
        thrower();
    }

    static void exceptions() {
        try {
            passer();
        } catch (RuntimeException e) {
            kept = e;
        }
    }

    /** The interpreter leaves the check for null to the processor, and catches the signal. */
    static void signals() {
        try {
            sink = none.length;
        } catch (NullPointerException e) {
            kept = e;
        }
    }

    /** With -XX:-OmitStackTraceInFastThrow, C2's code is deoptimized each time. */
    static void traps() {
        try {
            sink = BYTES[BYTES.length + (sink & 1)];
        } catch (ArrayIndexOutOfBoundsException e) {
            kept = e;
        }
    }

    static void allocations() {
        kept = new int[2][3 + (sink & 1)];
        OBJECTS[sink & 1] = kept instanceof Comparable ? "" : null;
    }

    static void clock() {
        sink = (int)System.nanoTime();
    }

    static void run(String name) throws Throwable {
        switch (name) {
        case "hashes":
            hashes();
            break;
        case "ciphers":
            ciphers();
            break;
        case "bigIntegers":
            bigIntegers();
            break;
        case "checksums":
            checksums();
            break;
        case "base64":
            base64();
            break;
        case "copies":
            copies();
            break;
        case "math":
            math();
            break;
        case "dispatch":
            dispatch();
            break;
        case "handles":
            handles();
            break;
        case "adapters":
            adapters();
            break;
        case "exceptions":
            exceptions();
            break;
        case "signals":
            signals();
            break;
        case "traps":
            traps();
            break;
        case "allocations":
            allocations();
            break;
        case "clock":
            clock();
            break;
        default:
            throw new IllegalArgumentException(name);
        }
    }

    /** The first rounds are for the compilers, and are counted so that a slow machine has as many. */
    static void repeat(String name, int milliseconds) throws Throwable {
        for (int i = 0; i < 1500; i++)
            run(name);
        for (long end = Spin.cpuTime() + milliseconds * 1_000_000L; Spin.cpuTime() < end;)
            for (int i = 0; i < 1000; i++)
                run(name);
    }

    public static void main(String[] arguments) throws Throwable {
        handle =
            MethodHandles.lookup().findStatic(Leaves.class, "handled", MethodType.methodType(int.class, int.class));
        for (int i = 1; i < arguments.length; i++)
            repeat(arguments[i], Integer.parseInt(arguments[0]));
    }
}
