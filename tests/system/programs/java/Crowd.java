/** Two hundred threads that each work a little, once told to. */
public class Crowd {
    static volatile long sink;

    static void work() {
        java.lang.management.ThreadMXBean clock = java.lang.management.ManagementFactory.getThreadMXBean();
        while (clock.getCurrentThreadCpuTime() < 25_000_000)
            for (int i = 0; i < 20_000; i++) sink += i;
    }

    public static void main(String[] arguments) throws Exception {
        java.util.concurrent.Semaphore go = new java.util.concurrent.Semaphore(0);
        for (int i = 0; i < 200; i++)
            new Thread(() -> {
                go.acquireUninterruptibly();
                work();
            }, "crowd-" + i).start();
        System.out.println("ready");
        System.in.read();
        go.release(200);
    }
}
