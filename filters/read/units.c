#include "filters/read/units.h"

#include <strings.h>

#include "base/clock.h"

struct ff_unit ff_base_unit(struct ff_span unit)
{
    static const struct {
        const char *spellings;
        struct ff_unit unit;
    } units[] = {
        {"ns nanosecond nanoseconds", {"nanoseconds", 1}},
        {"us microsecond microseconds", {"nanoseconds", FF_MICROSECOND}},
        {"ms millisecond milliseconds", {"nanoseconds", FF_MILLISECOND}},
        {"s sec second seconds", {"nanoseconds", FF_SECOND}},
        {"b byte bytes", {"bytes", 1}},
        {"kb kilobyte kilobytes", {"bytes", 1 << 10}},
        {"mb megabyte megabytes", {"bytes", 1 << 20}},
        {"gb gigabyte gigabytes", {"bytes", 1 << 30}},
    };
    for (size_t i = 0; i < FF_COUNT(units); i++) {
        for (struct ff_span rest = ff_span_of(units[i].spellings); rest.len;) {
            struct ff_span word = ff_span_split(&rest, ' ');
            if (word.len == unit.len && strncasecmp(word.ptr, unit.ptr, unit.len) == 0)
                return units[i].unit;
        }
    }
    return (struct ff_unit){NULL, 1};
}
