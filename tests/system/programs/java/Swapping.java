import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.ProtectionDomain;

/**
 * A Java agent and its program. It replaces the class Swapped by those in 1.bytes, 2.bytes and so on, by redefining and
 * retransforming in turn, and runs each in a thread named for its number. The thread of the first version never ends.
 */
public class Swapping {
    static Instrumentation instrumentation;
    static volatile byte[] next;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
        given.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                return "Swapped".equals(name) ? next : null;
            }
        }, true);
    }

    static Thread start(int version, long milliseconds) {
        long end = System.nanoTime() + milliseconds * 1_000_000;
        Thread thread = new Thread(() -> Swapped.run(end), "version-" + version);
        thread.start();
        return thread;
    }

    public static void main(String[] arguments) throws Exception {
        Swapped.run(0);
        start(0, 600_000);
        Thread.sleep(200);
        for (int version = 1; version <= Integer.parseInt(arguments[0]); version++) {
            next = Files.readAllBytes(Paths.get(version + ".bytes"));
            if (version % 2 == 0) instrumentation.retransformClasses(Swapped.class);
            else instrumentation.redefineClasses(new ClassDefinition(Swapped.class, next));
            start(version, Long.parseLong(arguments[1])).join();
            System.gc();  // frees old versions, whose addresses the next ones get
        }
        System.out.println("swapped");
    }
}
