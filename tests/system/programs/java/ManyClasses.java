import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.LongConsumer;

/** Defines many classes in one loader, says so, and then spins in the last for some seconds. */
public class ManyClasses extends ClassLoader {
    public static class K00000 implements LongConsumer {
        public void accept(long end) {
            while (System.nanoTime() < end) for (int i = 0; i < 10000; i++) end += i >> 20;
        }
    }

    public static void main(String[] arguments) throws Exception {
        String model = new String(Files.readAllBytes(Paths.get("ManyClasses$K00000.class")), "ISO-8859-1");
        ManyClasses loader = new ManyClasses();
        LongConsumer last = null;
        for (int i = 1; i <= Integer.parseInt(arguments[0]); i++) {
            byte[] bytes = model.replace("K00000", "K" + Integer.toString(100000 + i).substring(1)).getBytes("ISO-8859-1");
            last = (LongConsumer) loader.defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
        System.out.println("loaded");
        last.accept(System.nanoTime() + Long.parseLong(arguments[1]) * 1_000_000_000);
    }
}
