package flamefold;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * Samples the CPU time of this JVM's threads. It needs no flag, agent, privilege or other process.
 *
 * <pre>{@code
 * try (Profiler profiler = new Profiler()) {
 *     profiler.start();
 *     work();
 *     profiler.stop();
 *     profiler.dump(Path.of("work.svg"), "--title", "Work");
 * }
 * }</pre>
 *
 * <p>Options are the words of flamefold's command line, and a wrong one throws {@link IllegalArgumentException}.
 * Warnings go to the {@link System.Logger} named {@code flamefold}. Any thread may call any method.
 */
public final class Profiler implements AutoCloseable {
    private long sampler;
    private boolean running;

    /**
     * Makes a profiler that is not sampling yet.
     *
     * @param options {@code -F HZ}, {@code --no-timestamps}, and those that name frames, such as {@code --tid}
     * @throws UnsupportedOperationException if the native library cannot be loaded
     */
    public Profiler(String... options) {
        Native.load();
        try {
            sampler = Native.create(Native.words(options));
        } catch (IOException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }

    /**
     * Discards any earlier samples, and returns once sampling has begun.
     *
     * @throws IllegalStateException if this profiler or another is running
     */
    public synchronized void start() {
        if (running) {
            throw new IllegalStateException("the profiler is running already");
        }
        try {
            Native.start(open());
        } catch (IOException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
        running = true;
    }

    /** Stops sampling, if it is going on, and keeps the samples. */
    public synchronized void stop() {
        if (running) {
            Native.stop(sampler);
            running = false;
        }
    }

    /**
     * Returns the samples since {@link #start}. They are kept, and a running profiler runs on.
     *
     * @param format as for {@code --to}: {@code svg}, {@code html}, {@code pprof}, {@code jfr}, {@code folded}...
     * @param options filters and drawing options
     * @return the profile in that format
     * @throws IOException if it cannot be made
     */
    public synchronized byte[] dump(String format, String... options) throws IOException {
        return Native.dumpBytes(open(), Native.words(new String[] {format}, options));
    }

    /**
     * Writes the samples since {@link #start} to a file, whole or not at all.
     *
     * @param file its extension names the format
     * @param options filters and drawing options
     * @throws IOException if it cannot be made or written
     */
    public synchronized void dump(Path file, String... options) throws IOException {
        Native.dumpFile(open(), Native.words(new String[] {file.toFile().getAbsolutePath()}, options));
    }

    /** Stops sampling, and frees the samples and the symbol tables, which lie outside Java's heap. */
    @Override
    public synchronized void close() {
        if (sampler != 0) {
            Native.release(sampler);
        }
        sampler = 0;
        running = false;
    }

    /**
     * Registers a {@link ProfilerMXBean} with the platform's server. Nothing is sampled until an operator asks.
     *
     * @param limit the longest profile that may be asked for; at least a second
     * @param options as for the constructor
     * @return {@code flamefold:type=Profiler}, with which it can be unregistered
     * @throws JMException if it is registered already
     */
    public static ObjectName registerMXBean(Duration limit, String... options) throws JMException {
        return ManagementFactory.getPlatformMBeanServer()
            .registerMBean(new ManagedProfiler(limit, options), new ObjectName("flamefold:type=Profiler"))
            .getObjectName();
    }

    private long open() {
        if (sampler == 0) {
            throw new IllegalStateException("the profiler is closed");
        }
        return sampler;
    }
}
