import java.util.concurrent.CountDownLatch;

/**
 * A service with one known culprit for each event. It prints "ready", and runs for as many seconds
 * as its argument says, or else until it is ended.
 */
public class Service {
    static final Object LOCK = new Object();
    static byte[] from, to;
    static volatile Object kept;
    static volatile long result;

    static long mix(long x) {
        return (x ^ x >>> 29) * 0x9e3779b97f4a7c15L;
    }

    static void compute() {
        long x = result, end = System.nanoTime() + 20_000_000;
        while (System.nanoTime() < end)
            for (int i = 0; i < 20_000; i++)
                x = mix(x + i);
        result = x;
    }

    static void descend(int depth) {
        if (depth == 0)
            compute();
        else
            descend(depth - 1);
    }

    static void copy() {
        for (long end = System.nanoTime() + 20_000_000; System.nanoTime() < end;)
            System.arraycopy(from, 0, to, 0, from.length);
    }

    static void allocate() {
        for (int i = 0; i < 100; i++)
            kept = new int[10_000];
    }

    static void nap(int milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void contend() {
        synchronized (LOCK) {
            nap(20);
        }
        nap(1);
    }

    static void hang() {
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void repeat(String name, Runnable work, int pause) {
        Thread thread = new Thread(() -> {
            for (;; nap(pause))
                work.run();
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] arguments) {
        repeat("computer", () -> descend(100), 20);
        repeat("allocator", Service::allocate, 50);
        repeat("locker-1", Service::contend, 0);
        repeat("locker-2", Service::contend, 0);
        repeat("stuck", Service::hang, 0);
        if (Boolean.getBoolean("copy")) {
            from = new byte[8 << 20];
            to = new byte[8 << 20];
            repeat("copier", Service::copy, 20);
        }
        nap(200);
        System.out.println("ready");
        nap(arguments.length > 0 ? 1000 * Integer.parseInt(arguments[0]) : 600_000);
        System.exit(7);
    }
}
