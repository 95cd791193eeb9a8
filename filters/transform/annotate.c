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

/* A profile that was written with --lines or --srcline has the place in its names already. */
static bool ends_in_place(struct ff_span name, struct ff_span file, uint32_t line)
{
    size_t colon = ff_span_last_index(name, ':');
    uint64_t number;
    return colon != FF_NOT_FOUND && colon >= file.len &&
           ff_span_to_u64(ff_span_from(name, colon + 1), &number) && number == line &&
           ff_span_equal((struct ff_span){name.ptr + colon - file.len, file.len}, file);
}

static bool annotate(void *context, struct ff_frame frame, struct ff_buf *name)
{
    const struct ff_step *step = context;
    const struct ff_filter_options *options = step->options;
    struct ff_span whole = ff_string(step->profile, frame.name), bare = whole;
    bool marked = ff_take_kind_suffix(&bare);
    ff_buf_span(name, bare);
    struct ff_span file = ff_span_basename(ff_string(step->profile, frame.file));
    if (options->lines && frame.line && !ends_in_place(bare, file, frame.line)) {
        if (frame.file)
            ff_buf_byte(name, ':');
        ff_buf_span(name, file);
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

static void warn_of_idle_options(const struct ff_step *step)
{
    const struct ff_filter_options *options = step->options;
    bool lines = false, kernel = false, jit = false;
    for (size_t i = 0; i < step->profile->frames.count; i++) {
        struct ff_frame frame = step->profile->frames.items[i];
        lines |= frame.line != 0;
        kernel |= is_kernel(step->profile, frame);
        jit |= frame.kind == FF_KIND_JIT;
    }
    if (options->lines && !lines)
        ff_warn(step->diag, "--lines does nothing: no frame has a line number");
    if (options->kernel && !kernel)
        ff_warn(step->diag, "--kernel does nothing: no frame is known to be the kernel's");
    if (options->jit && !jit)
        ff_warn(step->diag, "--jit does nothing: no frame is known to be JIT-compiled");
    if (options->all && !kernel && !jit)
        ff_warn(step->diag, "--all does nothing: no frame is known to be kernel or JIT code");
}

bool ff_annotate(const struct ff_step *step)
{
    const struct ff_filter_options *options = step->options;
    if (!options->lines && !options->kernel && !options->jit && !options->all)
        return true;
    if (step->profile->rows.count)
        warn_of_idle_options(step);
    ff_rename_frames(step->profile, annotate, (void *)step);
    return true;
}
