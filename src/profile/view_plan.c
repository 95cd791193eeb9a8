#include "profile/view_plan.h"

#include <stdatomic.h>

/* With fewer siblings than this, sorting them all is quicker than first dropping the small ones. */
enum { MANY_SIBLINGS = 8 };
/* A subtree is at most this part of a thread's share, so that the threads finish together. */
enum { SUBTREES_FOR_A_THREAD = 32 };

/* A profile node that waits for its place, under the last node of the run `parent`. */
struct candidate {
    struct ff_member member;
    ff_str name;
    uint32_t parent;
};

struct job {
    struct ff_view_plan *plan;
    const struct ff_profile *profile;
    const struct ff_stems *stems;
    double min_size;
    atomic_size_t next_subtree;
    atomic_bool failed;
};

struct planner {
    struct job *job;
    struct ff_run_list *list;
    double subtree_size; /* groups up to this size are left for later */
    double *name_sizes;  /* by string; all 0 between uses. May be NULL. */
    FF_ARRAY(struct candidate) pending;
};

static ff_str name_of(const struct job *job, ff_node_id node)
{
    return job->profile->frames.items[job->profile->nodes.items[node].frame].name;
}

static double size_of(const struct job *job, struct ff_member member)
{
    return job->stems->items[member.stem].size;
}

static int compare_backwards(const void *a, const void *b, void *context)
{
    ff_str x = ((const struct candidate *)a)->name, y = ((const struct candidate *)b)->name;
    return x == y ? 0 : ff_span_compare(ff_string(context, y), ff_string(context, x));
}

/* For how many nodes the members go on along their stems with the same names. */
static uint32_t common_length(const struct job *job, const struct ff_member *first, size_t count)
{
    uint32_t length = ff_stem_last(job->stems, first->stem) - first->node + 1;
    for (const struct ff_member *other = first + 1; other < first + count; other++) {
        uint32_t same = 1;
        length = FF_MIN(length, ff_stem_last(job->stems, other->stem) - other->node + 1);
        while (same < length &&
               name_of(job, other->node + same) == name_of(job, first->node + same))
            same++;
        length = same;
    }
    return length;
}

/* Drops the candidates from `start` on whose name is too small in all. */
static void drop_small_names(struct planner *p, size_t start)
{
    struct candidate *first = p->pending.items + start, *end = p->pending.items + p->pending.count;
    for (const struct candidate *each = first; each < end; each++)
        p->name_sizes[each->name] += size_of(p->job, each->member);
    struct candidate *kept = first;
    for (const struct candidate *each = first; each < end; each++) {
        if (p->name_sizes[each->name] >= p->job->min_size)
            *kept++ = *each;
        else
            p->name_sizes[each->name] = 0;
    }
    for (const struct candidate *each = first; each < kept; each++)
        p->name_sizes[each->name] = 0;
    p->pending.count = (size_t)(kept - p->pending.items);
}

/* The name is filled in later, so that the cache misses of siblings overlap. */
static bool offer(struct planner *p, ff_node_id node, uint32_t stem)
{
    ff_prefetch(&p->job->profile->nodes.items[node]);
    return FF_PUSH(p->pending,
                   (struct candidate){{node, stem}, 0, (uint32_t)p->list->runs.count - 1});
}

/* Gives the last run its length, and makes candidates of what that calls. */
static bool open_run(struct planner *p)
{
    const struct ff_stems *stems = p->job->stems;
    struct ff_run *run = &p->list->runs.items[p->list->runs.count - 1];
    const struct ff_member *members = p->list->members.items + run->first_member;
    size_t start = p->pending.count;
    bool ok = true;
    run->length = common_length(p->job, members, run->member_count);
    for (const struct ff_member *each = members; each < members + run->member_count; each++) {
        if (each->node + run->length <= ff_stem_last(stems, each->stem))
            ok = ok && offer(p, each->node + run->length, each->stem);
        else
            for (uint32_t id = stems->items[each->stem].first_child; ok && id;
                 id = stems->items[id].next_sibling)
                ok = offer(p, stems->items[id].first, id);
    }
    for (size_t i = start; i < p->pending.count; i++)
        p->pending.items[i].name = name_of(p->job, p->pending.items[i].member.node);
    if (p->name_sizes && p->pending.count - start >= MANY_SIBLINGS)
        drop_small_names(p, start);
    if (p->pending.count > start + 1)
        ff_sort(p->pending.items + start, p->pending.count - start, sizeof *p->pending.items,
                compare_backwards, p->job->profile);
    return ok;
}

/* Makes a run of the candidates that share the next name and parent, unless they are too small. */
static bool take_group(struct planner *p)
{
    struct ff_run_list *list = p->list;
    struct candidate first = p->pending.items[p->pending.count - 1];
    struct ff_run run = {first.parent, (uint32_t)list->members.count, 0, 0};
    double size = 0;
    for (; p->pending.count; p->pending.count--, run.member_count++) {
        struct candidate next = p->pending.items[p->pending.count - 1];
        if (next.name != first.name || next.parent != first.parent)
            break;
        if (!FF_PUSH(list->members, next.member))
            return false;
        size += size_of(p->job, next.member);
    }
    if (size < p->job->min_size) {
        list->members.count = run.first_member;
        return true;
    }
    if (!FF_PUSH(list->runs, run))
        return false;
    if (size > p->subtree_size)
        return open_run(p);
    return FF_PUSH(p->job->plan->subtrees,
                   (struct ff_subtree){.in_trunk = (uint32_t)list->runs.count - 1});
}

/* Adds the runs of the tree whose first view node has those members. */
static bool plan_from(struct planner *p, const struct ff_member *members, uint32_t count)
{
    struct ff_run first = {FF_NONE, (uint32_t)p->list->members.count, count, 0};
    bool ok = FF_PUSH(p->list->runs, first);
    for (size_t i = 0; ok && i < count; i++)
        ok = FF_PUSH(p->list->members, members[i]);
    ok = ok && open_run(p);
    while (ok && p->pending.count)
        ok = take_group(p);
    return ok;
}

static struct planner new_planner(struct job *job, struct ff_run_list *list, double subtree_size)
{
    size_t strings = job->profile->strings.texts.count;
    return (struct planner){job, list, subtree_size,
                            .name_sizes =
                                job->min_size > 0 ? calloc(strings, sizeof(double)) : NULL};
}

static void free_planner(struct planner *p)
{
    free(p->name_sizes);
    free(p->pending.items);
}

static void plan_subtrees(void *context, unsigned index)
{
    struct job *job = context;
    struct ff_view_plan *plan = job->plan;
    struct ff_run_list *list = &plan->lists[index];
    struct planner planner = new_planner(job, list, 0);
    for (size_t i; !job->failed && (i = job->next_subtree++) < plan->subtrees.count;) {
        struct ff_subtree *subtree = &plan->subtrees.items[i];
        struct ff_run *whole = &plan->trunk.runs.items[subtree->in_trunk];
        size_t first = list->runs.count;
        if (!plan_from(&planner, plan->trunk.members.items + whole->first_member,
                       whole->member_count))
            job->failed = true;
        *subtree = (struct ff_subtree){subtree->in_trunk, index, (uint32_t)first,
                                       (uint32_t)(list->runs.count - first)};
        uint32_t length = 0;
        for (size_t run = first; run < list->runs.count; run++)
            length += list->runs.items[run].length;
        whole->length = length;
    }
    free_planner(&planner);
}

bool ff_view_plan_make(struct ff_view_plan *plan, const struct ff_profile *profile,
                       const struct ff_stems *stems, double min_size)
{
    *plan = (struct ff_view_plan){0};
    struct job job = {plan, profile, stems, .min_size = min_size};
    unsigned threads = ff_threads_for_nodes(profile);
    struct planner planner =
        new_planner(&job, &plan->trunk,
                    threads > 1 ? stems->items[0].size / threads / SUBTREES_FOR_A_THREAD : 0);
    bool ok = plan_from(&planner, &(struct ff_member){FF_ROOT, 0}, 1);
    free_planner(&planner);
    if (ok && plan->subtrees.count)
        ff_parallel(threads, plan_subtrees, &job);
    return ok && !job.failed;
}

static void free_list(struct ff_run_list *list)
{
    free(list->runs.items);
    free(list->members.items);
}

void ff_view_plan_free(struct ff_view_plan *plan)
{
    free_list(&plan->trunk);
    for (size_t i = 0; i < FF_MAX_THREADS; i++)
        free_list(&plan->lists[i]);
    free(plan->subtrees.items);
}
