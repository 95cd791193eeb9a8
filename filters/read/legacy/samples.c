/* Holds the samples of a legacy profile, and makes stacks of them at its end. */
#include "filters/read/legacy/legacy.h"

struct ff_legacy ff_legacy_for(struct ff_read *read)
{
    return (struct ff_legacy){
        .read = read, .profile = read->profile, .stack = ff_printed_stack_for(read)};
}

void ff_legacy_add_column(struct ff_legacy *in, struct ff_span name, const char *unit)
{
    in->profile->primary = in->columns[in->column_count++] =
        ff_column(in->profile, name, unit, in->period != 0);
    in->profile->one_event = true;
}

struct ff_legacy_sample *ff_legacy_add_sample(struct ff_legacy *in)
{
    struct ff_legacy_sample sample = {.first = in->addresses.count};
    return ff_profile_allocated(in->profile, FF_PUSH(in->samples, sample))
               ? &in->samples.items[in->samples.count - 1]
               : NULL;
}

void ff_legacy_add_address(struct ff_legacy *in, uint64_t address)
{
    if (in->addresses.count >= FF_MAX_WHOLE_INPUT / sizeof address)
        in->profile->failure = "its stacks have more addresses than the limit of 134 million";
    if (!in->samples.count || in->profile->failure)
        return;
    struct ff_legacy_sample *sample = &in->samples.items[in->samples.count - 1];
    /* A return address can lie in the next line or function. The byte before it is the call's. */
    bool returns = !in->java && (sample->depth || !in->exact_leaf);
    if (ff_profile_allocated(in->profile, FF_PUSH(in->addresses, address - returns)))
        sample->depth++;
}

bool ff_legacy_add_addresses(struct ff_legacy *in, struct ff_span words)
{
    uint64_t address;
    for (struct ff_span word; (word = ff_span_word(&words)).len;) {
        if (!ff_span_hex_to_u64(word, &address))
            return false;
        ff_legacy_add_address(in, address);
    }
    return true;
}

static void drop_second_address(struct ff_legacy *in, struct ff_legacy_sample *sample)
{
    in->addresses.items[sample->first + 1] = in->addresses.items[sample->first];
    sample->first++;
    sample->depth--;
}

static uint64_t second_address(const struct ff_legacy *in, size_t index)
{
    const struct ff_legacy_sample *sample = &in->samples.items[index];
    return sample->depth > 1 ? in->addresses.items[sample->first + 1] : 0;
}

/* Old profilers left their signal handler under the leaf. pprof takes an address that is there in
 * 31 of 32 stacks for that. So do we, unless it has the name of some other function. */
static bool drop_signal_handler(struct ff_legacy *in)
{
    uint64_t commonest = 0;
    size_t lead = 0, count = 0, all = in->samples.count;
    for (size_t i = 0; i < all; i++) {
        commonest = lead ? commonest : second_address(in, i);
        lead = second_address(in, i) == commonest ? lead + 1 : lead - 1;
    }
    for (size_t i = 0; i < all; i++)
        count += second_address(in, i) == commonest;
    if (!commonest || count < all - all / 32)
        return false;
    struct ff_legacy_site site = ff_legacy_site(in, commonest);
    if (site.named && !site.in_profiler)
        return false;
    for (size_t i = 0; i < all; i++)
        if (second_address(in, i) == commonest)
            drop_second_address(in, &in->samples.items[i]);
    return true;
}

static ff_node_id stack_of(struct ff_legacy *in, const struct ff_legacy_sample *sample)
{
    /* The leaf may come twice: from the signal's context, and from unwinding. */
    bool repeated =
        in->exact_leaf && !in->java && sample->depth > 1 &&
        in->addresses.items[sample->first] == in->addresses.items[sample->first + 1] + 1;
    ff_node_id node = FF_ROOT;
    for (size_t i = sample->depth; i-- > 0;) {
        if (repeated && i == 1)
            continue;
        struct ff_legacy_site site = ff_legacy_site(in, in->addresses.items[sample->first + i]);
        if (in->profile->failure || (in->heap && site.in_profiler && node != FF_ROOT))
            break;
        node = ff_stack_from_leaf(in->profile, node, in->frames.items + site.first, site.count);
    }
    return node;
}

static void add_sample(struct ff_legacy *in, const struct ff_legacy_sample *sample)
{
    ff_node_id node = sample->node ? sample->node : stack_of(in, sample);
    for (size_t i = 0; i < in->column_count; i++) {
        uint64_t value = sample->values[in->period ? 0 : i], weight = value;
        if (in->period && i && __builtin_mul_overflow(value, in->period, &weight))
            weight = UINT64_MAX;
        if (weight)
            ff_add(in->profile, ff_row(in->profile, node, sample->labels, in->columns[i]),
                   ff_value_of(weight), in->period ? value : 0);
    }
}

void ff_legacy_finish(struct ff_legacy *in)
{
    ff_legacy_sort_mappings(in);
    if (in->period && !in->java && drop_signal_handler(in))
        drop_signal_handler(in);
    for (size_t i = 0; i < in->samples.count && !in->profile->failure; i++)
        add_sample(in, &in->samples.items[i]);
    ff_legacy_finish_names(in);
    ff_profile_allocated(in->profile, !in->text.failed);
    ff_printed_free(&in->stack);
    free(in->samples.items);
    free(in->addresses.items);
    free(in->mappings.items);
    free(in->sites.items);
    free(in->frames.items);
    ff_map_free(&in->variables);
    ff_map_free(&in->site_ids);
    ff_buf_free(&in->text);
}
