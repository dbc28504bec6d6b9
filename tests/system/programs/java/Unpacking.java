import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** Loads a JNI library and deletes it, as libraries that ship native code in a jar do. */
public class Unpacking {
    static native long spin(long rounds);

    public static void main(String[] arguments) throws Exception {
        Path library = Paths.get(arguments[0]);
        System.load(library.toString());
        Files.delete(library);
        for (int i = 0; i < 2000; i++) spin(100000);
    }
}
