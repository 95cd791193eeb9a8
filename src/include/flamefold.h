/* libflamefold: read, filter, merge, diff and draw stack profiles, and profile this process.
 *
 * Every function may be called from any thread. A profile never changes once it is made, so threads
 * can share it. Nothing here prints or exits.
 *
 * A function that fails returns NULL or -1 and, unless `error` is NULL, says why there. `options`
 * may be NULL too. SPDX-License-Identifier: MIT */
#ifndef FLAMEFOLD_H
#define FLAMEFOLD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct flamefold_profile;
struct flamefold_sampler;

struct flamefold_error {
    char message[1024]; /* UTF-8, on one line */
};

/* Later versions may add fields, so zero the struct and set `size` to its sizeof. */
struct flamefold_options {
    size_t size;
    /* Words of the command line, ended by NULL: {"-X", "idle", "--title", "Busy", NULL}. Every
     * function that takes options applies the filters among them. */
    const char *const *arguments;
    /* Is told of skipped lines, lost samples and the like, during the call and perhaps from several
     * threads at once. */
    void (*warn)(void *context, const char *message);
    void *context;
};

const char *flamefold_version(void);

/* Reading, in any format that the command line reads. `path` may be a directory. */
struct flamefold_profile *flamefold_read_file(const char *path,
                                              const struct flamefold_options *options,
                                              struct flamefold_error *error);
struct flamefold_profile *flamefold_read_memory(const void *data, size_t size,
                                                const struct flamefold_options *options,
                                                struct flamefold_error *error);

/* Each of these makes a new profile. */
struct flamefold_profile *flamefold_filter(const struct flamefold_profile *profile,
                                           const struct flamefold_options *options,
                                           struct flamefold_error *error);
struct flamefold_profile *flamefold_merge(struct flamefold_profile *const *profiles, size_t count,
                                          const struct flamefold_options *options,
                                          struct flamefold_error *error);
struct flamefold_profile *flamefold_diff(const struct flamefold_profile *before,
                                         const struct flamefold_profile *after,
                                         const struct flamefold_options *options,
                                         struct flamefold_error *error);

/* Writes the format that the extension of `path` names, whole or not at all. Returns 0. */
int flamefold_write_file(const struct flamefold_profile *profile, const char *path,
                         const struct flamefold_options *options, struct flamefold_error *error);
/* `format` is as for --to: "svg", "png", "html", "folded", "pprof", "text" and so on. Returns
 * `*size` bytes and then a NUL, for flamefold_free(). `size` may be NULL. */
char *flamefold_write_memory(const struct flamefold_profile *profile, const char *format,
                             size_t *size, const struct flamefold_options *options,
                             struct flamefold_error *error);

/* Samples the CPU time of this process's threads, with SIGPROF and a thread of its own. It takes
 * -F HZ (default 99), --no-timestamps, and the options that name frames. One sampler runs at a
 * time, and a forked child cannot use its parent's. Starting and stopping return 0. */
struct flamefold_sampler *flamefold_sampler_new(const struct flamefold_options *options,
                                                struct flamefold_error *error);
int flamefold_sampler_start(struct flamefold_sampler *sampler, struct flamefold_error *error);
int flamefold_sampler_stop(struct flamefold_sampler *sampler, struct flamefold_error *error);
/* Takes the samples since the last dump, whether the sampler is running or not. */
struct flamefold_profile *flamefold_sampler_dump(struct flamefold_sampler *sampler,
                                                 const struct flamefold_options *options,
                                                 struct flamefold_error *error);

/* These accept NULL. A sampler is stopped first. */
void flamefold_sampler_free(struct flamefold_sampler *sampler);
void flamefold_profile_free(struct flamefold_profile *profile);
void flamefold_free(char *bytes);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
