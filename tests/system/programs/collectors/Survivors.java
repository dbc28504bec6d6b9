// Keeps the collector busy with objects that live for a while. Its log rounds to 10 ms, so each collection must be long.
public class Survivors {
    public static void main(String[] arguments) {
        Object[] kept = new Object[1_600_000];
        for (int i = 0; i < 48_000_000; i++)
            kept[i % kept.length] = new int[8];
    }
}
