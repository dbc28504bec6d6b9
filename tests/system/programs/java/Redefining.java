import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Paths;

/** A Java agent that redefines the class Hot, as monitoring tools do to the classes that they instrument. */
public class Redefining {
    public static void premain(String classFile, Instrumentation instrumentation) throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(Hot.class, Files.readAllBytes(Paths.get(classFile))));
    }
}
