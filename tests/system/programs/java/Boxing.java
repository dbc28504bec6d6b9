import java.util.ArrayList;
import java.util.List;

/** A loop in a method that boxes its result, which is a call that C2 inlines only after parsing. */
public class Boxing {
    static volatile Object sink;

    static Object fill() {
        List<Object> list = new ArrayList<>();
        for (int i = 0; i < 20000; i++) list.add(new long[2]); // the loop
        sink = list;
        return list.size();
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 10000; i++) fill();
    }
}
