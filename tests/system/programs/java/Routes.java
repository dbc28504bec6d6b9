// java Routes platform|virtual SECONDS: four threads serve two labelled routes, of which one has three times the work.
// Virtual ones yield in the middle of it.
import java.util.concurrent.*;
import jitstack.Labels;

public class Routes {
    static volatile int sink;

    static void work() { for (int i = 0; i < 300000; i++) sink = sink * 31 + i; }
    static void step() { Thread.yield(); work(); }
    static void search() { step(); }
    static void checkout() { for (int i = 0; i < 3; i++) step(); }
    static void unlabelled() { step(); }

    static void serve(long end) {
        while (System.nanoTime() < end) {
            try (Labels tenant = Labels.of("tenant", "\u00e9\ud83d\uded2")) {
                try (Labels route = Labels.of("route", "/search")) { search(); }
                try (Labels route = Labels.of("route", "/checkout")) { checkout(); }
            }
            unlabelled();
        }
    }

    public static void main(String[] args) throws Exception {
        long end = System.nanoTime() + (long) (Double.parseDouble(args[1]) * 1e9);
        ExecutorService pool = args[0].equals("platform") ? Executors.newCachedThreadPool()
            : (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (int i = 0; i < 4; i++) pool.execute(() -> serve(end));
        System.out.println("ready");
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.HOURS);
    }
}
