// java Garbage mixed|leak|tidy SECONDS. A comment "@tag" marks a line for the tests.
//   mixed: allocates objects of very different sizes in turn, and prints each line's bytes.
//   leak:  makes garbage, of which some lives for a while, and keeps 1% of the bytes. It prints how many those are.
//   tidy:  the same, but keeps nothing.
public class Garbage {
    static class Order { final byte[] body; final Order earlier; Order(byte[] body, Order earlier) { this.body = body; this.earlier = earlier; } }

    static final int HEADER = 16;
    static final Object[] recent = new Object[2000];
    static volatile Object latest;
    static Order history;

    static void mix() {
        for (int i = 0; i < 50; i++) {
            for (int j = 0; j < 500; j++) latest = new int[4]; // @small
            latest = new byte[20_000 - HEADER]; // @medium
        }
        latest = new long[(600_000 - HEADER) / 8]; // @large
    }

    static void serve(long round, boolean leaks) {
        for (int i = 0; i < 98; i++) latest = new byte[200 - HEADER]; // @garbage
        recent[(int) (round % recent.length)] = new byte[200 - HEADER]; // @recent
        latest = new Order(new byte[176 - HEADER], leaks ? history : null); // @leak
        if (leaks) history = (Order) latest;
    }

    public static void main(String[] args) throws Exception {
        boolean isMixed = args[0].equals("mixed"), leaks = args[0].equals("leak");
        long rounds = 0, end = System.nanoTime() + (long) (Double.parseDouble(args[1]) * 1e9);
        System.out.println("ready");
        // So that the leak fits in the heap on any machine, and there are collections on any.
        for (; System.nanoTime() < end || rounds < (isMixed ? 1000 : 50_000); rounds++) {
            if (isMixed) mix(); else serve(rounds, leaks);
            if (!isMixed && rounds % 50 == 0) Thread.sleep(1);
        }
        System.out.println(isMixed ? "small " + rounds * 800_000 + " medium " + rounds * 1_000_000 + " large " + rounds * 600_000
                                   : "leak " + rounds * 200);
    }
}
