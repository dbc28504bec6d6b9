// A thread that blocks on a monitor, in a method that has had time to be compiled. Then it prints a line, and sleeps.
public class Blocked {
    static volatile int count;

    static void enter(Object monitor) {
        count++;
        synchronized (monitor) { // @monitor
            count++;
        }
    }

    public static void main(String[] args) throws Exception {
        Object monitor = new Object();
        for (int i = 0; i < 30000; i++) enter(monitor);
        synchronized (monitor) {
            Thread thread = new Thread(() -> enter(monitor), "blocked");
            thread.start();
            while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(5);
            System.out.println("blocked");
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
