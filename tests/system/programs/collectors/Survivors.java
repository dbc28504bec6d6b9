// Keeps the collector busy with objects that live for a while.
public class Survivors {
    public static void main(String[] arguments) {
        Object[] kept = new Object[400_000];
        for (int i = 0; i < 12_000_000; i++)
            kept[i % kept.length] = new int[8];
    }
}
