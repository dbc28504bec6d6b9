import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.function.IntUnaryOperator;

/** Loads, runs and drops numbered methods until it gets a line, and then runs a method that it compiled at its start. */
public class Turnover {
    public static class Template implements IntUnaryOperator {
        public int applyAsInt(int count) { return made_000000000(count); }
        static int made_000000000(int count) { int h = 1; while (count-- > 0) h = (h * 31 + count) % 1000003; return h; }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static volatile int sink;

    static int veteran(int count) { int h = 1; while (count-- > 0) h = (h * 33 + count) % 1000003; return h; }

    public static void main(String[] args) throws Exception {
        byte[] bytes = new byte[4096];
        InputStream file = Turnover.class.getResourceAsStream("Turnover$Template.class");
        String template = new String(bytes, 0, file.read(bytes), StandardCharsets.ISO_8859_1);
        for (int i = 0; i < 20000; i++) sink = veteran(1000);
        for (int number = 0; System.in.available() == 0; number++) {
            byte[] made = template.replace("000000000", String.format("%09d", number)).getBytes(StandardCharsets.ISO_8859_1);
            IntUnaryOperator work = (IntUnaryOperator) new Loader().define(made).getConstructor().newInstance();
            Thread thread = new Thread(() -> { for (int i = 0; i < 300; i++) sink = work.applyAsInt(500); }, "worker " + number);
            thread.start();
            thread.join();
            if (number % 200 == 0) {
                new ProcessBuilder("true").start().waitFor();
                System.gc();
            }
            Thread.sleep(5);
        }
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + 300_000_000;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) sink = veteran(100000);
    }
}
