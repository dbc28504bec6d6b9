/** Spins in one compiled loop, and once it has input, in another. It names each when that is hot. */
public class Later {
    static volatile int stage, sink;

    static int first(int x) {
        for (int i = 0; i < 500; i++) x = x * 31 + (x >>> 7) + i;
        return x;
    }

    static int second(int x) {
        for (int i = 0; i < 500; i++) x = x * 37 + (x >>> 5) + i;
        return x;
    }

    static void spin() {
        for (int i = 0; i < 100000; i++) sink = first(sink);
        System.out.println("first");
        while (stage == 0) sink = first(sink);
        for (int i = 0; i < 100000; i++) sink = second(sink);
        System.out.println("second");
        while (true) sink = second(sink);
    }

    public static void main(String[] arguments) throws Exception {
        new Thread(Later::spin).start();
        System.in.read();
        stage = 1;
    }
}
