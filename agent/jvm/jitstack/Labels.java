package jitstack;

/**
 * Labels the work of the current thread, platform or virtual, for jitstack's profiles:
 *
 * <pre>{@code
 * try (Labels scope = Labels.of("route", "/checkout")) {
 *     handle(request);
 * }
 * }</pre>
 *
 * Scopes nest, and an inner one keeps the outer one's other keys. While nothing records, a scope does nothing.
 */
public final class Labels implements AutoCloseable {
    private static final Labels NOTHING = new Labels(null, 0, 0);
    private static final ThreadLocal<Integer> CURRENT = new ThreadLocal<>();

    /** Set by the agent, once it has bound the native methods. An initializer would undo that. */
    private static volatile boolean isBound;

    /** The agent's numbers for the set of labels outside this scope, and for that inside. */
    private final int outer, inner;
    private Thread owner;

    private Labels(Thread owner, int outer, int inner) {
        this.owner = owner;
        this.outer = outer;
        this.inner = inner;
    }

    /** Gives the current thread's samples this label until the scope is closed. A null key or value adds none. */
    public static Labels of(String key, String value) {
        if (!isBound || key == null || value == null || !areWanted()) return NOTHING;
        Integer current = CURRENT.get();
        int outer = current == null ? 0 : current;
        Labels scope = new Labels(Thread.currentThread(), outer, add(outer, key, value));
        scope.use(scope.inner);
        return scope;
    }

    /** Brings back the labels from before the scope. It does so only once, and only on the thread that opened it. */
    @Override
    public void close() {
        if (owner != Thread.currentThread()) return;
        use(outer);
        owner = null;
    }

    private void use(int set) {
        if (set == 0) CURRENT.remove(); else CURRENT.set(set);
        switchTo(owner, set);
    }

    private static native boolean areWanted();
    private static native int add(int outer, String key, String value);
    private static native void switchTo(Thread current, int set);
}
