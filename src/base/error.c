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
    /* The arguments may point into the old message. */
    char text[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (errnum) {
        char reason[128];
        append(text, sizeof text, ": ");
        append(text, sizeof text, strerror_r(errnum < 0 ? saved : errnum, reason, sizeof reason));
    }
    err->kind = kind;
    memcpy(err->message, text, strlen(text) + 1);
    errno = saved;
}

void ff_error_prefix(struct ff_error *err, const char *format, ...)
{
    char context[sizeof err->message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    ff_error_set(err, err->kind, 0, "%s: %s", context, err->message);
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
