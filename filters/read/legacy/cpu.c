/* gperftools' CPU profile, in words of the machine that wrote it: a header, then a count, a depth
 * and that many addresses for each stack. The memory map follows as text. */
#include "base/clock.h"
#include "filters/read/legacy/legacy.h"

enum { HEADER_WORDS = 5, MAX_DEPTH = 1 << 16 };

struct layout {
    size_t word_size;
    bool big_endian, java;
    uint64_t period; /* in microseconds */
};

static uint64_t word_at(struct layout layout, struct ff_span bytes, size_t index)
{
    const unsigned char *at = (const unsigned char *)bytes.ptr + index * layout.word_size;
    uint64_t word = 0;
    for (size_t i = 0; i < layout.word_size; i++)
        word = word << 8 | at[layout.big_endian ? i : layout.word_size - 1 - i];
    return word;
}

/* The header is 0, 3, the version (1 for Java), the period and 0. */
static bool find_layout(struct ff_span head, struct layout *layout)
{
    for (unsigned i = 0; i < 4; i++) {
        *layout = (struct layout){.word_size = i & 2 ? 4 : 8, .big_endian = i & 1};
        if (head.len < HEADER_WORDS * layout->word_size || word_at(*layout, head, 0) ||
            word_at(*layout, head, 1) != 3 || word_at(*layout, head, 2) > 1 ||
            word_at(*layout, head, 4))
            continue;
        layout->java = word_at(*layout, head, 2);
        layout->period = word_at(*layout, head, 3);
        return layout->period && layout->period <= UINT32_MAX;
    }
    return false;
}

/* False if the input ends, or stops making sense, before the record that closes the stacks. */
static bool read_stacks(struct ff_legacy *in, struct layout layout)
{
    struct ff_source *source = in->read->source;
    for (;;) {
        struct ff_span bytes = ff_source_peek(source, 2 * layout.word_size);
        if (bytes.len < 2 * layout.word_size || word_at(layout, bytes, 1) > MAX_DEPTH)
            return false;
        uint64_t count = word_at(layout, bytes, 0), depth = word_at(layout, bytes, 1);
        size_t size = (2 + depth) * layout.word_size;
        bytes = ff_source_peek(source, size);
        if (bytes.len < size || in->profile->failure)
            return false;
        bool last = !count && depth == 1 && !word_at(layout, bytes, 2);
        struct ff_legacy_sample *sample = last ? NULL : ff_legacy_add_sample(in);
        if (sample)
            sample->values[0] = count;
        for (size_t i = 0; sample && i < depth; i++)
            ff_legacy_add_address(in, word_at(layout, bytes, 2 + i));
        ff_source_skip(source, size);
        if (last)
            return true;
    }
}

static bool read_cpu_profile(struct ff_read *read)
{
    struct layout layout;
    if (!find_layout(ff_source_peek(read->source, HEADER_WORDS * sizeof(uint64_t)), &layout))
        return ff_fail(read->err, "it lacks the header of a gperftools CPU profile");
    ff_source_skip(read->source, HEADER_WORDS * layout.word_size);
    struct ff_legacy in = ff_legacy_for(read);
    in.java = layout.java;
    in.exact_leaf = true;
    in.period = layout.period * FF_MICROSECOND;
    ff_legacy_add_column(&in, FF_SPAN("samples"), "samples");
    ff_legacy_add_column(&in, FF_SPAN("cpu"), "nanoseconds");
    bool whole = read_stacks(&in, layout);
    for (struct ff_span line; whole && ff_read_line(read, &line);)
        ff_legacy_map_line(&in, line);
    if (!whole && !read->options->strict)
        ff_warn(read->diag,
                "%s: it is cut off or damaged at byte %ju; the profiler completes it only when "
                "the program exits or calls ProfilerStop()",
                read->source->name, (uintmax_t)read->source->offset);
    ff_legacy_finish(&in);
    return whole || !read->options->strict ||
           ff_fail(read->err, "it is cut off or damaged at byte %ju",
                   (uintmax_t)read->source->offset);
}

static enum ff_match looks_like_cpu_profile(struct ff_span head, bool whole)
{
    (void)whole;
    return find_layout(head, &(struct layout){0}) ? FF_MATCH_CERTAIN : FF_MATCH_NO;
}

const struct ff_reader ff_gperftools_reader = {
    .name = "gperftools",
    .summary = "gperftools' binary CPU profiles",
    .binary = true,
    .probe = looks_like_cpu_profile,
    .read = read_cpu_profile,
};
