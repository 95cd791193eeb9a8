#include "filters/read/perf_script/advice.h"

#include "filters/read/perf_script/frame.h"
#include "stacks/chains.h"

/* What a frame says about the chain that it is in. */
enum {
    KNOWN = 1,
    USER = 2, /* a machine frame outside the kernel */
    KERNEL = 4,
    UNMAPPED = 8, /* its address lies in no module, so it is junk */
    UNNAMED = 16,
    ENTRY = 32,
    C_LIBRARY = 64,
    FIRST_OF_PROGRAM = 128, /* _start, which frame pointers seldom reach and DWARF does */
};

static unsigned find_signs(const struct ff_profile *profile, struct ff_frame frame)
{
    /* Without the dso field, as in the text that we write, junk cannot be told from code. */
    if (!frame.module && frame.kind == FF_KIND_UNKNOWN)
        return 0;
    if (frame.kind == FF_KIND_INLINED)
        return ff_is_thread_entry(ff_string(profile, frame.name)) ? ENTRY : 0;
    struct ff_span name = ff_string(profile, frame.name), module = ff_string(profile, frame.module);
    if (ff_span_is(module, "[unknown]"))
        return USER | UNMAPPED | UNNAMED;
    if (frame.kind == FF_KIND_KERNEL)
        return KERNEL;
    /* An offset, a version or a line may follow the function's name. */
    size_t end = 0;
    while (end < name.len && (ff_is_word(name.ptr[end]) || name.ptr[end] == '.'))
        end++;
    struct ff_span bare =
        ff_span_starts(ff_span_from(name, end), "::") ? name : ff_span_head(name, end);
    return USER | (ff_span_starts(name, "[") ? UNNAMED : 0) |
           (ff_is_thread_entry(bare) ? ENTRY : 0) | (ff_is_c_library(module) ? C_LIBRARY : 0) |
           (ff_span_is(bare, "_start") && !ff_span_has(module, "/ld-") ? FIRST_OF_PROGRAM : 0);
}

static unsigned learn_signs(struct ff_perf_adviser *adviser, struct ff_perf_step step)
{
    ff_frame_id id = step.frame;
    while (adviser->signs.count <= id)
        if (!ff_profile_allocated(adviser->worker->profile, FF_PUSH(adviser->signs, 0)))
            return 0;
    const struct ff_profile *profile = ff_block_lock_frames(adviser->worker);
    adviser->signs.items[id] = (uint8_t)(KNOWN | find_signs(profile, profile->frames.items[id]));
    ff_block_unlock_frames(adviser->worker);
    return adviser->signs.items[id];
}

static inline unsigned signs_at(struct ff_perf_adviser *adviser, struct ff_perf_step step)
{
    return step.frame < adviser->signs.count && adviser->signs.items[step.frame]
               ? adviser->signs.items[step.frame]
               : learn_signs(adviser, step);
}

static void blame(struct ff_perf_adviser *adviser, struct ff_perf_step step,
                  enum ff_perf_fault fault)
{
    uint32_t at = ff_map_get(&adviser->faults, step.frame, fault);
    if (at == FF_NONE) {
        at = (uint32_t)adviser->counts.count;
        if (!ff_profile_allocated(
                adviser->worker->profile,
                FF_PUSH(adviser->counts, (struct ff_perf_fault_count){step.frame, fault, 0}) &&
                    ff_map_put(&adviser->faults, step.frame, fault, at)))
            return;
    }
    adviser->counts.items[at].count++;
}

/* The outermost frames of a chain, past any junk. */
struct start {
    size_t first; /* the step of the first, or of the last junk if there is nothing else */
    unsigned signs[FF_OUTER_STEPS], count;
    bool junk, entry;
};

static struct start start_of(struct ff_perf_adviser *adviser, const struct ff_perf_step *steps,
                             size_t count)
{
    struct start start = {0};
    for (size_t i = 0; i < count && start.count < FF_OUTER_STEPS && !start.entry; i++) {
        unsigned signs = signs_at(adviser, steps[i]);
        start.entry = signs & ENTRY;
        if (signs & KERNEL)
            break;
        if (!(signs & USER))
            continue;
        if (!start.count)
            start.first = i;
        if (!start.count && (signs & UNMAPPED))
            start.junk = true;
        else
            start.signs[start.count++] = signs;
    }
    return start;
}

/* As for raw stacks: where a thread's first function has no name, a chain is whole if it reaches
 * the C library from another module, or runs a good way through stripped code and ends cleanly. */
static bool starts_in_stripped_code(struct start start)
{
    if (start.count < 2 || !(start.signs[0] & UNNAMED))
        return false;
    if (start.signs[0] & C_LIBRARY)
        return !(start.signs[1] & C_LIBRARY);
    return !start.junk && start.count == FF_OUTER_STEPS;
}

void ff_perf_judge(struct ff_perf_adviser *adviser, const struct ff_perf_step *steps, size_t count,
                   struct ff_span text)
{
    struct start start = start_of(adviser, steps, count);
    adviser->samples++;
    adviser->reaches_start |= (start.signs[0] & FIRST_OF_PROGRAM) != 0;
    if (start.entry || (!start.count && !start.junk))
        return;
    /* With libunwind, perf ends a DWARF chain so when the copy of the stack runs out. */
    if (ff_span_ends(ff_span_trim_end(text), "ffffffffffffffff [unknown] ([unknown])") &&
        start.count) {
        blame(adviser, steps[start.first], FF_PERF_SHORT_COPY);
        return;
    }
    /* Junk often leads round in a circle up to the limit. A true chain has none. */
    size_t depth = 0, sound = 0;
    for (size_t i = 0; count >= FF_DEFAULT_CHAIN_LIMIT && i < count; i++) {
        unsigned signs = signs_at(adviser, steps[i]);
        depth += (signs & (USER | KERNEL)) != 0;
        sound = (signs & UNMAPPED) && i + 1 < count ? i + 1 : sound;
    }
    bool at_limit = depth == FF_DEFAULT_CHAIN_LIMIT;
    if (!at_limit && starts_in_stripped_code(start))
        return;
    blame(adviser, steps[at_limit && sound ? sound : start.first],
          at_limit && !sound ? FF_PERF_AT_LIMIT : FF_PERF_NO_POINTER);
}

static void blame_module(struct ff_perf_advice *advice, struct ff_perf_fault_count found)
{
    ff_str module = advice->profile->frames.items[found.frame].module;
    uint32_t at = ff_map_get(&advice->by_module, module, 0);
    if (at == FF_NONE) {
        at = (uint32_t)advice->blame.count;
        if (!ff_profile_allocated(
                advice->profile, FF_PUSH(advice->blame, (struct ff_perf_blame){.module = module}) &&
                                     ff_map_put(&advice->by_module, module, 0, at)))
            return;
    }
    advice->blame.items[at].faults[found.fault] += found.count;
}

void ff_perf_adviser_finish(struct ff_perf_adviser *adviser, struct ff_perf_advice *advice)
{
    advice->samples += adviser->samples;
    advice->reaches_start |= adviser->reaches_start;
    for (size_t i = 0; i < adviser->counts.count; i++)
        blame_module(advice, adviser->counts.items[i]);
    free(adviser->signs.items);
    free(adviser->counts.items);
    ff_map_free(&adviser->faults);
}

static bool has_java(const struct ff_profile *profile)
{
    for (size_t i = 0; i < profile->frames.count; i++) {
        struct ff_frame frame = profile->frames.items[i];
        struct ff_span name = ff_string(profile, frame.name);
        if (ff_span_is(name, "java") || ff_span_is(name, "Interpreter") ||
            ff_span_ends(ff_string(profile, frame.module), "/libjvm.so"))
            return true;
    }
    return false;
}

static void advise(const struct ff_perf_advice *advice, enum ff_perf_fault fault,
                   const struct ff_read *read)
{
    uint64_t total = 0, most = 0;
    struct ff_span module = FF_SPAN("");
    for (size_t i = 0; i < advice->blame.count; i++) {
        uint64_t count = advice->blame.items[i].faults[fault];
        struct ff_span name = ff_string(advice->profile, advice->blame.items[i].module);
        total += count;
        if (count > most || (count == most && ff_span_compare(name, module) < 0)) {
            most = count;
            module = name;
        }
    }
    if (!ff_fault_is_notable(total, advice->samples))
        return;
    static const char *const words[][2] = {
        [FF_PERF_SHORT_COPY] = {FF_SHORT_COPY_SYMPTOM, FF_SHORT_COPY_CURE},
        [FF_PERF_AT_LIMIT] = {FF_AT_LIMIT_SYMPTOM, FF_AT_LIMIT_CURE},
        [FF_PERF_NO_POINTER] = {FF_NO_POINTER_SYMPTOM, FF_NO_POINTER_CURE},
    };
    bool no_pointer = fault == FF_PERF_NO_POINTER;
    struct ff_buf text = {0};
    ff_add_share_of_stacks(&text, read->source->name, total, advice->samples);
    ff_buf_text(&text, words[fault][0]);
    if (module.len)
        ff_add_faulty_module(
            &text, ff_span_is(module, "[unknown]") ? "unmapped memory" : module.ptr, most, total);
    /* With libdw, nothing in the text says that a chain was unwound with DWARF. */
    bool maybe_dwarf = no_pointer && advice->reaches_start;
    const char *cure = words[fault][1];
    if (no_pointer && ff_perf_is_jit_file(module))
        cure = has_java(advice->profile) ? FF_JAVA_POINTER_CURE : FF_JIT_POINTER_CURE;
    ff_warn(read->diag, "%s; %s%s", ff_buf_string(&text), cure,
            maybe_dwarf ? "; if it was recorded with DWARF, copy more stack with `--call-graph "
                          "dwarf,65528`"
                        : "");
    ff_buf_free(&text);
}

void ff_perf_advise(const struct ff_perf_advice *advice, const struct ff_read *read)
{
    for (unsigned fault = 0; fault < FF_PERF_FAULTS; fault++)
        advise(advice, fault, read);
}

void ff_perf_advice_free(struct ff_perf_advice *advice)
{
    free(advice->blame.items);
    ff_map_free(&advice->by_module);
}
