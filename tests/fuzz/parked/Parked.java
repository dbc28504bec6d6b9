import java.util.function.IntUnaryOperator;

/** Waits for input below interpreted, compiled, inlined and native frames. */
public class Parked {
    static volatile int parkAt = -1;

    static int leaf(int x) {
        if (x != parkAt && x % 1000 != 999) return x + 1;
        try {
            if (x == parkAt) System.out.println("parked");
            return x == parkAt ? System.in.read() : System.in.available();
        } catch (java.io.IOException failure) {
            return 0;
        }
    }

    static int middle(long[] unused, String text, int x) {
        return leaf(x) + text.length();
    }

    static int descend(int depth, int x) {
        IntUnaryOperator next = y -> depth == 0 ? middle(null, "\u00e9", y) : descend(depth - 1, y);
        return next.applyAsInt(x) + 1;
    }

    public static int enter(int x) {
        return descend(3, x);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 8000; i++) enter(i);
        parkAt = 7;
        Parked.class.getMethod("enter", int.class).invoke(null, 7);
    }
}
