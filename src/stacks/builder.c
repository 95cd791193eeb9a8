#include "stacks/builder.h"

#include "profile/labels.h"
#include "stacks/chains.h"

enum { LOOK_AHEAD = 32 };

static inline const struct ff_stacks_site_frames *frames_of(struct ff_stacks_names *names,
                                                            uint32_t site)
{
    if (!names->frames.items[site].count)
        ff_stacks_name_site(names, site);
    return &names->frames.items[site];
}

static struct ff_stacks_root root_of(struct ff_stacks_names *names,
                                     const struct ff_stacks_identity *identity)
{
    struct ff_profile *profile = names->profile;
    struct ff_thread thread = {{identity->name, identity->name_len}, identity->pid, identity->tid};
    ff_labels_id labels = ff_thread_labels(profile, thread);
    if (identity->root[0] && !names->options->tid)
        thread.name = ff_span_of(identity->root);
    ff_frame_id frame = ff_thread_frame(profile, thread, names->options->pid, names->options->tid);
    return (struct ff_stacks_root){ff_child(profile, FF_ROOT, frame), labels};
}

static bool truncates(enum ff_stacks_fault fault)
{
    return fault == FF_FAULT_SHORT_COPY || fault == FF_FAULT_CUT;
}

bool ff_stacks_builder_begin(struct ff_stacks_builder *builder, const struct ff_stacks_batch *batch)
{
    struct ff_stacks_names *names = &builder->names;
    struct ff_profile *profile = names->profile;
    size_t known = names->sites.count;
    if (!ff_profile_allocated(profile, ff_stacks_names_adopt(names, batch) &&
                                           FF_RESERVE(builder->roots, batch->threads.count)))
        return false;
    ff_stacks_name_sites(names, known, &batch->lookups);
    for (size_t i = 0; i < batch->threads.count; i++)
        builder->roots.items[i] = root_of(names, &batch->threads.items[i]);
    for (size_t i = 0; i < batch->items.count && !builder->truncated; i++)
        if (truncates(batch->items.items[i].fault))
            builder->truncated = ff_named_frame(profile, FF_SPAN("[truncated]"), FF_KIND_SYNTHETIC);
    return !profile->failure;
}

static struct ff_stacks_module *module_at(const struct ff_stacks_names *names,
                                          const struct ff_stacks_path *path, size_t step)
{
    return names->sites.items[path->steps.items[step].site].module;
}

static struct ff_stacks_module *to_blame(struct ff_stacks_module *module)
{
    return module->kernel ? module->kernel : module;
}

/* No one misses the names of frames that views leave out. */
static bool is_hidden(const struct ff_stacks_module *module)
{
    return module->build && module->runtime->hidden_in_views;
}

/* Without frame pointers a walk follows junk, which often leads round in a circle up to the limit.
 * A true chain has no address outside every mapping. Returns the step within the innermost such
 * address, or 0 if there is none. */
static size_t end_of_junk(struct ff_stacks_names *names, const struct ff_stacks_path *path,
                          const struct ff_stacks_item *item)
{
    for (size_t i = item->user_depth; i-- > 1;)
        if (frames_of(names, path->steps.items[i - 1].site)->flags & FF_SITE_UNMAPPED)
            return i;
    return 0;
}

/* Nothing marks the true end of a frame pointer chain. It counts as complete if it reaches a
 * function with which threads start; or, where that function has no name, if it reaches the C
 * library from another module, or runs a good way through stripped code and ends cleanly. */
static bool starts_at_entry(struct ff_stacks_names *names, const struct ff_stacks_path *path,
                            const struct ff_stacks_item *item, size_t outer)
{
    size_t end = FF_MIN(item->user_depth, outer + FF_OUTER_STEPS);
    for (size_t i = outer; i < end; i++)
        if (frames_of(names, path->steps.items[i].site)->flags & FF_SITE_ENTRY)
            return item->fault == FF_FAULT_NO_POINTER || item->fault == FF_FAULT_NO_RULE || i == 0;
    if (outer + 1 >= end || item->fault != FF_FAULT_NO_POINTER ||
        !(frames_of(names, path->steps.items[outer].site)->flags & FF_SITE_UNNAMED))
        return false;
    if (module_at(names, path, outer)->c_library)
        return !module_at(names, path, outer + 1)->c_library;
    return !outer && item->user_depth >= FF_OUTER_STEPS;
}

/* Decides whether a suspected fault is real, and attributes it to the outermost module reached. */
static void judge(struct ff_stacks_names *names, const struct ff_stacks_path *path,
                  const struct ff_stacks_item *item, struct ff_stacks_place *place)
{
    size_t outer = 0;
    while (outer + 1 < item->user_depth &&
           (frames_of(names, path->steps.items[outer].site)->flags & FF_SITE_UNMAPPED))
        outer++;
    if (!path->steps.count || starts_at_entry(names, path, item, outer))
        return;
    place->fault = item->fault;
    bool at_limit = item->fault == FF_FAULT_AT_LIMIT || item->fault == FF_FAULT_AT_BPF_LIMIT;
    size_t sound = at_limit ? end_of_junk(names, path, item) : 0;
    if (sound) {
        place->fault = FF_FAULT_NO_POINTER;
        outer = sound;
    }
    place->faulty_module = to_blame(module_at(names, path, outer));
    place->truncated = truncates(item->fault);
    place->broken = !place->truncated && item->fault != FF_FAULT_NO_CHAIN;
}

static void find_nodes(struct ff_profile *profile, struct ff_stacks_paths *paths, ff_node_id parent)
{
    struct ff_call *call = paths->calls.items, *end = call + paths->calls.count;
    for (; call < end; parent = call[-1].node) {
        if (!paths->in_tree) {
            call->node = ff_child(profile, parent, call->frame);
            call++;
        } else if (ff_tree_lane_follows(paths->in_tree, parent, call->frame)) {
            call++->node = parent + 1;
        } else {
            call += ff_tree_lane_extend(paths->in_tree, parent, call, (size_t)(end - call));
        }
    }
}

/* Lists the calls of the steps that are not built. Each step's `node` is set to its last call's
 * place in the list. False if memory ran out. */
static bool list_calls(struct ff_stacks_builder *builder, struct ff_stacks_paths *paths,
                       struct ff_stacks_path *path)
{
    struct ff_stacks_names *names = &builder->names;
    uint32_t tableless = path->built ? path->steps.items[path->built - 1].tableless : FF_NONE;
    size_t count = 0;
    if (!FF_RESERVE(paths->calls, 1))
        return false;
    if (path->truncated && !path->built)
        paths->calls.items[count++].frame = builder->truncated;
    for (size_t i = path->built; i < path->steps.count; i++) {
        struct ff_stacks_step *step = &path->steps.items[i];
        struct ff_stacks_site_frames frames = *frames_of(names, step->site);
        if (!FF_RESERVE(paths->calls, count + frames.count))
            return false;
        if (frames.count == 1)
            paths->calls.items[count++].frame = frames.first;
        else
            for (size_t f = 0; f < frames.count; f++)
                paths->calls.items[count++].frame = names->pool.items[frames.first + f];
        /* No one misses the names of the C library's code that starts a thread. */
        if ((frames.flags & FF_SITE_NO_TABLE) &&
            !(i < FF_OUTER_STEPS && module_at(names, path, i)->c_library))
            tableless = step->site;
        step->tableless = tableless;
        step->node = (ff_node_id)count - 1;
    }
    paths->calls.count = count;
    return true;
}

/* Sets `leaf` to the last step, or to one that stands for the root. False if memory ran out. */
static bool build_steps(struct ff_stacks_builder *builder, struct ff_stacks_paths *paths,
                        struct ff_stacks_path *path, struct ff_stacks_step *leaf)
{
    struct ff_stacks_step *steps = path->steps.items;
    if (!list_calls(builder, paths, path))
        return false;
    find_nodes(builder->names.profile, paths,
               path->built ? steps[path->built - 1].node : path->root.node);
    for (; path->built < path->steps.count; path->built++)
        steps[path->built].node = paths->calls.items[steps[path->built].node].node;
    ff_node_id base = paths->calls.count ? paths->calls.items[0].node : path->root.node;
    *leaf = path->built ? steps[path->built - 1] : (struct ff_stacks_step){FF_NONE, base, FF_NONE};
    return true;
}

struct ff_stacks_place ff_stacks_build(struct ff_stacks_builder *builder,
                                       struct ff_stacks_paths *paths,
                                       const struct ff_stacks_batch *batch,
                                       struct ff_stacks_cursor *cursor)
{
    struct ff_stacks_names *names = &builder->names;
    const struct ff_stacks_item *item = &batch->items.items[cursor->item++];
    struct ff_stacks_path *path = &paths->lanes[item->lane];
    size_t depth = (size_t)item->kept + item->added;
    struct ff_profile *own = paths->in_tree ? paths->in_tree->own : names->profile;
    if (own->failure || !(FF_RESERVE(path->steps, depth) || ff_profile_allocated(own, false)))
        return (struct ff_stacks_place){0};
    if (item->new_thread)
        path->root = builder->roots.items[cursor->thread++];
    const uint32_t *sites = batch->path.items;
    for (size_t i = item->kept, at = cursor->path; i < depth; i++, at++) {
        path->steps.items[i].site = sites[at];
        if (at + LOOK_AHEAD < batch->path.count)
            ff_prefetch(&names->frames.items[sites[at + LOOK_AHEAD]]);
    }
    cursor->path += item->added;
    path->steps.count = depth;

    struct ff_stacks_place place = {.labels = path->root.labels};
    if (item->fault)
        judge(names, path, item, &place);
    path->built = place.truncated == path->truncated ? FF_MIN(path->built, item->kept) : 0;
    path->truncated = place.truncated;
    struct ff_stacks_step leaf;
    if (!build_steps(builder, paths, path, &leaf)) {
        ff_profile_allocated(own, false);
        return (struct ff_stacks_place){0};
    }
    place.node = leaf.node;
    uint32_t unnamed = leaf.tableless;
    if (unnamed == FF_NONE && depth && (frames_of(names, leaf.site)->flags & FF_SITE_UNNAMED))
        unnamed = leaf.site;
    place.unnamed = unnamed != FF_NONE && !is_hidden(names->sites.items[unnamed].module);
    place.unnamed_module = place.unnamed ? to_blame(names->sites.items[unnamed].module) : NULL;
    return place;
}

void ff_stacks_tally(struct ff_stacks_builder *builder, const struct ff_stacks_place *place,
                     uint64_t count)
{
    builder->counts.samples += count;
    builder->counts.truncated += place->truncated ? count : 0;
    builder->counts.broken += place->broken ? count : 0;
    builder->counts.unnamed += place->unnamed ? count : 0;
    if (place->faulty_module)
        place->faulty_module->faults[place->fault] += count;
    if (place->unnamed_module)
        place->unnamed_module->faults[FF_FAULT_UNNAMED] += count;
}

void ff_stacks_builder_expire(struct ff_stacks_builder *builder)
{
    ff_stacks_names_expire(&builder->names);
    for (size_t i = 0; i < FF_STACKS_LANES; i++)
        builder->paths.lanes[i].built = 0;
}

void ff_stacks_paths_free(struct ff_stacks_paths *paths)
{
    for (size_t i = 0; i < FF_STACKS_LANES; i++)
        free(paths->lanes[i].steps.items);
    free(paths->calls.items);
}

void ff_stacks_builder_free(struct ff_stacks_builder *builder)
{
    ff_stacks_paths_free(&builder->paths);
    free(builder->roots.items);
    ff_stacks_names_free(&builder->names);
}
