#include "analysis/callers.h"

#include "profile/kind.h"

/* A frame with a source file is better evidence than one without: in a Python program with a C
 * interpreter, or a C++ program with a stripped library, it is the one to name. */
enum owner { LIBRARY, KERNEL, OWN, OWN_WITH_SOURCE };

/* Each list is separated by '|'. */
static const char library_files[] =
    "/usr/include/|/usr/lib/|/usr/lib64/|/usr/local/include/|/usr/local/lib/|/usr/local/go/|"
    "/include/c++/|/sysdeps/|/rustc/|/rustlib/|/.cargo/|/pkg/mod/|/vendor/|/third_party/|"
    "/lib/python2|/lib/python3|-packages/|<frozen |/node_modules/|node:|/gems/|/lib/ruby/|"
    "/share/julia/";
static const char library_modules[] = "libc.|libc-|libm.|ld-|libpthread|libstdc++|libc++|libgcc|"
                                      "libjvm|libpython|libnode|python|[";
static const char library_names[] =
    "[|0x|__|_start|_dl_|_int_|_IO_|_rt0_|start_thread|operator new|operator delete|"
    "std::|<std::|core::|<core::|alloc::|<alloc::|hashbrown::|boost::|absl::|"
    "java.|java/|javax.|javax/|jdk.|jdk/|sun.|sun/|com.sun.|com/sun/|scala.|scala/|kotlin.|kotlin/|"
    "clojure.|clojure/|Interpreter|call_stub|"
    "_Py|PyEval_|PyObject_|PyRun_|Py_|pymain_|v8::|node::|Builtins_|uv_|(root)|(program)|"
    "runtime.|runtime/|internal/|reflect.|syscall.|sync.|sync/|sort.|slices.|maps.|strings.|bytes.|"
    "strconv.|fmt.|bufio.|io.|os.|time.|math.|math/|regexp.|regexp/|net.|net/|encoding/|compress/|"
    "crypto/|hash/|container/|unicode/|database/|text/|html/|testing.";
static const char library_functions[] = "clone|clone3|malloc|calloc|realloc|free|cfree|qsort|"
                                        "qsort_r|msort_with_tmp|read|write|printf|fprintf|snprintf";
/* Folded text does not mark kernel frames, but these are the ways into the kernel. */
static const char kernel_entries[] = "entry_SYS|asm_exc_|asm_sysvec_|asm_common_|ret_from_fork|el0";
/* Nor does it mark a process's name, but these start a stack, so what is under them is one. */
static const char stack_starts[] = "_start|__libc_start|clone|__clone|start_thread|_rt0_|"
                                   "runtime.goexit|ret_from_fork|[";

static bool any_of(const char *list, struct ff_span text,
                   bool (*test)(struct ff_span text, struct ff_span item))
{
    for (struct ff_span rest = ff_span_of(list); text.len && rest.len;)
        if (test(text, ff_span_split(&rest, '|')))
            return true;
    return false;
}

static bool starts_with(struct ff_span text, struct ff_span item)
{
    return ff_span_equal(ff_span_head(text, item.len), item);
}

static bool holds(struct ff_span text, struct ff_span item)
{
    return memmem(text.ptr, text.len, item.ptr, item.len) != NULL;
}

static enum owner owner_of(const struct ff_profile *profile, const struct ff_frame *frame)
{
    struct ff_span name = ff_string(profile, frame->name), file = ff_string(profile, frame->file),
                   module = ff_string(profile, frame->module);
    if (frame->kind == FF_KIND_KERNEL || ff_take_kind_suffix(&name) == FF_KIND_KERNEL ||
        any_of(kernel_entries, name, starts_with))
        return KERNEL;
    bool scripted = frame->kind == FF_KIND_INTERPRETED || frame->kind == FF_KIND_JIT;
    bool installed = ff_span_has(module, ".so") &&
                     (ff_span_starts(module, "/lib") || any_of(library_files, module, holds));
    /* Python's and JavaScript's names often end in their file. */
    if (!name.len || frame->kind == FF_KIND_PROCESS || frame->kind == FF_KIND_SYNTHETIC ||
        any_of(library_files, file, holds) || any_of(library_files, name, holds) ||
        (!scripted &&
         (installed || any_of(library_modules, ff_span_basename(module), starts_with))) ||
        (any_of(library_names, name, starts_with) && !(scripted && ff_span_starts(name, "__"))) ||
        (!module.len && !file.len && any_of(library_functions, name, ff_span_equal)))
        return LIBRARY;
    return file.len || scripted ? OWN_WITH_SOURCE : OWN;
}

static bool find_nearest(struct ff_callers *callers)
{
    const struct ff_profile *profile = callers->profile;
    uint32_t *owners = ff_unset_ids(profile->frames.count);
    bool *in_kernel = ff_zeroed(profile->nodes.count, sizeof *in_kernel);
    bool ok = owners && in_kernel;
    if (ok)
        owners[0] = LIBRARY;
    for (size_t i = 1; ok && i < profile->nodes.count; i++) {
        ff_node_id parent = profile->nodes.items[i].parent;
        ff_frame_id frame = parent ? profile->nodes.items[parent].frame : 0;
        if (owners[frame] == FF_NONE)
            owners[frame] = owner_of(profile, &profile->frames.items[frame]);
        uint32_t above = callers->nearest[parent];
        if (parent && profile->nodes.items[parent].parent == FF_ROOT &&
            any_of(stack_starts, ff_frame_name(profile, profile->nodes.items[i].frame),
                   starts_with))
            continue;
        in_kernel[i] = in_kernel[parent] || owners[frame] == KERNEL;
        callers->nearest[i] =
            !in_kernel[i] && owners[frame] >= FF_MAX(owners[above], OWN) ? frame : above;
    }
    free(owners);
    free(in_kernel);
    return ok;
}

bool ff_callers_init(struct ff_callers *callers, const struct ff_profile *profile,
                     const struct ff_function_tree *tree)
{
    *callers = (struct ff_callers){
        .profile = profile,
        .tree = tree,
        .nearest = ff_zeroed(profile->nodes.count, sizeof *callers->nearest),
        .next = ff_zeroed(profile->nodes.count, sizeof *callers->next),
        .first = ff_zeroed(tree->functions.count, sizeof *callers->first),
        .by_frame = ff_zeroed(profile->frames.count, sizeof *callers->by_frame),
        .by_name = ff_zeroed(profile->strings.texts.count, sizeof *callers->by_name),
    };
    if (!callers->nearest || !callers->next || !callers->first || !callers->by_frame ||
        !callers->by_name)
        return false;
    for (ff_node_id node = 1; node < profile->nodes.count; node++) {
        uint32_t place = tree->view.index[node];
        if (place == FF_NONE || !tree->outermost[place])
            continue;
        callers->next[node] = callers->first[tree->function[place]];
        callers->first[tree->function[place]] = node;
    }
    return find_nearest(callers);
}

void ff_callers_free(struct ff_callers *callers)
{
    free(callers->nearest);
    free(callers->next);
    free(callers->first);
    free(callers->by_frame);
    free(callers->by_name);
    *callers = (struct ff_callers){0};
}

void ff_add_up_amounts(struct ff_amounts *amounts, const struct ff_profile *profile)
{
    for (size_t node = profile->nodes.count; node-- > 1;)
        for (int side = 0; side < 2; side++)
            amounts[profile->nodes.items[node].parent].side[side] += amounts[node].side[side];
}

/* The function with more of the change wins. Within it, the line that costs most now does, since
 * the lines of the old code may have moved. */
static bool is_better(const struct ff_callers *callers, ff_frame_id a, ff_frame_id b)
{
    const struct ff_profile *profile = callers->profile;
    const struct ff_frame *x = &profile->frames.items[a], *y = &profile->frames.items[b];
    int order = FF_ORDER(callers->by_name[x->name], callers->by_name[y->name]);
    if (!order)
        order = ff_span_compare(ff_string(profile, x->name), ff_string(profile, y->name));
    for (int side = FF_AFTER; !order && side >= FF_BEFORE; side--)
        order = FF_ORDER(callers->by_frame[a].side[side], callers->by_frame[b].side[side]);
    if (!order)
        order = ff_span_compare(ff_string(profile, x->file), ff_string(profile, y->file));
    return order ? order > 0 : x->line > y->line;
}

struct ff_caller ff_find_caller(struct ff_callers *callers, uint32_t function,
                                const struct ff_amounts *totals, bool grew)
{
    const struct ff_profile *profile = callers->profile;
    const struct ff_frame *frames = profile->frames.items;
    ff_node_id first = callers->first[function];
    for (ff_node_id node = first; node; node = callers->next[node]) {
        ff_frame_id frame = callers->nearest[node];
        callers->by_name[frames[frame].name] += totals[node].side[grew] - totals[node].side[!grew];
        for (int side = 0; side < 2; side++)
            callers->by_frame[frame].side[side] += totals[node].side[side];
    }
    ff_frame_id best = callers->nearest[first];
    for (ff_node_id node = first; node; node = callers->next[node])
        if (is_better(callers, callers->nearest[node], best))
            best = callers->nearest[node];
    for (ff_node_id node = first; node; node = callers->next[node]) {
        callers->by_name[frames[callers->nearest[node]].name] = 0;
        callers->by_frame[callers->nearest[node]] = (struct ff_amounts){0};
    }
    return (struct ff_caller){ff_string(profile, frames[best].name),
                              ff_string(profile, frames[best].file), frames[best].line};
}
