import java.util.Random;

/** Allocates from thousands of distinct stacks on four threads. */
public class Allocate {
    static volatile Object sink;

    static void left(int path, int depth) { step(path, depth); }

    static void right(int path, int depth) { step(path, depth); }

    static void step(int path, int depth) {
        if (depth == 0) sink = (path & 1) == 0 ? new long[4] : new StringBuilder();
        else if ((path & 1) == 0) left(path >> 1, depth - 1);
        else right(path >> 1, depth - 1);
    }

    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]);
        for (int seed = 0; seed < 4; seed++) {
            Random random = new Random(seed);
            new Thread(() -> {
                for (int i = 0; i < rounds; i++) step(random.nextInt(), 13);
            }).start();
        }
    }
}
