import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Reaches spin() in many ways, each on its own thread, and prints every stack that the JVM reports there. */
public class Traces {
    interface Shape { int area(int x) throws Throwable; }
    static class Square implements Shape { public int area(int x) { return spin(x); } }
    static class Circle implements Shape { public int area(int x) { return spin(x + 1); } }
    static class Line implements Shape { public int area(int x) { return spin(x + 2); } }

    static final Set<String> seen = ConcurrentHashMap.newKeySet();
    static final Shape[] shapes = {new Square(), new Circle(), new Line()};

    static int spin(int x) {
        StringBuilder trace = new StringBuilder(Thread.currentThread().getName());
        for (StackTraceElement frame : new Throwable().getStackTrace())
            trace.append(' ').append(frame.getClassName()).append('.').append(frame.getMethodName())
                .append(':').append(frame.getLineNumber());
        seen.add(trace.toString());
        return burn(x);
    }

    static int burn(int x) {
        for (int i = 0; i < 100000; i++) x = x * 31 + (x >>> 7) + i;
        return x & 0xffff;
    }

    static synchronized int locked(int x) {
        return spin(x);
    }

    static int recurse(int depth, int x) {
        return depth == 0 ? spin(x) : recurse(depth - 1, x) + 1;
    }

    static int thrower(int x) {
        throw new IllegalStateException(Integer.toString(spin(x)));
    }

    static int catcher(int x) {
        try {
            return thrower(x);
        } catch (IllegalStateException e) {
            return spin(x);
        }
    }

    static Thread start(String name, long end, Shape body) {
        Thread thread = new Thread(() -> {
            try {
                for (int x = 0; System.nanoTime() < end; x++) body.area(x);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }, name);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Throwable {
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        Method method = Traces.class.getDeclaredMethod("spin", int.class);
        MethodHandle handle = MethodHandles.lookup().findStatic(Traces.class, "spin", MethodType.methodType(int.class, int.class));
        for (Thread thread : Arrays.asList(
                start("lambda", end, x -> spin(x)),
                start("stream", end, x -> IntStream.range(0, 3).boxed().map(i -> spin(i + x)).reduce(0, Integer::sum)),
                start("reflection", end, x -> (Integer) method.invoke(null, x)),
                start("handle", end, x -> (int) handle.invokeExact(x)),
                start("interface", end, x -> shapes[x % 3].area(x)),
                start("synchronized", end, Traces::locked),
                start("recursion", end, x -> recurse(150, x)),
                start("exception", end, Traces::catcher)))
            thread.join();
        seen.forEach(System.out::println);
    }
}
