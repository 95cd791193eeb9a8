#include "profile/chunk_name.h"

#include "base/clock.h"

#define STAMP "YYYYMMDDTHHMMSS.mmmZ-"

static bool is_host_byte(char c)
{
    return ff_is_alpha(c) || ff_is_digit(c) || c == '.' || c == '-' || c == '_';
}

void ff_chunk_name_format(struct ff_buf *name, struct ff_chunk_name chunk)
{
    int64_t start = chunk.start / FF_MILLISECOND,
            end = (chunk.end + FF_MILLISECOND - 1) / FF_MILLISECOND;
    time_t seconds = (time_t)(start / 1000);
    struct tm utc;
    gmtime_r(&seconds, &utc);
    ff_buf_printf(name, "flamefold-%04d%02d%02dT%02d%02d%02d.%03dZ-%jdms-", utc.tm_year + 1900,
                  utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                  (int)(start % 1000), (intmax_t)FF_MAX(end - start, 0));
    for (size_t i = 0; i < chunk.host.len; i++)
        ff_buf_byte(name, (char)(is_host_byte(chunk.host.ptr[i]) ? chunk.host.ptr[i] : '_'));
    ff_buf_text(name, ".pb.gz");
}

static int digits_at(struct ff_span text, size_t at, size_t count)
{
    uint64_t number = 0;
    ff_span_to_u64((struct ff_span){text.ptr + at, count}, &number);
    return (int)number;
}

bool ff_chunk_name_parse(struct ff_span path, struct ff_chunk_name *chunk)
{
    struct ff_span name = ff_span_basename(path);
    if (!ff_span_eat(&name, "flamefold-") || !ff_span_eat_end(&name, ".pb.gz") ||
        name.len < strlen(STAMP))
        return false;
    for (size_t i = 0; STAMP[i]; i++)
        if (strchr("TZ.-", STAMP[i]) ? name.ptr[i] != STAMP[i] : !ff_is_digit(name.ptr[i]))
            return false;
    struct tm utc = {
        .tm_year = digits_at(name, 0, 4) - 1900,
        .tm_mon = digits_at(name, 4, 2) - 1,
        .tm_mday = digits_at(name, 6, 2),
        .tm_hour = digits_at(name, 9, 2),
        .tm_min = digits_at(name, 11, 2),
        .tm_sec = digits_at(name, 13, 2),
    };
    struct ff_span host = ff_span_from(name, strlen(STAMP)), length = ff_span_split(&host, '-');
    uint64_t milliseconds;
    if (utc.tm_year < 70 || utc.tm_year > 300 || !ff_span_eat_end(&length, "ms") ||
        length.len > 12 || !ff_span_to_u64(length, &milliseconds) ||
        (host.len && !ff_span_all(host, is_host_byte)))
        return false;
    int64_t start = timegm(&utc) * FF_SECOND + digits_at(name, 16, 3) * FF_MILLISECOND;
    *chunk = (struct ff_chunk_name){start, start + (int64_t)milliseconds * FF_MILLISECOND, host};
    return true;
}
