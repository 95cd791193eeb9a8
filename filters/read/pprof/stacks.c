/* A sample's locations as a node of the call tree. */
#include "base/scan.h"
#include "filters/read/pprof/reader.h"

enum { MAX_FRAMES = 1 << 20, KNOWN_STACKS = 1 << 13, FEW_STACKS = 2048 };

static struct ff_regex *whole_name_pattern(struct ff_pprof_in *in, unsigned field)
{
    if (!in->numbers[field])
        return NULL;
    struct ff_error ignored;
    in->text.len = 0;
    ff_buf_text(&in->text, "^(");
    ff_buf_span(&in->text, ff_pprof_string(in, in->numbers[field]));
    ff_buf_text(&in->text, ")$");
    struct ff_regex *regex = ff_regex_new(ff_buf_view(&in->text), false, &ignored);
    if (!regex)
        ff_warn(in->read->diag, "%s: ignored a malformed pattern of frames to drop or keep",
                in->read->source->name);
    return regex;
}

void ff_pprof_prepare_stacks(struct ff_pprof_in *in)
{
    in->decoded = ff_zeroed(in->locations.records.count, sizeof *in->decoded);
    ff_profile_allocated(in->profile, in->decoded);
    in->drop = whole_name_pattern(in, FF_PPROF_DROP_FRAMES);
    in->keep = whole_name_pattern(in, FF_PPROF_KEEP_FRAMES);
}

/* pprof matches a name up to its first bracket, and without the dot of PowerPC's older ABI. */
static struct ff_span name_to_match(struct ff_span name)
{
    ff_span_eat(&name, ".");
    struct ff_span rest = name;
    while (rest.len) {
        if (ff_span_eat(&rest, "(anonymous namespace)") || ff_span_eat(&rest, "operator()"))
            continue;
        if (rest.ptr[0] == '(')
            break;
        rest = ff_span_from(rest, 1);
    }
    return ff_span_head(name, name.len - rest.len);
}

static bool is_dropped(struct ff_pprof_lane *lane, ff_frame_id frame)
{
    struct ff_pprof_in *in = lane->in;
    uint32_t dropped = ff_map_get(&lane->dropped, frame, 0);
    if (dropped == FF_NONE) {
        ff_pprof_lock(lane);
        struct ff_span name = name_to_match(ff_frame_name(in->profile, frame));
        dropped =
            ff_regex_matches(in->drop, name) && !(in->keep && ff_regex_matches(in->keep, name));
        ff_pprof_unlock(lane);
        ff_profile_allocated(&lane->own, ff_map_put(&lane->dropped, frame, 0, dropped));
    }
    return dropped;
}

/* Takes the last varint of `ids`. NULL after a fault. */
static const struct ff_pprof_location *take_last(struct ff_pprof_lane *lane, struct ff_span *ids)
{
    struct ff_pprof_in *in = lane->in;
    const unsigned char *bytes = (const unsigned char *)ids->ptr;
    size_t end = ids->len, at = end - 1;
    uint64_t id = bytes[at];
    while (at && bytes[at - 1] >= 0x80)
        id = id << 7 | (bytes[--at] & 0x7f);
    ids->len = at;
    uint32_t place = bytes[end - 1] < 0x80 && end - at <= FF_PB_LONGEST_VARINT
                         ? ff_pprof_place(&in->locations, id)
                         : FF_NONE;
    if (place == FF_NONE) {
        ff_pprof_lane_fault(lane, "a sample refers to a location that is not there");
        return NULL;
    }
    const struct ff_pprof_location *location = &in->decoded[place];
    if (location->count)
        return location;
    ff_pprof_lock(lane);
    if (!location->count)
        ff_pprof_decode_location(in, place);
    ff_pprof_unlock(lane);
    return location->count ? location : NULL;
}

/* Keeps the steps that a stack shares with the one before, and returns the last of them. A step is
 * shared if the byte before it is too, which shows that its varint starts in the same place. */
static struct ff_pprof_step resume(struct ff_pprof_lane *lane, struct ff_span ids)
{
    size_t shared = lane->in->drop ? 0 : ff_common_suffix(ids, ff_buf_view(&lane->last_locations));
    size_t kept = lane->last_steps.count;
    while (kept && lane->last_steps.items[kept - 1].bytes >= shared)
        kept--;
    lane->last_steps.count = kept;
    lane->last_locations.len = 0;
    ff_buf_span(&lane->last_locations, ids);
    return kept ? lane->last_steps.items[kept - 1] : (struct ff_pprof_step){0};
}

/* With a pattern of frames to drop, a stack ends before the first dropped frame that a kept one
 * calls. Allocators use this to hide their own frames. */
enum pruning { NONE_KEPT_YET, KEEPING, CUT };

static ff_ticket add_frame(struct ff_pprof_lane *lane, ff_ticket parent, ff_frame_id frame,
                           enum pruning *pruning)
{
    if (lane->in->drop && *pruning != CUT)
        *pruning = !is_dropped(lane, frame) ? KEEPING : *pruning == KEEPING ? CUT : NONE_KEPT_YET;
    return *pruning == CUT ? parent : ff_path_queue_call(&lane->queue, parent, frame);
}

static ff_ticket walk(struct ff_pprof_lane *lane, struct ff_span locations)
{
    if (!ff_profile_allocated(&lane->own,
                              FF_RESERVE(lane->last_steps, FF_MIN(locations.len, MAX_FRAMES))))
        return FF_ROOT_TICKET;
    struct ff_pprof_step step = resume(lane, locations);
    enum pruning pruning = NONE_KEPT_YET;
    for (struct ff_span ids = ff_span_head(locations, locations.len - step.bytes); ids.len;) {
        const struct ff_pprof_location *location = take_last(lane, &ids);
        uint32_t count = location ? location->count : 0;
        if (step.frames + count > MAX_FRAMES)
            ff_pprof_lane_fault(lane, "a stack is deeper than the limit of 1,048,576 frames");
        if (!location || lane->fault)
            return FF_ROOT_TICKET;
        for (uint32_t i = 0; i < count; i++)
            step.ticket = add_frame(lane, step.ticket,
                                    i ? location->inlined[i - 1] : location->outermost, &pruning);
        step.bytes = (uint32_t)(locations.len - ids.len);
        step.frames += count;
        lane->last_steps.items[lane->last_steps.count++] = step;
    }
    return step.ticket;
}

ff_ticket ff_pprof_stack(struct ff_pprof_lane *lane, struct ff_span locations, bool repeats)
{
    if (repeats && lane->stacks_seen++ == FEW_STACKS)
        lane->known_stacks = ff_zeroed(KNOWN_STACKS, sizeof *lane->known_stacks);
    if (!repeats || !lane->known_stacks)
        return walk(lane, locations);
    struct ff_digest digest = ff_digest(locations.ptr, locations.len);
    struct ff_pprof_known_stack *known = &lane->known_stacks[digest.low % KNOWN_STACKS];
    if (known->digest.low == digest.low && known->digest.high == digest.high)
        return known->is_ticket ? known->node : ff_path_queue_known(&lane->queue, known->node);
    ff_ticket ticket = walk(lane, locations);
    if (known->is_ticket || FF_PUSH(lane->unsettled, (uint32_t)(digest.low % KNOWN_STACKS)))
        *known = (struct ff_pprof_known_stack){digest, ticket, true};
    return ticket;
}

void ff_pprof_settle_stacks(struct ff_pprof_lane *lane)
{
    ff_path_queue_settle(&lane->queue, &lane->in_tree);
    for (size_t i = 0; i < lane->samples.count; i++)
        lane->samples.items[i].node = ff_ticket_node(&lane->queue, lane->samples.items[i].node);
    for (size_t i = 0; i < lane->unsettled.count; i++) {
        struct ff_pprof_known_stack *known = &lane->known_stacks[lane->unsettled.items[i]];
        known->node = ff_ticket_node(&lane->queue, known->node);
        known->is_ticket = false;
    }
    lane->unsettled.count = lane->last_steps.count = 0;
}
