package flamefold;

import java.io.IOException;

/**
 * Lets an operator fetch a profile over JMX, once {@link Profiler#registerMXBean} has been called. It takes no
 * options, because some of those name files.
 */
public interface ProfilerMXBean {
    /**
     * Returns the limit that the application set.
     *
     * @return the longest profile that may be asked for
     */
    long getMaxSeconds();

    /**
     * Samples the JVM for a while, and returns the profile. It fails at once if another is being taken.
     *
     * @param seconds from 1 to {@link #getMaxSeconds}
     * @param format as for {@link Profiler#dump(String, String...)}
     * @return the profile in that format
     * @throws IOException if it cannot be made, or the wait is interrupted
     */
    byte[] profile(int seconds, String format) throws IOException;
}
