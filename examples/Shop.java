import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

/** A small workload with something of each kind: inlined Java, a native library, and system calls. */
public class Shop {
    record Item(String name, int cents) {}

    static final Random random = new Random(1);

    static List<Item> fillCart() {
        return random.ints(200, 1, 10000).mapToObj(cents -> new Item("item-" + cents, cents)).toList();
    }

    static String invoice(List<Item> cart) {
        return cart.stream()
            .sorted((a, b) -> a.name().compareTo(b.name()))
            .map(item -> String.format("%-12s %6d", item.name(), item.cents()))
            .collect(Collectors.joining("\n"));
    }

    static byte[] compress(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
        }
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws IOException {
        Path archive = Files.createTempFile("invoice", ".gz");
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 5;
        for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end; ) {
            Files.write(archive, compress(invoice(fillCart())));
        }
        Files.delete(archive);
    }
}
