import java.util.function.IntUnaryOperator;

/** One hot line, reached through a lambda and a method whose name is not ASCII. */
public class Hot {
    static int loop(int x) {
        for (int i = 0; i < 200000; i++) x = x * 31 + (x >>> 7) + i;
        return x;
    }

    static int größe𝒜(int x) {
        return loop(x) + 1;
    }

    public static void main(String[] args) {
        IntUnaryOperator step = x -> größe𝒜(x);
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        int x = 1;
        while (System.nanoTime() < end) x = step.applyAsInt(x);
        System.out.println("done");
    }
}
