/* Errors and diagnostics. Library code fills these in; only the command line prints them. */
#ifndef FF_BASE_ERROR_H
#define FF_BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#define FF_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

enum ff_error_kind { FF_ERROR_NONE, FF_ERROR_FAILED, FF_ERROR_USAGE, FF_ERROR_CLOSED_PIPE };

/* Both texts start in lower case, have no final full stop, and may hold any bytes: whoever shows
 * them makes them safe. */
struct ff_error {
    enum ff_error_kind kind;
    char cause[1024];  /* what went wrong, with the file and the place */
    char way_out[512]; /* what the user can do about it; may be empty */
};

struct ff_error_text {
    char text[sizeof(struct ff_error)];
};

/* "CAUSE; WAY OUT", as it is shown. Unless it is assigned, the result lasts for one statement. */
struct ff_error_text ff_error_text(const struct ff_error *err);

/* Sets the cause, and clears the way out. */
void ff_error_set(struct ff_error *err, enum ff_error_kind kind, int errnum, const char *format,
                  ...) FF_PRINTF(4);
/* Puts "CONTEXT: " before the cause. */
void ff_error_prefix(struct ff_error *err, const char *format, ...) FF_PRINTF(2);
void ff_error_set_way_out(struct ff_error *err, const char *format, ...) FF_PRINTF(2);
/* Copies `other`, with "CONTEXT: " before its cause unless that is NULL. */
void ff_error_copy(struct ff_error *err, const struct ff_error *other, const char *context);

static inline bool ff_false(void)
{
    return false;
}

/* Each is false, so that a function can `return ff_fail(err, ...)`. They are macros so that
 * static analysis sees it. ff_fail_errno() appends the text of errno. */
#define ff_fail(err, ...) (ff_error_set(err, FF_ERROR_FAILED, 0, __VA_ARGS__), ff_false())
#define ff_fail_errno(err, ...) (ff_error_set(err, FF_ERROR_FAILED, -1, __VA_ARGS__), ff_false())
#define ff_fail_usage(err, ...) (ff_error_set(err, FF_ERROR_USAGE, 0, __VA_ARGS__), ff_false())
/* Follows one of those: `return ff_fail(err, ...) || ff_way_out(err, ...)`. */
#define ff_way_out(err, ...) (ff_error_set_way_out(err, __VA_ARGS__), ff_false())
#define ff_fail_as(err, other, context) (ff_error_copy(err, other, context), ff_false())
#define ff_fail_memory(err) ff_fail(err, "out of memory")

enum ff_level { FF_NOTE, FF_WARNING };

/* Where remarks and progress go. The pointer and either callback may be NULL. Callbacks are
 * called from any thread. */
struct ff_diag {
    void (*message)(void *context, enum ff_level level, const char *text);
    /* `total` is 0 where it is not known. The last call has `done` equal to `total`. */
    void (*progress)(void *context, const char *unit, uint64_t done, uint64_t total);
    void *context;
};

void ff_say(const struct ff_diag *diag, enum ff_level level, const char *format, ...) FF_PRINTF(3);
#define ff_warn(diag, ...) ff_say(diag, FF_WARNING, __VA_ARGS__)
#define ff_note(diag, ...) ff_say(diag, FF_NOTE, __VA_ARGS__)
/* `unit` is "bytes" or a plural noun such as "files" or "samples". Cheap enough to call often. */
void ff_progress(const struct ff_diag *diag, const char *unit, uint64_t done, uint64_t total);

/* The plural ending for `count`. */
static inline const char *ff_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
