#include "tests/unit/support.h"

#include "pipeline/emit.h"
#include "pipeline/load.h"

static const struct ff_settings defaults;

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return (z ^ z >> 31) % bound;
}

void read_text(struct ff_profile *profile, struct ff_span text, const struct ff_settings *settings,
               unsigned wants)
{
    struct ff_error err = {0};
    struct ff_source source;
    if (!ff_profile_init(profile, wants, &err) ||
        !ff_source_open_memory(&source, text, "text", &err) ||
        !ff_load_source(profile, &source, settings ? &settings->read : &defaults.read, NULL, &err))
        fail_msg("%s", ff_error_text(&err).text);
    ff_source_close(&source);
}

const char *write_text(struct ff_buf *out, struct ff_profile *profile, const char *format)
{
    struct ff_error err = {0};
    struct ff_plan plan;
    out->len = 0;
    if (!ff_plan_memory(&plan, &defaults, format, out, &err) ||
        !ff_emit(profile, &plan, &defaults, NULL, &err))
        fail_msg("%s", ff_error_text(&err).text);
    ff_plan_free(&plan);
    return ff_buf_string(out);
}
