/** A virtual thread that yields deep in its stack, and then works. */
public class Virtual {
    static volatile int sink;

    static void work() {
        for (int i = 0; i < 200000; i++) sink = sink * 31 + i;
    }

    static void descend(int depth, long end) {
        if (depth > 0) descend(depth - 1, end);
        while (System.nanoTime() < end) {
            Thread.yield();
            work();
        }
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        Thread thread = Thread.ofVirtual().name("a virtual thread with a long name").start(() -> descend(200, end));
        System.out.println("ready");
        thread.join();
    }
}
