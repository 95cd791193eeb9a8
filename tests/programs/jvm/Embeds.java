import static java.nio.charset.StandardCharsets.UTF_8;

import flamefold.Profiler;
import flamefold.ProfilerMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Embeds MODE: uses flamefold.jar on the work in Frames.java. */
public class Embeds {
    static void spend(long milliseconds, Frames.Work work) throws Exception {
        long end = Frames.CLOCK.getCurrentThreadCpuTime() + milliseconds * 1_000_000;
        while (Frames.CLOCK.getCurrentThreadCpuTime() < end)
            for (int i = 0; i < 20; i++)
                work.run();
    }

    static void background(Frames.Work work) {
        Thread thread = new Thread(() -> {
            try {
                for (;;)
                    work.run();
            } catch (Exception e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(3);
            }
        }, "a worker with a long name");
        thread.setDaemon(true);
        thread.start();
    }

    static void refused(Callable<?> mistake) {
        try {
            mistake.call();
            System.out.println("accepted");
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    static void refused(Profiler profiler, java.util.function.Consumer<Profiler> mistake) {
        refused(() -> {
            mistake.accept(profiler);
            return null;
        });
    }

    static void work() throws Exception {
        spend(600, Frames::plain);
        spend(300, Frames::copy);
        spend(300, Frames::zip);
    }

    static void split() throws Exception {
        try (Profiler profiler = new Profiler("-F", "250")) {
            profiler.start();
            spend(100, Frames::digest);
            profiler.stop();
            profiler.start();
            work();
            Files.write(Path.of("running.folded"), profiler.dump("folded", "--label", "thread=main"));
            profiler.stop();
            spend(100, Frames::digest);
            refused(() -> profiler.dump("sgv"));
            Files.write(Path.of("main.folded"), profiler.dump("folded", "--label", "thread=main"));
            profiler.dump(Path.of("zip.folded"), "-I", "Frames.zip");
            profiler.dump(Path.of("out.svg"), "--title", "Caf\u00e9 \ud83d\udd25");
            for (String file : new String[] {"out.png", "out.html", "out.jfr", "out.pb.gz"})
                profiler.dump(Path.of(file));
        }
    }

    static void mistakes() throws Exception {
        refused(() -> new Profiler("--frequenzy", "9"));
        refused(() -> new Profiler("-X", "idle"));
        Profiler profiler = new Profiler(), second = new Profiler();
        profiler.start();
        refused(profiler, Profiler::start);
        refused(second, Profiler::start);
        spend(100, Frames::plain);
        refused(() -> profiler.dump("svg", "--title", "a\0b"));
        refused(() -> {
            profiler.dump(Path.of("missing/out.svg"));
            return null;
        });
        Thread small = new Thread(null, () -> refused(() -> profiler.dump("svg")), "small", 150_000);
        small.start();
        small.join();
        profiler.close();
        profiler.close();
        refused(() -> profiler.dump("svg"));
        refused(second, Profiler::start);
    }

    static void managed() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        new Profiler().close();
        System.out.println("beans before: " + server.queryNames(new ObjectName("flamefold:*"), null));
        ObjectName name = Profiler.registerMXBean(Duration.ofSeconds(2));
        ProfilerMXBean bean = JMX.newMXBeanProxy(server, name, ProfilerMXBean.class);
        System.out.println(name + " " + bean.getMaxSeconds() + " "
                           + server.getMBeanInfo(name).getOperations()[0].getSignature()[1].getName());
        refused(() -> bean.profile(3, "folded"));
        refused(() -> bean.profile(0, "folded"));
        refused(() -> bean.profile(2, "stolen.svg"));
        background(Frames::plain);
        Files.write(Path.of("bean.folded"), bean.profile(1, "folded"));
    }

    public static void callee() {
        Frames.spin(1_000);
    }

    /** Each copy of it is compiled anew, and calls code that has long been there. */
    public static class Caller implements Runnable {
        public void run() {
            Embeds.callee();
        }
    }

    static class CallerLoader extends ClassLoader {
        Runnable load(byte[] bytes) throws Exception {
            return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    /** The code cache gets more memory every few hundredths of a second. */
    static void grow() throws Exception {
        byte[] bytes = Embeds.class.getResourceAsStream("Embeds$Caller.class").readAllBytes();
        java.util.List<Runnable> kept = new java.util.ArrayList<>();
        try (Profiler profiler = new Profiler("-F", "1000")) {
            profiler.start();
            for (int i = 0; i < 4000; i++) {
                kept.add(new CallerLoader().load(bytes));
                for (int j = 0; j < 5; j++)
                    kept.get(i).run();
            }
            profiler.dump(Path.of("grown.folded"), "-I", "Frames.spin");
        }
    }

    /** One profiler is reused, and every hundredth cycle has a new one. */
    static void cycles() throws Exception {
        background(() -> {
            Frames.round++;
            Frames.unload();
        });
        StringBuilder all = new StringBuilder();
        Profiler profiler = null;
        for (int i = 0; i < 1000; i++) {
            if (i % 100 == 0)
                profiler = new Profiler("-F", "1000", "--no-inline");
            profiler.start();
            for (int j = i % 20; j > 0; j--)
                Frames.plain();
            if (i % 100 != 99)
                profiler.stop();
            try {
                all.append(new String(profiler.dump("folded"), UTF_8));
            } catch (java.io.IOException e) {
                if (!e.getMessage().contains("no samples"))
                    throw e;
            }
            if (i % 100 == 99)
                profiler.close();
        }
        Files.writeString(Path.of("cycles.folded"), all);
        System.out.println(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }

    public static void main(String[] arguments) throws Exception {
        Embeds.class.getDeclaredMethod(arguments[0]).invoke(null);
    }
}
