/* What the reader and the writer of the Firefox Profiler's JSON share. The profiler's repository
 * describes the format in src/types/profile.ts, and its changes in
 * docs-developer/CHANGELOG-formats.md. */
#ifndef FF_CODEC_FIREFOX_FORMAT_H
#define FF_CODEC_FIREFOX_FORMAT_H

/* The versions that we write, and the last that we know. The profiler upgrades older files. */
enum { FF_FIREFOX_PROCESSED_VERSION = 70, FF_FIREFOX_GECKO_VERSION = 36 };

/* The `type` of a resource that is a library. */
enum { FF_FIREFOX_LIBRARY_RESOURCE = 1 };

/* The format wants a name for every thread. Our reader takes this one to mean none. */
#define FF_FIREFOX_UNNAMED_THREAD "[thread]"

#endif
