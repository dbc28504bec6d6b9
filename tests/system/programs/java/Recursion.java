/** Goes down a path that differs each time, and works at its bottom. Arguments: the depth, and seconds. */
public class Recursion {
    static int work(int x) {
        for (int i = 0; i < 200000; i++) x = x * 33 + i;
        return x;
    }

    static int even(int depth, int path) {
        return 1 + (depth == 0 ? work(path) : (path >> depth % 8 & 1) == 0 ? even(depth - 1, path) : odd(depth - 1, path));
    }

    static int odd(int depth, int path) {
        return 2 + (depth == 0 ? work(path) : (path >> depth % 8 & 1) == 0 ? even(depth - 1, path) : odd(depth - 1, path));
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[1]) * 1e9);
        int sum = 0;
        for (int path = 0; System.nanoTime() < end; path++) sum += even(Integer.parseInt(arguments[0]), path);
        System.out.println(sum);
    }
}
