/* --lines, --kernel and --jit put what is known of a frame into its name. */
#include "filters/transform/step.h"
#include "profile/kind.h"

/* As in stackcollapse-perf.pl, any module in brackets counts, so the vDSO does too. */
static bool is_kernel(const struct ff_profile *profile, struct ff_frame frame)
{
    struct ff_span module = ff_string(profile, frame.module);
    return !ff_span_is(module, "[unknown]") &&
           (frame.kind == FF_KIND_KERNEL || ff_span_starts(module, "["));
}

static bool annotate(void *context, struct ff_frame frame, struct ff_buf *name)
{
    const struct ff_step *step = context;
    const struct ff_filter_options *options = step->options;
    struct ff_span whole = ff_string(step->profile, frame.name), bare = whole;
    bool marked = ff_take_kind_suffix(&bare);
    ff_buf_span(name, bare);
    if (options->lines && frame.line) {
        if (frame.file)
            ff_buf_byte(name, ':');
        ff_buf_span(name, ff_span_basename(ff_string(step->profile, frame.file)));
        ff_buf_printf(name, ":%u", frame.line);
    }
    if (marked)
        ff_buf_span(name, ff_span_from(whole, bare.len));
    else if ((options->kernel || options->all) && is_kernel(step->profile, frame))
        ff_buf_text(name, FF_SUFFIX_KERNEL);
    else if ((options->jit || options->all) && frame.kind == FF_KIND_JIT)
        ff_buf_text(name, FF_SUFFIX_JIT);
    return true;
}

bool ff_annotate(const struct ff_step *step)
{
    const struct ff_filter_options *options = step->options;
    if (options->lines || options->kernel || options->jit || options->all)
        ff_rename_frames(step->profile, annotate, (void *)step);
    return true;
}
