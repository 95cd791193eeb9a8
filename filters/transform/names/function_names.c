#include "filters/transform/names/function_names.h"

#include "filters/transform/names/interpreter.h"
#include "filters/transform/names/julia.h"
#include "filters/transform/names/namesakes.h"
#include "filters/transform/step.h"
#include "profile/kind.h"
#include "profile/merge.h"
#include "symbols/clojure_name.h"
#include "symbols/jitdump/julia_name.h"
#include "symbols/v8_name.h"

struct naming {
    const struct ff_filter_options *options;
    bool without_kinds, without_numbers, with_tiers;
    bool is_julia; /* C has names such as julia_set_2 too */
    bool *like_c;  /* by frame, from ff_julia_namesakes_of_c(), or NULL */
    struct ff_buf text;
};

static bool is_alphanumeric(char c)
{
    return ff_is_alpha(c) || ff_is_digit(c);
}

/* "App$$Lambda$52/1771243284.run" and "LambdaForm$MH+0x00007f3c.invoke" lose their numbers. */
static void add_without_numbers(struct ff_buf *out, struct ff_span name)
{
    size_t at = ff_span_find(name, "$$Lambda");
    at = at != FF_NOT_FOUND ? at + strlen("$$") : ff_span_find(name, "LambdaForm$");
    if (at == FF_NOT_FOUND) {
        ff_buf_span(out, name);
        return;
    }
    for (; at + 1 < name.len; at++) {
        if (!is_alphanumeric(name.ptr[at]) &&
            (name.ptr[at] != '$' || ff_is_digit(name.ptr[at + 1])))
            break;
    }
    ff_buf_span(out, ff_span_head(name, at));
    while (at + 1 < name.len && name.ptr[at] && strchr("$/.+", name.ptr[at]) &&
           ff_is_digit(name.ptr[at + 1]))
        for (at++; at < name.len && is_alphanumeric(name.ptr[at]);)
            at++;
    ff_buf_span(out, ff_span_from(name, at));
}

/* Other languages have names such as "Function:call", but with no tier or script. */
static bool is_from_v8(struct ff_span name, struct ff_v8_name *parts)
{
    return ff_v8_name_parse(name, parts) &&
           (parts->has_tier || parts->line.len || parts->is_builtin);
}

/* A name, and the ":file" and ":line" that --lines has added to it, if any. */
struct placed_name {
    struct ff_span function, file, line;
};

static struct placed_name split_place(struct ff_span name)
{
    size_t line = name.len;
    while (line && ff_is_digit(name.ptr[line - 1]))
        line--;
    size_t file = line && line < name.len && name.ptr[--line] == ':'
                      ? ff_span_last_index(ff_span_head(name, line), ':')
                      : FF_NOT_FOUND;
    if (file == FF_NOT_FOUND)
        file = line = name.len;
    return (struct placed_name){ff_span_head(name, file),
                                ff_span_from(ff_span_head(name, line), file),
                                ff_span_from(name, line)};
}

/* Python's names end in their file already, so "f re/app.py:app.py:12" becomes "f re/app.py:12". */
static bool repeats_file(struct placed_name name)
{
    size_t len = name.file.len;
    if (len < 2 || name.function.len <= len)
        return false;
    struct ff_span end = ff_span_from(name.function, name.function.len - len);
    return (end.ptr[0] == ' ' || end.ptr[0] == '/') &&
           ff_span_equal(ff_span_from(end, 1), ff_span_from(name.file, 1));
}

/* If the name is one of Julia's symbols or repeats its file, appends it as it is shown. */
static bool add_plainer(struct ff_buf *out, struct ff_span name, bool is_julia)
{
    struct placed_name placed = split_place(name);
    struct ff_span function = is_julia ? ff_julia_name(placed.function) : placed.function;
    bool repeats = repeats_file(placed);
    if (!repeats && function.len == placed.function.len)
        return false;
    ff_buf_span(out, function);
    if (!repeats)
        ff_buf_span(out, placed.file);
    ff_buf_span(out, placed.line);
    return true;
}

bool ff_add_source_name(struct ff_buf *out, struct ff_span name, bool is_julia)
{
    struct ff_clojure_name clojure = ff_clojure_name_parse(name);
    struct ff_v8_name v8;
    if (clojure.method)
        ff_clojure_name_add(out, &clojure, true);
    else if (is_from_v8(name, &v8))
        ff_v8_name_add(out, &v8);
    else
        return add_plainer(out, name, is_julia);
    return true;
}

/* Valgrind calls a function without a name by its address in its file, in 16 digits, and adds '2
 * within a recursion. Appends that as "[app+0x1f0]" if `name` is such. A larger address
 * than a file has is one in memory, from another profiler. */
static bool add_unnamed(struct ff_buf *out, struct ff_span name, struct ff_span module)
{
    size_t length = strlen("0x") + 16;
    uint64_t address;
    if (!module.len || name.len < length || !ff_span_starts(name, "0x") ||
        (name.len > length && name.ptr[length] != '\'') ||
        !ff_span_hex_to_u64(ff_span_head(name, length), &address) || address > UINT32_MAX)
        return false;
    ff_buf_printf(out, "[%.*s+0x%jx]", FF_SHOW(ff_span_basename(module)), (uintmax_t)address);
    ff_buf_span(out, ff_span_from(name, length));
    return true;
}

/* Leaves the frame's name in naming->text. If that is made from V8's, `v8` has its parts. */
static void name_frame(struct naming *naming, const struct ff_profile *profile, ff_frame_id frame,
                       struct ff_v8_name *v8)
{
    struct ff_buf *out = &naming->text;
    struct ff_span whole = ff_frame_name(profile, frame), name = whole;
    struct ff_span module = ff_string(profile, profile->frames.items[frame].module);
    ff_take_kind_suffix(&name);
    bool raw = naming->options->raw_names;
    struct ff_clojure_name clojure = ff_clojure_name_parse(name);
    out->len = 0;
    if (!raw && !naming->with_tiers && is_from_v8(name, v8)) {
        ff_v8_name_add(out, v8);
    } else {
        v8->place.len = 0;
        if (!raw && clojure.method)
            ff_clojure_name_add(out, &clojure, !naming->without_numbers);
        else if (raw ||
                 !(add_plainer(out, name, naming->is_julia) || add_unnamed(out, name, module)))
            (naming->without_numbers ? add_without_numbers : ff_buf_span)(out, name);
    }
    if (naming->like_c && naming->like_c[frame] && !ff_span_ends(name, FF_SUFFIX_WAKER))
        ff_buf_text(out, FF_JULIA_MARK);
    if (!naming->without_kinds)
        ff_buf_span(out, ff_span_from(whole, name.len));
}

static struct ff_clojure_name clojure_name_of(const struct ff_profile *profile, ff_frame_id frame)
{
    return ff_clojure_name_parse(ff_without_suffix(ff_frame_name(profile, frame)));
}

struct joining {
    struct ff_profile *profile;
    struct ff_clojure_name *names; /* by frame */
    bool reversed;
};

/* The inner method takes the outer one's place, since it has the line that was running. */
static uint32_t join_call(void *context, uint32_t above, ff_node_id node, ff_frame_id frame)
{
    const struct joining *j = context;
    struct ff_node parent = j->profile->nodes.items[above];
    ff_frame_id earlier = j->profile->nodes.items[j->profile->nodes.items[node].parent].frame;
    struct ff_clojure_name outer = j->names[j->reversed ? frame : earlier];
    struct ff_clojure_name inner = j->names[j->reversed ? earlier : frame];
    if (!outer.method || outer.method >= inner.method ||
        !ff_span_equal(outer.class_name, inner.class_name))
        return ff_child(j->profile, above, frame);
    return j->reversed ? above : ff_child(j->profile, parent.parent, frame);
}

static void join_clojure_calls(struct ff_profile *profile, bool reversed)
{
    struct joining j = {profile, ff_zeroed(profile->frames.count, sizeof *j.names), reversed};
    if (!ff_profile_allocated(profile, j.names))
        return;
    for (ff_frame_id id = 0; id < profile->frames.count; id++)
        j.names[id] = clojure_name_of(profile, id);
    ff_move_stacks(profile, FF_ROOT, join_call, &j);
    free(j.names);
}

static bool has_clojure_calls(const struct ff_profile *profile)
{
    for (ff_frame_id id = 0; id < profile->frames.count; id++)
        if (clojure_name_of(profile, id).method > FF_CLOJURE_INVOKE)
            return true;
    return false;
}

static bool hides_interpreter(const struct ff_profile *profile,
                              const struct ff_filter_options *options)
{
    return !options->interpreter_frames && !options->raw_names &&
           ff_has_interpreter_frames(profile);
}

static struct naming naming_for(const struct ff_profile *profile,
                                const struct ff_filter_options *options, bool keep_kinds)
{
    bool with_tiers = options->jit || options->all;
    return (struct naming){.options = options,
                           .without_kinds = !keep_kinds && !options->kernel && !with_tiers,
                           .without_numbers = ff_profile_is_diff(profile),
                           .is_julia = ff_has_julia_frames(profile),
                           .with_tiers = with_tiers};
}

/* Views group frames by name, so a new name needs no new tree. */
static void rename_in_place(struct ff_profile *profile, struct naming naming)
{
    bool diff = ff_profile_is_diff(profile);
    struct ff_namesakes namesakes = {.diff = diff, .one_build = !diff && !profile->summed};
    if (naming.is_julia && !naming.options->raw_names)
        naming.like_c = ff_julia_namesakes_of_c(profile);
    for (ff_frame_id id = 1; id < profile->frames.count; id++) {
        struct ff_v8_name v8 = {0};
        name_frame(&naming, profile, id, &v8);
        if (!ff_span_equal(ff_buf_view(&naming.text), ff_frame_name(profile, id)))
            profile->frames.items[id].name = ff_intern(profile, ff_buf_view(&naming.text));
        if (!naming.options->raw_names)
            ff_namesakes_add(&namesakes, profile, id, &v8);
    }
    ff_namesakes_compare(&namesakes, profile);
    for (ff_frame_id id = 1; id < profile->frames.count; id++)
        if (ff_namesakes_name(&namesakes, profile, id, &naming.text))
            profile->frames.items[id].name = ff_intern(profile, ff_buf_view(&naming.text));
    ff_profile_allocated(profile, !naming.text.failed && !namesakes.failed);
    ff_namesakes_free(&namesakes);
    free(naming.like_c);
    ff_buf_free(&naming.text);
}

static const struct ff_profile *rename_copy(const struct ff_profile *profile,
                                            struct ff_profile *copy, struct naming naming,
                                            struct ff_error *err)
{
    if (!ff_profile_copy(copy, profile, err))
        return NULL;
    if (!naming.options->raw_names && has_clojure_calls(copy))
        join_clojure_calls(copy, naming.options->reverse);
    if (!naming.options->raw_names && ff_has_julia_wrappers(copy))
        ff_join_julia_wrappers(copy);
    if (hides_interpreter(copy, naming.options))
        ff_hide_interpreter_frames(copy);
    rename_in_place(copy, naming);
    return ff_profile_ok(copy, err) ? copy : NULL;
}

static bool may_change(const struct ff_profile *profile, struct naming naming)
{
    bool changes = hides_interpreter(profile, naming.options);
    for (ff_frame_id id = 1; !changes && id < profile->frames.count; id++) {
        name_frame(&naming, profile, id, &(struct ff_v8_name){0});
        changes = profile->frames.items[id].symbol ||
                  !ff_span_equal(ff_buf_view(&naming.text), ff_frame_name(profile, id));
    }
    ff_buf_free(&naming.text);
    return changes;
}

const struct ff_profile *ff_with_function_names(const struct ff_profile *profile,
                                                struct ff_profile *copy,
                                                const struct ff_filter_options *options,
                                                struct ff_error *err)
{
    struct naming naming = naming_for(profile, options, false);
    return may_change(profile, naming) ? rename_copy(profile, copy, naming, err) : profile;
}

const struct ff_profile *ff_view_names_begin(struct ff_view_names *names,
                                             struct ff_profile *profile,
                                             const struct ff_filter_options *options,
                                             bool keep_kinds, struct ff_error *err)
{
    *names = (struct ff_view_names){.profile = profile};
    struct naming naming = naming_for(profile, options, keep_kinds);
    if (has_clojure_calls(profile) || ff_has_julia_wrappers(profile) ||
        hides_interpreter(profile, options))
        return rename_copy(profile, &names->copy, naming, err);
    names->as_read = ff_unset_ids(profile->frames.count);
    if (ff_profile_allocated(profile, names->as_read)) {
        for (ff_frame_id id = 0; id < profile->frames.count; id++)
            names->as_read[id] = profile->frames.items[id].name;
        rename_in_place(profile, naming);
    }
    return ff_profile_ok(profile, err) ? profile : NULL;
}

void ff_view_names_end(struct ff_view_names *names)
{
    for (ff_frame_id id = 0; names->as_read && id < names->profile->frames.count; id++)
        names->profile->frames.items[id].name = names->as_read[id];
    free(names->as_read);
    ff_profile_free(&names->copy);
}
