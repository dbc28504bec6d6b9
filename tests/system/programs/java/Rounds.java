import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntUnaryOperator;

/** For each line of input, loads, compiles and drops that many copies of a class, and prints a checksum. */
public class Rounds {
    /** HotSpot picks its first allocation after half a megabyte on average, so a round must allocate several. */
    static byte[] garbage;

    public static class Work implements IntUnaryOperator {
        static int a(int x) { return x * 31 + (x >>> 7); }
        static int b(int x) { return a(x) + a(x + 1); }
        static int c(int x) { return b(x) ^ a(x); }
        static int d(int x) { return c(x) - b(x); }
        public int applyAsInt(int x) { return d(x) & 0xffff; }
    }

    public static void main(String[] args) throws Exception {
        URL[] path = {new File(System.getProperty("java.class.path")).toURI().toURL()};
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; System.gc()) {
            int sum = 0;
            for (int left = Integer.parseInt(line); left > 0; left--) {
                try (URLClassLoader loader = new URLClassLoader(path, null)) {
                    IntUnaryOperator work = (IntUnaryOperator) loader.loadClass("Rounds$Work").getConstructor().newInstance();
                    for (int i = 0; i < 400; i++) sum = work.applyAsInt(sum + i);
                    for (int i = 0; i < 256; i++) garbage = new byte[4096];
                }
            }
            System.out.println(sum);
        }
    }
}
