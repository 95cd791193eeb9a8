#include "filters/write/pprof/locations.h"

#include "base/parallel.h"
#include "profile/locations.h"
#include "profile/order.h"

static bool joins_caller(const struct ff_frame *frame, const struct ff_frame *caller)
{
    return frame->module == caller->module && frame->location == caller->location &&
           caller->kind < FF_KIND_PROCESS;
}

/* `inlined` is by frame, and stays in the cache where the frames would not. */
static bool find_longer_runs(struct ff_pprof_locations *self, const bool *inlined)
{
    const struct ff_profile *profile = self->profile;
    const struct ff_frame *frames = profile->frames.items;
    struct ff_map known = {0};
    self->longer_runs = ff_zeroed(profile->nodes.count, sizeof *self->longer_runs);
    bool ok = self->longer_runs != NULL;
    for (ff_node_id id = 1; ok && id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        if (!inlined[node->frame] || !node->parent)
            continue;
        ff_run_id outer = ff_pprof_run_at(self, node->parent);
        struct ff_pprof_run caller = self->runs.items[outer];
        if (caller.lines == FF_PPROF_MAX_LINES ||
            !joins_caller(&frames[node->frame], &frames[caller.frame]))
            continue;
        ff_run_id run = ff_map_get(&known, outer, node->frame);
        if (run == FF_NONE) {
            run = (ff_run_id)self->runs.count;
            ok = ff_map_put(&known, outer, node->frame, run) &&
                 FF_PUSH(self->runs, (struct ff_pprof_run){.frame = node->frame,
                                                           .outer = outer,
                                                           .lines = caller.lines + 1});
        }
        self->longer_runs[id] = run;
    }
    ff_map_free(&known);
    return ok;
}

static bool find_runs(struct ff_pprof_locations *self)
{
    const struct ff_profile *profile = self->profile;
    bool *inlined = ff_zeroed(profile->frames.count, sizeof *inlined), any_inlined = false;
    bool ok = inlined && FF_RESERVE(self->runs, profile->frames.count);
    for (ff_frame_id id = 0; ok && id < profile->frames.count; id++) {
        self->runs.items[self->runs.count++] = (struct ff_pprof_run){.frame = id, .lines = 1};
        any_inlined |= inlined[id] = profile->frames.items[id].kind == FF_KIND_INLINED;
    }
    ok = ok && (!any_inlined || find_longer_runs(self, inlined));
    free(inlined);
    return ok;
}

/* The caller frees the result, which has the uses of each run. */
static uint64_t *count_uses(struct ff_pprof_locations *self, bool timed)
{
    const struct ff_profile *profile = self->profile;
    uint32_t *uses = self->uses = ff_zeroed(profile->nodes.count, sizeof *uses);
    uint64_t *by_run = uses ? ff_zeroed(self->runs.count, sizeof *by_run) : NULL;
    if (!by_run)
        return NULL;
    for (size_t i = 0; i < (timed ? profile->log.count : profile->rows.count); i++)
        uses[profile->rows.items[timed ? profile->log.items[i].row : i].node]++;
    for (ff_node_id id = (ff_node_id)profile->nodes.count - 1; id > 0; id--) {
        by_run[ff_pprof_run_at(self, id)] += uses[id];
        uses[ff_pprof_caller(self, id)] += uses[id];
    }
    return by_run;
}

struct candidate {
    struct ff_location location;
    ff_run_id run;
    bool unnamed; /* their records have another shape, and compress best side by side */
};

static bool is_unnamed(const struct ff_profile *profile, ff_frame_id frame)
{
    return profile->frames.items[frame].location && ff_frame_name(profile, frame).ptr[0] == '[';
}

/* Code with no address is kept together by file, since callers and callees often share one. */
static int compare_frames(const struct ff_profile *profile, ff_frame_id a, ff_frame_id b)
{
    const struct ff_frame *x = &profile->frames.items[a], *y = &profile->frames.items[b];
    if (x->module != y->module)
        return ff_span_compare(ff_string(profile, x->module), ff_string(profile, y->module));
    if (x->file != y->file)
        return ff_span_compare(ff_string(profile, x->file), ff_string(profile, y->file));
    return ff_frame_compare(profile, a, b);
}

static int by_address(const void *left, const void *right, void *context)
{
    const struct ff_pprof_locations *self = context;
    const struct ff_profile *profile = self->profile;
    const struct candidate *a = left, *b = right;
    if (a->unnamed != b->unnamed)
        return FF_ORDER(b->unnamed, a->unnamed);
    if (a->location.mapping == b->location.mapping && a->location.address != b->location.address)
        return FF_ORDER(a->location.address, b->location.address);
    const struct ff_pprof_run *x = &self->runs.items[a->run], *y = &self->runs.items[b->run];
    if (a->location.mapping != b->location.mapping)
        return ff_location_compare(profile, profile->frames.items[x->frame].location,
                                   profile->frames.items[y->frame].location);
    while (x->frame == y->frame && x->lines > 1 && y->lines > 1) {
        x = &self->runs.items[x->outer];
        y = &self->runs.items[y->outer];
    }
    return x->frame == y->frame ? FF_ORDER(x->lines, y->lines)
                                : compare_frames(profile, x->frame, y->frame);
}

/* All runs, since their uses are still being counted. The caller frees the result. */
static struct candidate *sort_by_address(const struct ff_pprof_locations *self)
{
    const struct ff_profile *profile = self->profile;
    struct candidate *all = ff_zeroed(self->runs.count, sizeof *all);
    if (!all)
        return NULL;
    for (ff_run_id id = 0; id < self->runs.count; id++) {
        ff_frame_id frame = self->runs.items[id].frame;
        all[id] = (struct candidate){ff_location(profile, profile->frames.items[frame].location),
                                     id, is_unnamed(profile, frame)};
    }
    ff_sort(all, self->runs.count, sizeof *all, by_address, self);
    return all;
}

struct survey {
    struct ff_pprof_locations *self;
    bool timed;
    uint64_t *uses;
    struct candidate *sorted;
};

static void survey_uses(void *context)
{
    struct survey *survey = context;
    survey->uses = count_uses(survey->self, survey->timed);
}

static void survey_addresses(void *context)
{
    struct survey *survey = context;
    survey->sorted = sort_by_address(survey->self);
}

static bool list_used_runs(struct ff_pprof_locations *self, bool timed, bool threaded)
{
    struct survey survey = {.self = self, .timed = timed};
    ff_do_both(survey_uses, survey_addresses, &survey, threaded);
    self->by_address =
        survey.uses && survey.sorted ? ff_zeroed(self->runs.count, sizeof *self->by_address) : NULL;
    for (size_t i = 0; self->by_address && i < self->runs.count; i++) {
        ff_run_id id = survey.sorted[i].run;
        if ((self->runs.items[id].uses = survey.uses[id]))
            self->by_address[self->count++] = id;
    }
    free(survey.uses);
    free(survey.sorted);
    return self->by_address != NULL;
}

/* The least number of uses at which no more than `room` locations have as many. */
static uint64_t threshold(const uint64_t *uses, size_t count, size_t room)
{
    uint64_t low = 0, high = 1;
    for (size_t i = 0; i < count; i++)
        high = FF_MAX(high, uses[i] + 1);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        size_t reaching = 0;
        for (size_t i = 0; i < count; i++)
            reaching += uses[i] >= middle;
        if (reaching <= room)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The most used locations get the ids whose varints have one byte, and the next those of two.
 * Within each group, ids follow the addresses, so that neighbours in the table are alike. */
static bool give_ids(struct ff_pprof_locations *self)
{
    static const size_t last_ids[] = {(1 << 7) - 1, (1 << 14) - 1, SIZE_MAX};
    uint64_t *uses = ff_zeroed(self->count, sizeof *uses);
    self->by_id = uses ? ff_zeroed(self->count, sizeof *self->by_id) : NULL;
    for (size_t i = 0; self->by_id && i < self->count; i++)
        uses[i] = self->runs.items[self->by_address[i]].uses;
    uint32_t given = 0;
    for (size_t group = 0; self->by_id && given < self->count; group++) {
        uint64_t least = threshold(uses, self->count, last_ids[group]);
        for (size_t i = 0; i < self->count; i++) {
            struct ff_pprof_run *run = &self->runs.items[self->by_address[i]];
            if (uses[i] >= least && !run->id) {
                self->by_id[given] = self->by_address[i];
                run->id = ++given;
            }
        }
    }
    free(uses);
    return self->by_id != NULL;
}

bool ff_pprof_find_locations(struct ff_pprof_locations *locations, const struct ff_profile *profile,
                             bool timed, bool threaded)
{
    *locations = (struct ff_pprof_locations){.profile = profile};
    return find_runs(locations) && list_used_runs(locations, timed, threaded) &&
           give_ids(locations);
}

void ff_pprof_locations_free(struct ff_pprof_locations *locations)
{
    free(locations->runs.items);
    free(locations->longer_runs);
    free(locations->uses);
    free(locations->by_address);
    free(locations->by_id);
}
