import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.channels.Selector;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.zip.Deflater;

/**
 * Frames MODE [SECONDS]: work whose true stacks are known. It prints "ready" once it is warm, and
 * runs until it is ended if no time is given.
 */
public class Frames {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final byte[] FROM = new byte[1 << 20], TO = new byte[1 << 20];
    static final Deflater DEFLATER = new Deflater();
    static final int WARM_ROUNDS = 20;
    static volatile long result;
    static int round;

    static void spin(int count) {
        long x = result | 1;
        for (int i = 0; i < count; i++)
            x = (x ^ x >>> 29) * 0x9e3779b97f4a7c15L + i; // the hot line
        result = x;
    }

    static void plain() {
        spin(100_000);
    }

    static void interpreted() {
        for (int i = 0; i < 5_000; i++)
            result += i;
    }

    static void copy() {
        System.arraycopy(FROM, 0, TO, 0, FROM.length);
    }

    static void zip() {
        DEFLATER.reset();
        DEFLATER.setInput(FROM, 0, 10_000);
        DEFLATER.finish();
        while (!DEFLATER.finished())
            DEFLATER.deflate(TO);
    }

    static void digest() throws Exception {
        java.security.MessageDigest.getInstance("SHA-256").update(FROM, 0, 1 << 17);
    }

    interface Work {
        void run() throws Exception;
    }

    static final Work[] KINDS = {
        Frames::plain, Frames::interpreted, Frames::copy, Frames::zip, Frames::digest,
    };
    static final long[] SPENT = new long[KINDS.length];

    /** Gives each kind of code the same CPU time. */
    static void split() throws Exception {
        if (round == WARM_ROUNDS)
            java.util.Arrays.fill(SPENT, 0);
        int least = 0;
        for (int i = 0; i < KINDS.length; i++)
            least = SPENT[i] < SPENT[least] ? i : least;
        long start = CLOCK.getCurrentThreadCpuTime();
        for (int i = 20 + round % 17; i > 0; i--)
            KINDS[round < WARM_ROUNDS ? round % KINDS.length : least].run();
        SPENT[least] += CLOCK.getCurrentThreadCpuTime() - start;
    }

    static void select(Selector selector) throws Exception {
        selector.select(20);
    }

    static void sleep() throws Exception {
        Thread.sleep(20);
    }

    /** Waits under more than 64 KB of frames. */
    static void sink(int depth) {
        if (depth > 0)
            sink(depth - 1);
        for (;;)
            java.util.concurrent.locks.LockSupport.park();
    }

    /** Loaded again and again, as Frames$CopyA and as Frames$CopyB, and then unloaded. */
    public static class CopyA implements Runnable {
        static long sum;

        public void run() {
            for (int i = Math.random() < 0.1 ? 100_000_000 : 3_000_000; i > 0; i--)
                sum = sum * 31 + i;
        }
    }

    static class Loader extends ClassLoader {
        Runnable load(String name) throws Exception {
            byte[] bytes = Frames.class.getResourceAsStream("Frames$CopyA.class").readAllBytes();
            bytes = new String(bytes, StandardCharsets.ISO_8859_1).replace("CopyA", name)
                        .getBytes(StandardCharsets.ISO_8859_1);
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void callsA() throws Exception {
        new Loader().load("CopyA").run();
    }

    static void callsB() throws Exception {
        new Loader().load("CopyB").run();
    }

    static void unload() throws Exception {
        if (round % 2 == 0)
            callsA();
        else
            callsB();
        System.gc();
    }

    static class Base {
        int value() {
            return 1;
        }
    }

    static class Late extends Base {
        int value() {
            return 2;
        }
    }

    /** Loading Late invalidates the compiled caller, which is deoptimised while it is on the stack. */
    static void outlives(boolean forever) throws Exception {
        if (!forever)
            return;
        result += ((Base) Class.forName("Frames$Late").getDeclaredConstructor().newInstance()).value();
        System.out.println("ready");
        for (;;)
            plain();
    }

    static int deoptimised(Base base, boolean forever) throws Exception {
        outlives(forever);
        return base.value();
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
            return;
        }
        for (int i = 0; i < 20; i++) {
            plain();
            Thread.yield();
        }
    }

    static void virtual() throws Exception {
        ExecutorService threads = (ExecutorService) Executors.class
            .getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        threads.submit(() -> descend(round % 2 * 300)).get();
    }

    public static void main(String[] arguments) throws Exception {
        String mode = arguments[0];
        Selector selector = Selector.open();
        if (mode.equals("deopt")) {
            for (int i = 0; i < 100_000; i++)
                deoptimised(new Base(), false);
            deoptimised(new Base(), true);
        }
        if (mode.equals("waits"))
            new Thread(() -> sink(3000), "deep").start();
        if (mode.equals("named"))
            Thread.currentThread().setName("a name longer than the kernel's, \u65e5\u672c");
        double seconds = arguments.length > 1 ? Double.parseDouble(arguments[1]) : 600;
        for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end; round++) {
            if (mode.equals("split")) {
                split();
            } else if (mode.equals("waits")) {
                select(selector);
                sleep();
            } else if (mode.equals("unload")) {
                unload();
            } else if (mode.equals("virtual")) {
                virtual();
            } else {
                plain();
            }
            if (round == WARM_ROUNDS)
                System.out.println("ready");
        }
        System.exit(7);
    }
}
