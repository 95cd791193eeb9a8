#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(char *text, size_t size, const char *more)
{
    size_t used = strlen(text);
    size_t len = strnlen(more, size - used - 1);
    memcpy(text + used, more, len);
    text[used + len] = '\0';
}

void ff_error_set(struct ff_error *err, enum ff_error_kind kind, int errnum, const char *format,
                  ...)
{
    int saved = errno;
    /* The arguments may point into the old error. */
    char text[sizeof err->cause];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (errnum) {
        append(text, sizeof text, ": ");
        append(text, sizeof text, strerror(errnum < 0 ? saved : errnum));
    }
    err->kind = kind;
    memcpy(err->cause, text, strlen(text) + 1);
    err->way_out[0] = '\0';
    errno = saved;
}

void ff_error_set_way_out(struct ff_error *err, const char *format, ...)
{
    int saved = errno;
    char text[sizeof err->way_out];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    memcpy(err->way_out, text, strlen(text) + 1);
    errno = saved;
}

struct ff_error_text ff_error_text(const struct ff_error *err)
{
    struct ff_error_text whole;
    snprintf(whole.text, sizeof whole.text, "%s%s%s", err->cause, *err->way_out ? "; " : "",
             err->way_out);
    return whole;
}

void ff_error_prefix(struct ff_error *err, const char *format, ...)
{
    char context[sizeof err->cause];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context / 2, format, args);
    va_end(args);
    append(context, sizeof context, ": ");
    append(context, sizeof context, err->cause);
    memcpy(err->cause, context, strlen(context) + 1);
}

void ff_error_copy(struct ff_error *err, const struct ff_error *other, const char *context)
{
    *err = *other;
    if (context)
        ff_error_prefix(err, "%s", context);
}

void ff_say(const struct ff_diag *diag, enum ff_level level, const char *format, ...)
{
    if (!diag || !diag->message)
        return;
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    diag->message(diag->context, level, text);
}

void ff_progress(const struct ff_diag *diag, const char *unit, uint64_t done, uint64_t total)
{
    if (diag && diag->progress)
        diag->progress(diag->context, unit, done, total);
}
