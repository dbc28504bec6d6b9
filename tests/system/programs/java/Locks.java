// Threads that wait in each way, with two deadlocks. Prints what the JVM's own ThreadMXBean says of them, a line each: the
// name, the state, the lock's class, its holder, and whether the thread is deadlocked. Then it moves the objects, and sleeps.
import java.io.PrintStream;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

public class Locks {
    static class Account {}
    interface Body { void run() throws Exception; }

    static final List<Thread> threads = new ArrayList<>();
    static volatile Object garbage;

    static Thread start(String name, Body body) {
        Thread thread = new Thread(() -> { try { body.run(); } catch (Exception e) { throw new IllegalStateException(e); } }, name);
        threads.add(thread);
        thread.start();
        return thread;
    }

    static void await(Thread thread, Thread.State state) throws Exception {
        while (thread.getState() != state) Thread.sleep(5);
    }

    static void meet(CountDownLatch all) {
        all.countDown();
        while (all.getCount() > 0) Thread.yield();
    }

    public static void main(String[] args) throws Exception {
        Object from = new Account(), to = new Account(), table = new int[1], bell = new Object(), gate = new Object();
        Lock pool = new ReentrantLock(), cache = new ReentrantReadWriteLock().writeLock();
        CountDownLatch all = new CountDownLatch(5);
        Thread[] blocked = {
            start("transfer-between-accounts-1", () -> { synchronized (from) { meet(all); synchronized (to) { garbage = null; } } }),
            start("transfer-between-accounts-2", () -> { synchronized (to) { meet(all); synchronized (from) { garbage = null; } } }),
            start("holds the cache, wants the table", () -> { cache.lock(); meet(all); synchronized (table) { garbage = null; } })};
        Thread[] parked = {
            start("holds the table, wants the pool", () -> { synchronized (table) { meet(all); pool.lock(); } }),
            start("holds the pool, wants the cache", () -> { pool.lock(); meet(all); cache.lock(); }),
            start("idle \u00e9", () -> new LinkedBlockingQueue<Object>().take()),
            start("listener \u03bb \ud83d\udd14", () -> { synchronized (bell) { while (true) bell.wait(); } }),
            start("notified", () -> { synchronized (gate) { gate.wait(); } })};
        for (Thread thread : blocked) await(thread, Thread.State.BLOCKED);
        for (Thread thread : parked) await(thread, Thread.State.WAITING);
        await(start("bystander", () -> { synchronized (from) { garbage = null; } }), Thread.State.BLOCKED);
        await(start("notifier", () -> { synchronized (gate) { gate.notify(); Thread.sleep(Long.MAX_VALUE); } }),
              Thread.State.TIMED_WAITING);

        ThreadMXBean bean = ManagementFactory.getThreadMXBean();
        long[] deadlocked = bean.findDeadlockedThreads();
        PrintStream out = new PrintStream(System.out, true, "UTF-8");
        for (Thread thread : threads) {
            ThreadInfo info = bean.getThreadInfo(thread.getId());
            out.println(String.join("\t", thread.getName(), info.getThreadState().name(),
                                    info.getLockInfo() == null ? "" : info.getLockInfo().getClassName(),
                                    Objects.toString(info.getLockOwnerName(), ""),
                                    "" + Arrays.stream(deadlocked).anyMatch(id -> id == thread.getId())));
        }
        for (int i = 0; i < 1000; i++) garbage = new byte[10000];
        System.gc();
        out.println();
        Thread.sleep(Long.MAX_VALUE);
    }
}
