#include "symbols/jitdump/julia_name.h"

bool ff_is_julias_own(struct ff_span name)
{
    return ff_span_starts(name, FF_JULIA_WRAPPER) || ff_span_starts(name, "japi1_") ||
           ff_span_starts(name, "ijl_");
}

static bool is_in_number(char c)
{
    return ff_is_digit(c) || c == '.';
}

struct ff_span ff_julia_name(struct ff_span symbol)
{
    struct ff_span name = symbol;
    if (!ff_span_eat(&name, "julia_") && !ff_span_eat(&name, "japi1_") &&
        !ff_span_eat(&name, "japi3_") && !ff_span_eat(&name, FF_JULIA_WRAPPER))
        return symbol;
    size_t last = ff_span_last_index(name, '_');
    bool numbered =
        last && last != FF_NOT_FOUND && ff_span_all(ff_span_from(name, last + 1), is_in_number);
    return numbered ? ff_span_head(name, last) : symbol;
}
