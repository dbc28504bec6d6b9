import java.util.concurrent.Semaphore;

/** Warms up, prints its own stack trace, and then crashes (1) or hangs (2) in C. It has some idle threads. */
public class Trouble {
    static native void act(int how, String trace);

    static String trace() {
        StringBuilder text = new StringBuilder();
        for (StackTraceElement frame : new Throwable().getStackTrace())
            text.append(frame.getMethodName()).append(' ').append(frame.getLineNumber()).append(',');
        return text.toString();
    }

    static void save(int how) {
        act(how, trace());
    }

    static void check(int how) {
        save(how);
    }

    static int order(int how, int count) {
        check(how);
        return count + 1;
    }

    static void serve(int how, int depth) {
        if (depth > 0)
            serve(how, depth - 1);
        else
            order(how, depth);
    }

    static void idle(Semaphore started) {
        started.release();
        new Semaphore(0).acquireUninterruptibly();
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        Semaphore started = new Semaphore(0);
        for (int i = 0; i < 3; i++) {
            Thread thread = new Thread(() -> idle(started), "idler");
            thread.setDaemon(true);
            thread.start();
        }
        started.acquireUninterruptibly(3);
        for (int i = 0; i < 12_000; i++)
            order(0, i);
        serve(Integer.parseInt(arguments[1]), 2);
        order(0, 0);
    }
}
