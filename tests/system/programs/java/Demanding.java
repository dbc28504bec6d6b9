import java.io.IOException;
import java.nio.channels.Selector;
import java.util.concurrent.Semaphore;
import sun.misc.Signal;

/**
 * Usage: Demanding [LIBRARY]. Handles signals, starts children and blocks, always after some work, and prints what
 * happened. With a library, it loads that and then only works. It is also a Java agent.
 */
public class Demanding {
    public static void premain(String options) {
        work(20);
        System.out.println("premain");
    }

    static void work(long milliseconds) {
        for (long end = System.nanoTime() + milliseconds * 1000000; System.nanoTime() < end;) continue;
    }

    static void handleSignals() throws InterruptedException {
        for (String name : "TRAP URG WINCH IO PROF ALRM".split(" ")) {
            Semaphore handled = new Semaphore(0);
            Signal.handle(new Signal(name), signal -> handled.release());
            work(15);
            Signal.raise(new Signal(name));
            handled.acquire();
            System.out.println(name + " " + handled.availablePermits());
        }
    }

    static void start(String... command) throws InterruptedException {
        try {
            System.out.println(new ProcessBuilder(command).inheritIO().start().waitFor());
        } catch (IOException failure) {
            System.err.println(failure.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.load(args[0]);
            work(200);
            System.exit(3);
        }
        handleSignals();
        start("sh", "-c", "ls /proc/$$/fd; exec grep ^Sig[BI] /proc/self/status");
        start("no-such-program");
        try (Selector selector = Selector.open()) {
            for (int i = 0; i < 20; i++) {
                work(2);
                Thread.sleep(1);
                System.out.print(selector.select(1));
            }
        }
        System.out.println(Thread.activeCount());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.exit(3);
    }
}
