import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;

/** Once its input has ended, prints the median CPU time of a virtual thread's yield, in nanoseconds. */
public class Yields {
    public static void main(String[] arguments) throws Exception {
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        System.out.println("ready");
        System.in.read();
        long[] rounds = new long[9];
        Thread[] threads = new Thread[1000];
        for (int round = 0; round < rounds.length; round++) {
            long before = system.getProcessCpuTime();
            Arrays.setAll(threads, unused -> Thread.startVirtualThread(() -> {
                for (int i = 0; i < 1000; i++) Thread.yield();
            }));
            for (Thread thread : threads) thread.join();
            rounds[round] = (system.getProcessCpuTime() - before) / 1_000_000;
        }
        Arrays.sort(rounds);
        System.out.println(rounds[rounds.length / 2]);
    }
}
