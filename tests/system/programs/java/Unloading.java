import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;

/** Loads, runs and drops two classes in turn, each on a thread of its name, so that metadata and code are reused. */
public class Unloading {
    public static class Left implements Runnable {
        static volatile int sink;
        public void run() { for (int i = 0; i < 300; i++) sink = left(i); }
        static int left(int x) { for (int i = 0; i < 10000; i++) x = x * 31 + (x >>> 7); return x; }
    }

    public static class Right implements Runnable {
        static volatile int sink;
        public void run() { for (int i = 0; i < 300; i++) sink = right(i); }
        static int right(int x) { for (int i = 0; i < 10000; i++) x = x * 33 + (x >>> 5); return x; }
    }

    public static void main(String[] args) throws Exception {
        URL[] path = {new File(System.getProperty("java.class.path")).toURI().toURL()};
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        for (int round = 0; System.nanoTime() < end; round++) {
            String name = round % 2 == 0 ? "Left" : "Right";
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                Runnable task = (Runnable) loader.loadClass("Unloading$" + name).getConstructor().newInstance();
                Thread thread = new Thread(() -> { Thread.currentThread().setName(name); task.run(); }, name);
                thread.start();
                thread.join();
            }
            if (round % 3 == 0) System.gc();
        }
    }
}
