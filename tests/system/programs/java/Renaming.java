// java Renaming SECONDS: a worker whose name says which of two methods it is in, and a thread that another one renames.
public class Renaming {
    static class Worker extends Thread {
        Worker() { super("a-long-name-of-the-pool-worker"); }

        @Override public void run() {
            // Enough for the JVM to compile the way to the native method.
            for (int i = 0; i < 20000; i++) setName("a-long-name-of-the-pool-warming");
            System.out.println("warm");
            while (System.nanoTime() < end) {
                setName("a-long-name-of-the-pool-search");
                search();
                setName("a-long-name-of-the-pool-checkout \ud83d\uded2");
                checkout();
            }
        }
    }

    static long end;

    static void spin(long until) { while (System.nanoTime() < until) continue; }
    static void search() { spin(System.nanoTime() + 7_000_000); }
    static void checkout() { spin(System.nanoTime() + 7_000_000); }
    static void report() { spin(end); }

    public static void main(String[] args) throws Exception {
        end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        new Worker().start();
        Thread other = new Thread(() -> {
            while (Thread.currentThread().getName().startsWith("Thread-")) Thread.yield();
            report();
        });
        other.start();
        other.setName("a-long-name-given-by-another-thread");
    }
}
