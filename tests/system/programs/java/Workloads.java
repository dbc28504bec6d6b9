import java.io.FileInputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** Work that a sampler easily misses, in `measured`, which prints its CPU time. It starts at a line of input. */
public class Workloads {
    static final ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    static final AtomicLong spent = new AtomicLong();
    static final byte[] bytes = new byte[1 << 13];
    static volatile long sink;

    static void spin(long nanos) {
        for (long end = clock.getCurrentThreadCpuTime() + nanos; clock.getCurrentThreadCpuTime() < end;)
            for (int i = 0; i < 2000; i++) sink++;
    }

    static void measured(long nanos, FileInputStream random) {
        long start = clock.getCurrentThreadCpuTime();
        try {
            if (random == null) spin(nanos);
            else while (clock.getCurrentThreadCpuTime() < start + nanos) random.read(bytes);
        } catch (java.io.IOException failure) {
            throw new IllegalStateException(failure);
        }
        spent.addAndGet(clock.getCurrentThreadCpuTime() - start);
    }

    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(200);
        FileInputStream random = new FileInputStream("/dev/urandom");
        for (int i = 0; i < 200 && arguments[0].equals("pool"); i++) pool.submit(() -> spin(100_000)).get();
        System.out.println("ready");
        System.in.read();
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
            if (arguments[0].equals("pool")) {
                pool.submit(() -> measured(1_000_000, null)).get();
            } else if (arguments[0].equals("requests")) {
                Thread thread = new Thread(() -> measured(1_000_000, null));
                thread.start();
                thread.join();
            } else {
                measured(1_000_000, random);
            }
            spin(300_000);
        }
        System.out.println(spent);
        System.in.read();
        System.exit(0);
    }
}
