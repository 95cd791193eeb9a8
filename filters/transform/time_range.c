#include "filters/transform/time_range.h"

#include "base/clock.h"

struct clock_time {
    struct tm fields;
    int64_t fraction;
    bool has_date, has_zone;
    long zone; /* seconds east of UTC */
};

/* Removes up to `digits` digits whose value is at most `most`. */
static bool take_number(struct ff_span *text, size_t digits, int most, int *number)
{
    size_t len = 0;
    for (*number = 0; len < FF_MIN(digits, text->len) && ff_is_digit(text->ptr[len]); len++)
        *number = *number * 10 + (text->ptr[len] - '0');
    *text = ff_span_from(*text, len);
    return len && *number <= most;
}

static bool take_date(struct ff_span *text, struct tm *date)
{
    if (!take_number(text, 4, 2261, &date->tm_year) || !ff_span_eat(text, "-") ||
        !take_number(text, 2, 12, &date->tm_mon) || !ff_span_eat(text, "-") ||
        !take_number(text, 2, 31, &date->tm_mday) || date->tm_year < 1970)
        return false;
    date->tm_year -= 1900;
    date->tm_mon--;
    /* timegm() moves a day that does not exist into another month. */
    struct tm normal = *date;
    timegm(&normal);
    return normal.tm_mon == date->tm_mon;
}

static bool take_zone(struct ff_span *text, struct clock_time *time)
{
    *text = ff_span_trim_start(*text);
    time->has_zone = text->len > 0;
    if (!text->len || ff_span_eat(text, "Z") || ff_span_eat(text, "UTC"))
        return true;
    int sign = ff_span_eat(text, "-") ? -1 : ff_span_eat(text, "+"), hours, minutes = 0;
    if (!sign || !take_number(text, 2, 23, &hours))
        return false;
    if ((ff_span_eat(text, ":") || text->len) && !take_number(text, 2, 59, &minutes))
        return false;
    time->zone = sign * (hours * 3600L + minutes * 60L);
    return true;
}

/* [YYYY-MM-DD[T ]]HH:MM[:SS[.fff]][Z|+HH:MM], or a date alone. */
static bool parse_clock_time(struct ff_span text, struct clock_time *time)
{
    *time = (struct clock_time){.has_date = text.len > 4 && text.ptr[4] == '-'};
    if (time->has_date && !take_date(&text, &time->fields))
        return false;
    if (time->has_date && !ff_span_eat(&text, "T") && !ff_span_eat(&text, " "))
        return !text.len;
    if (!take_number(&text, 2, 23, &time->fields.tm_hour) || !ff_span_eat(&text, ":") ||
        !take_number(&text, 2, 59, &time->fields.tm_min) ||
        (ff_span_eat(&text, ":") && !take_number(&text, 2, 59, &time->fields.tm_sec)))
        return false;
    if (ff_span_eat(&text, "."))
        for (int64_t place = FF_SECOND / 10; text.len && ff_is_digit(text.ptr[0]);
             place /= 10, text = ff_span_from(text, 1))
            time->fraction += (text.ptr[0] - '0') * place;
    return take_zone(&text, time) && !text.len;
}

/* The clock time on its own date, or else `days` after the date of `near`. */
static int64_t instant(struct clock_time time, int64_t near, int days)
{
    if (!time.has_date) {
        struct tm date;
        time_t seconds = (time_t)(near / FF_SECOND) + time.zone;
        if (time.has_zone)
            gmtime_r(&seconds, &date);
        else
            localtime_r(&seconds, &date);
        time.fields.tm_year = date.tm_year;
        time.fields.tm_mon = date.tm_mon;
        time.fields.tm_mday = date.tm_mday + days;
    }
    time.fields.tm_isdst = -1;
    int64_t seconds = time.has_zone ? timegm(&time.fields) - time.zone : mktime(&time.fields);
    return FF_MIN(seconds, INT64_MAX / FF_SECOND - 1) * FF_SECOND + time.fraction;
}

/* A time of day is its first occurrence after `after`, if that is given; otherwise its last within
 * the recording, or the one nearest to it. */
static int64_t place_clock_time(struct clock_time time, struct ff_timeline timeline,
                                const int64_t *after)
{
    int64_t near = after ? FF_MAX(*after, 0) : timeline.end, same_day = instant(time, near, 0);
    if (after)
        return same_day > *after ? same_day : instant(time, near, 1);
    int64_t earlier = same_day <= near ? same_day : instant(time, near, -1);
    int64_t later = same_day <= near ? instant(time, near, 1) : same_day;
    return earlier >= timeline.start ||
                   (double)timeline.start - (double)earlier < (double)later - (double)near
               ? earlier
               : later;
}

static bool resolve(const char *option, const char *text, struct ff_timeline timeline,
                    const int64_t *after, int64_t *time, struct ff_error *err)
{
    struct ff_span offset = ff_span_of(text);
    bool from_end = ff_span_eat(&offset, "-");
    int64_t length;
    struct clock_time clock;
    if (ff_parse_duration(offset, &length)) {
        *time = from_end ? timeline.end - length
                         : timeline.start + FF_MIN(length, INT64_MAX - timeline.start);
        return true;
    }
    if (!parse_clock_time(ff_span_of(text), &clock))
        return ff_fail_usage(err,
                             "%s takes an offset (12.5s, 2m, -30s) or a clock time (14:02, "
                             "2025-03-01T14:02:30Z), not '%s'",
                             option, text);
    if (timeline.clock != FF_CLOCK_WALL)
        return ff_fail(err, "%s %s: the input has no wall clock", option, text) ||
               ff_way_out(err, "give an offset such as 12.5s or -30s");
    *time = place_clock_time(clock, timeline, after);
    return true;
}

bool ff_time_range(const struct ff_filter_options *options, struct ff_timeline timeline,
                   struct ff_time_range *range, struct ff_error *err)
{
    *range = (struct ff_time_range){INT64_MIN, INT64_MAX};
    timeline.start = FF_MAX(timeline.start, 0);
    timeline.end = FF_MAX(timeline.end, timeline.start);
    /* An offset can reach far before the recording, where the next 14:05 is not the one meant. */
    bool since_clock = options->since && strchr(options->since, ':');
    return (!options->since ||
            resolve("--since", options->since, timeline, NULL, &range->from, err)) &&
           (!options->until || resolve("--until", options->until, timeline,
                                       since_clock ? &range->from : NULL, &range->to, err));
}
