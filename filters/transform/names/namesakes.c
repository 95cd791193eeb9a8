#include "filters/transform/names/namesakes.h"

#include "profile/kind.h"
#include "profile/used.h"
#include "symbols/signature.h"

enum evidence { NOTHING, SIGNATURE, START, SCRIPT };

struct ff_namesake {
    ff_frame_id frame;
    ff_str name;
    enum evidence evidence;
    ff_str module;           /* in which a START lies */
    struct ff_span detail;   /* equal for frames of one function */
    struct ff_span function; /* with a SCRIPT, the name without it */
    uint32_t number;         /* of a START among its namesakes, from 1 */
};

void ff_namesakes_add(struct ff_namesakes *namesakes, const struct ff_profile *profile,
                      ff_frame_id frame, const struct ff_v8_name *v8)
{
    const struct ff_frame *known = &profile->frames.items[frame];
    struct ff_namesake entry = {frame, known->name, .detail = ff_string(profile, known->symbol)};
    if (v8->place.len && namesakes->one_build) {
        entry.evidence = SCRIPT;
        entry.detail = v8->place;
        entry.function = v8->function;
    } else if (!ff_span_starts(entry.detail, FF_START_MARK)) {
        entry.evidence = entry.detail.len ? SIGNATURE : NOTHING;
    } else if (namesakes->one_build) {
        entry.evidence = START;
        entry.module = known->module;
    }
    if (entry.evidence || namesakes->diff)
        namesakes->failed |= !FF_PUSH(namesakes->frames, entry);
}

static int compare_groups(const struct ff_namesake *x, const struct ff_namesake *y)
{
    return x->name != y->name           ? FF_ORDER(x->name, y->name)
           : x->evidence != y->evidence ? FF_ORDER(x->evidence, y->evidence)
                                        : FF_ORDER(x->module, y->module);
}

static int compare_entries(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_namesake *x = a, *y = b;
    int order = compare_groups(x, y);
    return order ? order : ff_span_compare(x->detail, y->detail);
}

/* Numbers the distinct details of a sorted group, and returns how many there are. */
static uint32_t number_details(struct ff_namesake *group, size_t count)
{
    uint32_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        distinct +=
            group[i].detail.len && (!i || !ff_span_equal(group[i].detail, group[i - 1].detail));
        group[i].number = distinct;
    }
    return distinct;
}

static void read_signatures(struct ff_namesakes *namesakes, struct ff_namesake *group, size_t count)
{
    struct ff_buf text = {0};
    for (size_t i = 0; i < count; i++) {
        if (i && group[i].number == group[i - 1].number) {
            group[i].detail = group[i - 1].detail;
            continue;
        }
        text.len = 0;
        ff_signature(&text, group[i].detail);
        const char *copy = ff_arena_copy(&namesakes->texts, ff_buf_view(&text));
        namesakes->failed |= !copy || text.failed;
        group[i].detail = copy ? (struct ff_span){copy, text.len} : FF_SPAN("");
    }
    ff_buf_free(&text);
    ff_sort(group, count, sizeof *group, compare_entries, NULL);
}

static void drop_unused(struct ff_namesakes *namesakes, const struct ff_profile *profile)
{
    bool *used = ff_used_frames(profile, FF_ALL_COLUMNS);
    namesakes->failed |= !used;
    if (!used)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < namesakes->frames.count; i++)
        if (namesakes->frames.items[i].evidence || used[namesakes->frames.items[i].frame])
            namesakes->frames.items[kept++] = namesakes->frames.items[i];
    namesakes->frames.count = kept;
    free(used);
}

void ff_namesakes_compare(struct ff_namesakes *namesakes, const struct ff_profile *profile)
{
    if (namesakes->diff)
        drop_unused(namesakes, profile);
    struct ff_namesake *entries = namesakes->frames.items;
    size_t count = namesakes->frames.count;
    namesakes->places = ff_unset_ids(profile->frames.count);
    namesakes->failed |= !namesakes->places;
    ff_sort(entries, count, sizeof *entries, compare_entries, NULL);
    for (size_t first = 0, end = 0; first < count && !namesakes->failed; first = end) {
        while (end < count && compare_groups(&entries[first], &entries[end]) == 0)
            end++;
        struct ff_namesake *group = &entries[first];
        /* If one run lacks signatures, they would make its function look replaced. */
        bool partly_known = first && group[-1].name == group->name && !group[-1].evidence;
        if (!group->evidence || partly_known || number_details(group, end - first) < 2)
            continue;
        if (group->evidence == SIGNATURE)
            read_signatures(namesakes, group, end - first);
        if (number_details(group, end - first) < 2)
            continue;
        for (size_t i = first; i < end; i++)
            namesakes->places[entries[i].frame] = (uint32_t)i;
    }
}

bool ff_namesakes_name(const struct ff_namesakes *namesakes, const struct ff_profile *profile,
                       ff_frame_id frame, struct ff_buf *out)
{
    if (namesakes->failed || namesakes->places[frame] == FF_NONE)
        return false;
    const struct ff_namesake *entry = &namesakes->frames.items[namesakes->places[frame]];
    struct ff_span whole = ff_string(profile, entry->name), name = ff_without_suffix(whole);
    out->len = 0;
    if (entry->evidence == SCRIPT) {
        ff_buf_span(out, entry->function.len ? entry->function : FF_SPAN("(anonymous)"));
        ff_buf_byte(out, ' ');
    } else {
        ff_buf_span(out, name);
    }
    if (entry->evidence == START)
        ff_buf_printf(out, " (#%u)", entry->number);
    else
        ff_buf_span(out, entry->detail);
    ff_buf_span(out, ff_span_from(whole, name.len));
    return true;
}

void ff_namesakes_free(struct ff_namesakes *namesakes)
{
    free(namesakes->frames.items);
    free(namesakes->places);
    ff_arena_free(&namesakes->texts);
}
