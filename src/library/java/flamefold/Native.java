package flamefold;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the native library from the jar, and declares the functions of jni.c. */
final class Native {
    private static final String LIBRARY = "libflamefold-jni.so";
    private static final String PLATFORM = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    private static boolean loaded;

    private Native() {
    }

    /** Not a static initialiser, so that every attempt says why it failed and a later one may succeed. */
    static synchronized void load() {
        if (loaded) {
            return;
        }
        Path parent = Path.of(System.getProperty("flamefold.tmpdir", System.getProperty("java.io.tmpdir")));
        try {
            // The files stay until exit: the unwinder reads the library, and PNG and PDF load the module.
            Path directory = Files.createTempDirectory(parent.toAbsolutePath(), "flamefold-");
            directory.toFile().deleteOnExit();
            Files.createDirectory(directory.resolve("modules")).toFile().deleteOnExit();
            if (!unpack(LIBRARY, directory)) {
                throw new UnsupportedOperationException("this flamefold.jar was not built for " + PLATFORM);
            }
            unpack("modules/cairo.so", directory);
            System.load(directory.resolve(LIBRARY).toString());
            loaded = true;
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new UnsupportedOperationException("cannot load flamefold's native library (" + e + "); it needs"
                + " elfutils, PCRE2, zlib, zstd and xz, and -Dflamefold.tmpdir=DIR if programs cannot be written"
                + " and run in " + parent, e);
        }
    }

    private static boolean unpack(String name, Path directory) throws IOException {
        try (InputStream bytes = Native.class.getResourceAsStream(PLATFORM + "/" + name)) {
            if (bytes != null) {
                directory.resolve(name).toFile().deleteOnExit();
                Files.copy(bytes, directory.resolve(name));
            }
            return bytes != null;
        }
    }

    /** The words in UTF-8, each ended by a NUL. */
    static byte[] words(String[]... lists) {
        StringBuilder text = new StringBuilder();
        for (String[] list : lists) {
            for (String word : list) {
                if (word.indexOf('\0') >= 0) {
                    throw new IllegalArgumentException("an argument contains a NUL");
                }
                text.append(word).append('\0');
            }
        }
        return text.toString().getBytes(UTF_8);
    }

    /** Called by a native method that has warnings, one a line, or has failed. */
    private static void report(byte[] warnings, byte[] error, boolean isMisuse) throws IOException {
        if (warnings.length > 0) {
            for (String line : new String(warnings, UTF_8).split("\n")) {
                System.getLogger("flamefold").log(System.Logger.Level.WARNING, line);
            }
        }
        if (error != null && isMisuse) {
            throw new IllegalArgumentException(new String(error, UTF_8));
        }
        if (error != null) {
            throw new IOException(new String(error, UTF_8));
        }
    }

    static native long create(byte[] options) throws IOException;

    static native void start(long sampler) throws IOException;

    static native void stop(long sampler);

    static native void release(long sampler);

    /** With a sampler of 0, it only checks the format and options. */
    static native byte[] dumpBytes(long sampler, byte[] formatAndOptions) throws IOException;

    static native void dumpFile(long sampler, byte[] pathAndOptions) throws IOException;
}
