package graph;

import java.lang.reflect.Method;
import java.nio.file.*;
import java.util.function.IntUnaryOperator;

/**
 * A program whose call graph is known: each "// calls:" comment lists all the methods of this class that the method
 * calls, directly or through the JDK. It has recursion, a loop for OSR, exceptions, a lambda, reflection and JNI.
 */
public class Graph {
    static long sink;
    static Method reflected;

    static native int throughNative(int rounds); // calls: fromNative

    static int leaf(int x) { // calls:
        for (int i = 1; i < 12; i++)
            x += x / i + 1;
        return x;
    }

    static int even(int depth) { // calls: odd leaf
        return depth == 0 ? leaf(1) : odd(depth - 1) + 1;
    }

    static int odd(int depth) { // calls: even
        return depth == 0 ? 0 : even(depth - 1) * 3;
    }

    static int fibonacci(int n) { // calls: fibonacci
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void longLoop() { // calls: leaf
        for (int i = 0; i < 1000000; i++)
            sink += leaf(i);
    }

    static void thrower(int depth) { // calls: thrower
        if (depth == 0)
            throw new IllegalStateException();
        thrower(depth - 1);
    }

    static void catcher() { // calls: thrower recover
        try {
            thrower(3);
        } catch (IllegalStateException e) {
            recover();
        }
    }

    static void recover() { // calls: leaf
        sink += leaf(2);
    }

    static int inLambda(int x) { // calls: leaf
        return leaf(x) + 1;
    }

    static void viaLambda(IntUnaryOperator operator) { // calls: inLambda
        for (int i = 0; i < 50; i++)
            sink += operator.applyAsInt(i);
    }

    public static void byReflection() { // calls: fibonacci
        sink += fibonacci(10);
    }

    static void reflect() throws Exception { // calls: byReflection
        reflected.invoke(null);
    }

    static int fromNative(int x) { // calls: even
        return even(x % 8);
    }

    static void allocate() { // calls:
        sink += new long[(int)(sink & 255) + 200].clone().length;
    }

    static void round() throws Exception { // calls: even fibonacci catcher viaLambda reflect throughNative allocate
        sink += even(20) + fibonacci(12) + throughNative(5);
        catcher();
        viaLambda(Graph::inLambda);
        reflect();
        allocate();
    }

    static long cpuTime() throws Exception { // calls:
        return Long.parseLong(Files.readAllLines(Paths.get("/proc/thread-self/schedstat")).get(0).split(" ")[0]);
    }

    public static void main(String[] arguments) throws Exception { // calls: longLoop round cpuTime
        System.load(arguments[0]);
        reflected = Graph.class.getMethod("byReflection");
        longLoop();
        long end = cpuTime() + Long.parseLong(arguments[1]) * 1000000;
        for (long i = 1; i % 1000 != 0 || cpuTime() < end; i++)
            round();
    }
}
