package flamefold;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.StandardMBean;

/** The MXBean. It holds no memory between profiles, and throws only what a remote client has classes for. */
final class ManagedProfiler extends StandardMBean implements ProfilerMXBean {
    private final long maxSeconds;
    private final String[] options;

    ManagedProfiler(Duration limit, String[] options) {
        super(ProfilerMXBean.class, true);
        this.maxSeconds = limit.getSeconds();
        this.options = options.clone();
        if (maxSeconds < 1) {
            throw new IllegalArgumentException("the limit must be at least a second");
        }
        // A wrong option or a missing library should fail now, not during an incident.
        new Profiler(options).close();
    }

    @Override
    public long getMaxSeconds() {
        return maxSeconds;
    }

    @Override
    public byte[] profile(int seconds, String format) throws IOException {
        if (seconds < 1 || seconds > maxSeconds) {
            throw new IllegalArgumentException("seconds must be from 1 to " + maxSeconds);
        }
        // A wrong format is refused before the wait.
        Native.dumpBytes(0, Native.words(new String[] {format}));
        try (Profiler profiler = new Profiler(options)) {
            profiler.start();
            TimeUnit.SECONDS.sleep(seconds);
            profiler.stop();
            return profiler.dump(format);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the profile was interrupted");
        }
    }

    /** Consoles would otherwise show p0 and p1. */
    @Override
    protected String getParameterName(MBeanOperationInfo operation, MBeanParameterInfo parameter, int position) {
        return position == 0 ? "seconds" : "format";
    }
}
