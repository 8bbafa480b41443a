import java.util.HashMap;
import java.util.Map;
import java.util.Random;

/** A few seconds of work to profile: primes, word counts and a matrix product. */
public class Demo {
    static boolean isPrime(int number) {
        for (int divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0)
                return false;
        }
        return number > 1;
    }

    static int countPrimes(int limit) {
        int count = 0;
        for (int number = 0; number < limit; number++)
            count += isPrime(number) ? 1 : 0;
        return count;
    }

    static int countWords(Random random, int words) {
        Map<String, Integer> counts = new HashMap<>();
        for (int i = 0; i < words; i++)
            counts.merge(Integer.toString(random.nextInt(5000), 36), 1, Integer::sum);
        return counts.size();
    }

    static double multiply(double[][] left, double[][] right) {
        double sum = 0;
        for (double[] row : left) {
            for (int column = 0; column < right.length; column++) {
                for (int i = 0; i < row.length; i++)
                    sum += row[i] * right[i][column];
            }
        }
        return sum;
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        double[][] matrix = new double[160][];
        for (int i = 0; i < matrix.length; i++)
            matrix[i] = random.doubles(matrix.length).toArray();
        double checksum = 0;
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end;)
            checksum += countPrimes(100_000) + countWords(random, 50_000) + multiply(matrix, matrix);
        System.out.println(checksum > 0 ? "Demo finished." : "Demo did no work.");
    }
}
