/**
 * Spins for two seconds under a stack as deep as a service's, and prints the percentage of that time
 * that was taken from it.
 */
public class Stolen {
    static double spin(long nanoseconds) {
        long start = System.nanoTime(), last = start, taken = 0;
        while (last - start < nanoseconds) {
            long time = System.nanoTime();
            taken += time - last > 1000 ? time - last : 0;
            last = time;
        }
        return 100.0 * taken / (last - start);
    }

    static double descend(int depth, long nanoseconds) {
        return depth == 0 ? spin(nanoseconds) : descend(depth - 1, nanoseconds);
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 500; i++)
            descend(50, 1_000_000);
        System.out.println(descend(50, 2_000_000_000L));
    }
}
