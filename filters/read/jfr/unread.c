#include "filters/read/jfr/unread.h"

#include <stdlib.h>

#include "base/value.h"

void ff_jfr_count_unread(struct ff_jfr_unread *unread, struct ff_span type, uint64_t events)
{
    type = ff_span_head(type, sizeof unread->types[0].name - 1);
    size_t at = 0;
    while (at < unread->count && !ff_span_is(type, unread->types[at].name))
        at++;
    if (at == FF_COUNT(unread->types)) {
        unread->other_events += events;
        return;
    }
    if (at == unread->count)
        memcpy(unread->types[unread->count++].name, type.ptr, type.len);
    unread->types[at].events += events;
}

static int most_first(const void *left, const void *right)
{
    const struct ff_jfr_unread_type *a = left, *b = right;
    return a->events != b->events ? FF_ORDER(b->events, a->events) : strcmp(a->name, b->name);
}

void ff_jfr_report_unread(struct ff_jfr_unread *unread, bool nothing_else, const char *source,
                          const struct ff_diag *diag)
{
    if (!unread->count)
        return;
    qsort(unread->types, unread->count, sizeof *unread->types, most_first);
    struct ff_buf list = {0};
    bool unusual = nothing_else;
    for (size_t i = 0; i < unread->count; i++) {
        unusual |= !ff_span_starts(ff_span_of(unread->types[i].name), "jdk.");
        ff_buf_printf(&list, "%s%s (", i ? ", " : "", unread->types[i].name);
        ff_buf_grouped(&list, ff_value_of(unread->types[i].events));
        ff_buf_byte(&list, ')');
    }
    if (unread->other_events)
        ff_buf_printf(&list, " and %ju more", (uintmax_t)unread->other_events);
    ff_say(diag, unusual ? FF_WARNING : FF_NOTE,
           "%s: left out events that have stacks but are of no type that is read: %s", source,
           ff_buf_string(&list));
    ff_buf_free(&list);
}
