// Virtual threads that are parked deep in their stacks, two of them deadlocked, and one that runs after a yield. Prints the trace
// of one as "NAME LINE,...", moves the objects, prints an empty line, and sleeps.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import java.util.stream.*;

public class Parking {
    static volatile boolean spins;

    static long descend(int depth, long a, long b, long c, long d, long e, long f, Runnable bottom) {
        if (depth == 0) bottom.run();
        else if (depth % 3 == 0) return descend(depth - 1, b, c, d, e, f, a, bottom) + 1;
        else return descend(depth - 1, a, b, c, d, e, f + 1, bottom) + 2;
        return a;
    }

    static void deep(Runnable bottom) { descend(200, 1, 2, 3, 4, 5, 6, bottom); }
    static void spin() { Thread.yield(); for (spins = true; spins;) Thread.onSpinWait(); }
    static void pause() { while (true) LockSupport.park(); }

    static void cross(Lock first, Lock second, Phaser both) {
        first.lock();
        both.arriveAndAwaitAdvance();
        second.lock();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300; i++) deep(() -> {});
        Thread sleeper = Thread.ofVirtual().name("sleeper").start(() -> deep(Parking::pause));
        ReentrantLock left = new ReentrantLock(), right = new ReentrantLock();
        Phaser both = new Phaser(2);
        ExecutorService pool = Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("pooled-", 1).factory());
        pool.execute(() -> cross(left, right, both));
        pool.execute(() -> cross(right, left, both));
        while (sleeper.getState() != Thread.State.WAITING || !left.hasQueuedThreads() || !right.hasQueuedThreads()) Thread.sleep(5);
        Thread.sleep(100);
        Thread.ofVirtual().name("spinner").start(() -> deep(Parking::spin));
        while (!spins) Thread.sleep(5);
        System.out.println(Arrays.stream(sleeper.getStackTrace()).map(frame -> frame.getMethodName() + " " + frame.getLineNumber())
                                 .collect(Collectors.joining(",")));
        System.gc();
        System.out.println();
        Thread.sleep(Long.MAX_VALUE);
        pool.close();
    }
}
