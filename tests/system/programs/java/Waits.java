import java.util.concurrent.*;

/** java Waits SECONDS [IDLE-THREADS]: threads that each wait in one way, and are named for it. */
public class Waits {
    interface Body { void run() throws Exception; }

    static final Object monitor = new Object();
    static volatile Object kept;

    static void start(String name, Body body) {
        Thread thread = new Thread(() -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void enter() {
        synchronized (monitor) { // @monitor
            kept = monitor;
        }
    }

    static Object borrow(BlockingQueue<Object> pool) throws Exception {
        return pool.take(); // @pool
    }

    static void startOneOfEach() throws Exception {
        java.nio.channels.Pipe pipe = java.nio.channels.Pipe.open();
        start("at-monitor", Waits::enter);
        start("at-pool", () -> borrow(new LinkedBlockingQueue<>()));
        start("at-pipe", () -> pipe.source().read(java.nio.ByteBuffer.allocate(1))); // @pipe
        start("own-worker", () -> new LinkedBlockingQueue<>().take());
        start("allocating", () -> {
            Object[] live = new Object[300_000];
            for (int i = 0; ; i = (i + 1) % live.length) kept = live[i] = new int[8]; // @allocation
        });
        Executors.newSingleThreadExecutor(task -> new Thread(task, "pool-worker")).execute(() -> { });
    }

    public static void main(String[] args) throws Exception {
        synchronized (monitor) {
            if (args.length == 1) startOneOfEach();
            for (int i = 0; args.length > 1 && i < Integer.parseInt(args[1]); i++) start("idle", () -> Thread.sleep(1 << 30));
            System.out.println("ready");
            Thread.sleep((long) (Double.parseDouble(args[0]) * 1000)); // @sleep
            Runtime.getRuntime().halt(0);
        }
    }
}
