#include "base/buf.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

bool ff_buf_grow(struct ff_buf *buf, size_t more)
{
    if (buf->drain && buf->len)
        buf->drain(buf);
    if (buf->capacity - buf->len > more)
        return true;
    if (more < SIZE_MAX / 2 && ff_array_grow(&buf->data, &buf->capacity, buf->len + more + 1, 1))
        return true;
    buf->failed = true;
    return false;
}

void ff_buf_free(struct ff_buf *buf)
{
    free(buf->data);
    *buf = (struct ff_buf){0};
}

const char *ff_buf_string(struct ff_buf *buf)
{
    if (!ff_buf_reserve(buf, 0))
        return "";
    buf->data[buf->len] = '\0';
    return buf->data;
}

static void add_digits(struct ff_buf *buf, uint64_t number, unsigned at_least)
{
    enum { MAX_DIGITS = 20 };
    unsigned count = 1;
    for (uint64_t next = 10; count < MAX_DIGITS && number >= next; next *= 10)
        count++;
    count = FF_MAX(count, at_least);
    if (!ff_buf_reserve(buf, count))
        return;
    char *first = buf->data + buf->len;
    for (char *digit = first + count; digit > first; number /= 10)
        *--digit = (char)('0' + number % 10);
    buf->len += count;
}

void ff_buf_u64(struct ff_buf *buf, uint64_t number)
{
    add_digits(buf, number, 1);
}

void ff_buf_i64(struct ff_buf *buf, int64_t number)
{
    if (number < 0)
        ff_buf_byte(buf, '-');
    add_digits(buf, number < 0 ? -(uint64_t)number : (uint64_t)number, 1);
}

void ff_buf_fixed(struct ff_buf *buf, double number, unsigned decimals)
{
    uint64_t scale = 1;
    for (unsigned i = 0; i < decimals; i++)
        scale *= 10;
    double size = isnan(number) ? 0 : fmin(fabs(number), 1.8e19);
    uint64_t whole = (uint64_t)size;
    uint64_t fraction = (uint64_t)llround((size - (double)whole) * (double)scale);
    if (fraction >= scale) {
        whole++;
        fraction = 0;
    }
    if (number < 0 && (whole || fraction))
        ff_buf_byte(buf, '-');
    add_digits(buf, whole, 1);
    if (decimals) {
        ff_buf_byte(buf, '.');
        add_digits(buf, fraction, decimals);
    }
}

void ff_buf_printf(struct ff_buf *buf, const char *format, ...)
{
    for (size_t need = 128; ff_buf_reserve(buf, need);) {
        size_t room = buf->capacity - buf->len;
        va_list args;
        va_start(args, format);
        int len = vsnprintf(buf->data + buf->len, room, format, args);
        va_end(args);
        if (len < 0) {
            buf->failed = true;
            return;
        }
        need = (size_t)len;
        if (need < room) {
            buf->len += need;
            return;
        }
    }
}
