#include "filters/read/blocks.h"

#include <errno.h>

#include "base/parallel.h"
#include "base/scan.h"
#include "os/file_copy.h"
#include "profile/rekey.h"

/* The input is handed out in numbered parts. From a pipe, a part is one block. In a file it is a
 * range of blocks, moved to where records start, so that no thread waits for another. */
enum { RANGE_SIZE = 2 * FF_BLOCK_SIZE };

/* A line of the input, counted from the start of a part. */
struct place {
    size_t part;
    uint64_t line;
};

struct lane {
    struct ff_block_worker worker;
    struct ff_profile own;
    struct ff_buf buffer;
    struct ff_cutter cutter;       /* for ranges */
    struct place next;             /* of the next line to parse */
    struct place skipped;          /* of the block with its first skipped line */
    FF_ARRAY(uint64_t) first_seen; /* by column: the offset of the block that first had it */
    int errnum;
    char apart[FF_CACHE_LINE]; /* from the next lane, which another thread writes to */
};

struct job {
    struct ff_read *read;
    const struct ff_block_parser *parser;
    struct lane *lanes;
    struct ff_shared_tree tree;
    size_t ranges; /* 0 if the input is not read by ranges */

    pthread_mutex_t lock;
    struct ff_cutter cutter;        /* for blocks */
    FF_ARRAY(uint64_t) line_counts; /* by part */
    struct place long_record;       /* the first, if `too_long` */
    bool done, too_long;
};

void ff_block_add(struct ff_block_worker *worker, const struct ff_block_sample *sample)
{
    ff_profile_allocated(worker->profile, FF_PUSH(worker->samples, *sample));
}

static void add_to_row(struct ff_profile *profile, ff_row_id row,
                       const struct ff_block_sample *sample)
{
    int64_t start = profile->timeline.start, end = profile->timeline.end;
    if (sample->time < 0)
        ff_add(profile, row, sample->weight, sample->count);
    else
        ff_add_at(profile, row, sample->weight, sample->count, sample->time);
    if (sample->time == FF_BLOCK_NO_MOMENT) {
        profile->timeline.start = start;
        profile->timeline.end = end;
    }
}

static void add_samples(struct ff_block_worker *worker)
{
    enum { AHEAD = 8 }; /* rows are fetched this many samples before they are needed */
    struct ff_profile *profile = worker->profile;
    const struct ff_block_sample *samples = worker->samples.items;
    size_t count = worker->samples.count;
    ff_path_queue_settle(&worker->stacks, &worker->lane);
    for (size_t i = 0; i < count + AHEAD; i++) {
        if (i < count)
            ff_index_prefetch(&profile->row_index,
                              ff_row_hash(ff_ticket_node(&worker->stacks, samples[i].stack),
                                          samples[i].labels, samples[i].column));
        if (i < AHEAD)
            continue;
        const struct ff_block_sample *sample = &samples[i - AHEAD];
        ff_node_id node = ff_ticket_node(&worker->stacks, sample->stack);
        add_to_row(profile, ff_row(profile, node, sample->labels, sample->column), sample);
    }
    worker->samples.count = 0;
}

void ff_block_skip(struct ff_block_worker *worker, struct ff_span line, const char *reason)
{
    uint64_t number =
        worker->skips.count ? 0 : 1 + ff_count_lines(ff_span_between(worker->block.ptr, line.ptr));
    ff_skips_add(&worker->skips, number, line, reason);
}

struct ff_profile *ff_block_lock_frames(struct ff_block_worker *worker)
{
    ff_lock_soon(&worker->lane.tree->names);
    return worker->lane.tree->profile;
}

void ff_block_unlock_frames(struct ff_block_worker *worker)
{
    if (!worker->profile->failure)
        worker->profile->failure = worker->lane.tree->profile->failure;
    pthread_mutex_unlock(&worker->lane.tree->names);
}

/* Returns whether to go on. */
static bool parse_block(struct job *job, struct lane *lane)
{
    struct ff_block_worker *worker = &lane->worker;
    if (!worker->block.len)
        return true;
    if (!worker->skips.count)
        lane->skipped = lane->next;
    ff_path_queue_clear(&worker->stacks);
    lane->next.line += job->parser->parse(worker);
    add_samples(worker);
    while (lane->first_seen.count < worker->profile->columns.count &&
           ff_profile_allocated(worker->profile, FF_PUSH(lane->first_seen, worker->offset)))
        continue;
    return !worker->profile->failure && !(worker->skips.count && worker->options->strict);
}

static bool cut_block(struct lane *lane, struct ff_cutter *cutter, size_t len, size_t seam)
{
    lane->worker.offset = cutter->offset;
    lane->worker.block = ff_cut_block(cutter, &lane->buffer, len, seam);
    lane->worker.added_newline = cutter->added_newline;
    return ff_profile_allocated(lane->worker.profile,
                                !lane->buffer.failed && !cutter->carry.failed);
}

static size_t read_at(const struct job *job, struct lane *lane, uint64_t offset, size_t size)
{
    errno = 0;
    size_t got = ff_read_at(job->read->source->file, ff_block_room(&lane->buffer), size, offset);
    lane->errnum = got < size && errno != EINTR && !lane->errnum ? errno : lane->errnum;
    return got;
}

/* Puts the text that precedes `offset` and belongs to the range in the carry. False if there is no
 * seam, for then the range before takes this one too. */
static bool start_range(const struct job *job, struct lane *lane, uint64_t offset)
{
    static const size_t looks[] = {FF_NEAR_SEAM, FF_BLOCK_SIZE};
    struct ff_cutter *cutter = &lane->cutter;
    cutter->carry.len = cutter->searched = 0;
    cutter->ended = false;
    cutter->offset = offset;
    for (size_t i = 0; lane->next.part && i < FF_COUNT(looks); i++) {
        if (read_at(job, lane, offset - looks[i], looks[i]) < looks[i])
            break;
        struct ff_span text = {ff_block_room(&lane->buffer), looks[i]};
        size_t seam = ff_find_seam(cutter, text);
        if (seam != FF_NOT_FOUND) {
            ff_buf_span(&cutter->carry, ff_span_from(text, text.len - seam));
            cutter->offset -= seam;
            return true;
        }
    }
    return !lane->next.part;
}

/* Returns whether to go on. */
static bool parse_range(struct job *job, struct lane *lane)
{
    uint64_t start = job->read->source->offset, at = lane->next.part * RANGE_SIZE;
    if (!start_range(job, lane, start + at))
        return !lane->errnum;
    while (!lane->cutter.ended) {
        size_t len = read_at(job, lane, start + at, FF_BLOCK_SIZE);
        at += FF_BLOCK_SIZE;
        bool at_seam =
            len == FF_BLOCK_SIZE && at % RANGE_SIZE == 0 && at / RANGE_SIZE < job->ranges;
        struct ff_span block = {ff_block_room(&lane->buffer), len};
        size_t seam = at_seam ? ff_find_seam(&lane->cutter, block) : FF_NOT_FOUND;
        if (!cut_block(lane, &lane->cutter, len, seam) || !parse_block(job, lane))
            return false;
    }
    return !lane->errnum && !lane->cutter.too_long;
}

/* Called with the lock, which it gives up while it parses. Returns whether to go on. */
static bool read_part(struct job *job, struct lane *lane)
{
    struct ff_source *source = job->read->source;
    bool ok = true, too_long = false;
    if (job->ranges) {
        ff_progress(job->read->diag, "bytes", lane->next.part * RANGE_SIZE, source->size);
        job->done = lane->next.part + 1 == job->ranges;
    } else {
        size_t len = ff_source_read(source, ff_block_room(&lane->buffer), FF_BLOCK_SIZE);
        ok = cut_block(lane, &job->cutter, len, FF_NOT_FOUND);
        job->done = job->cutter.ended;
        too_long = job->cutter.too_long;
    }
    pthread_mutex_unlock(&job->lock);
    ok = ok && (job->ranges ? parse_range(job, lane) : parse_block(job, lane));
    ff_lock_soon(&job->lock);
    job->line_counts.items[lane->next.part] = lane->next.line;
    if ((too_long || lane->cutter.too_long) &&
        (!job->too_long || lane->next.part < job->long_record.part)) {
        job->too_long = true;
        job->long_record = lane->next;
    }
    return ok;
}

static void work(void *context, unsigned index)
{
    struct job *job = context;
    struct lane *lane = &job->lanes[index];
    struct ff_profile *profile = lane->worker.profile;
    bool ok = ff_profile_allocated(profile, ff_block_room(&lane->buffer));
    pthread_mutex_lock(&job->lock);
    while (ok && !job->done) {
        lane->next = (struct place){job->line_counts.count, 0};
        ok = ff_profile_allocated(profile, FF_PUSH(job->line_counts, 0)) && read_part(job, lane);
    }
    job->done = true;
    if (lane->errnum) {
        ff_error_set(&job->read->source->error, FF_ERROR_FAILED, lane->errnum, "cannot read");
        job->read->source->failed = true;
    }
    pthread_mutex_unlock(&job->lock);
}

static uint64_t lines_before(const struct job *job, struct place place)
{
    uint64_t lines = job->read->source->line + place.line;
    for (size_t i = 0; i < place.part; i++)
        lines += job->line_counts.items[i];
    return lines;
}

static void gather_skips(struct job *job, struct lane *lane)
{
    struct ff_skips *all = &job->read->skips, own = lane->worker.skips;
    if (!own.count)
        return;
    own.line += lines_before(job, lane->skipped);
    uint64_t count = all->count + own.count;
    if (!all->count || own.line < all->line)
        *all = own;
    all->count = count;
}

static void order_columns(struct job *job, unsigned count)
{
    struct ff_profile *profile = job->read->profile;
    struct ff_column_arrival *arrivals = ff_zeroed(profile->columns.count, sizeof *arrivals);
    for (size_t id = 0; arrivals && id < profile->columns.count; id++)
        arrivals[id].offset = UINT64_MAX;
    for (struct lane *lane = job->lanes; arrivals && lane < job->lanes + count; lane++) {
        const struct ff_profile *own = lane->worker.profile;
        for (ff_column_id i = 0; i < lane->first_seen.count; i++) {
            ff_column_id id = ff_column(profile, ff_string(own, own->columns.items[i].name),
                                        ff_column_unit(own, i), true);
            if (lane->first_seen.items[i] < arrivals[id].offset)
                arrivals[id] = (struct ff_column_arrival){lane->first_seen.items[i], i};
        }
    }
    if (ff_profile_allocated(profile, arrivals))
        ff_profile_sort_columns(profile, arrivals);
    free(arrivals);
}

static void add_lane(void *context, unsigned into, unsigned from)
{
    struct lane *lanes = context;
    ff_profile_take_samples(&lanes[into].own, &lanes[from].own);
}

static bool start_lane(struct job *job, struct lane *lane, const void *shared, unsigned count)
{
    struct ff_read *read = job->read;
    lane->worker = (struct ff_block_worker){
        .profile = read->profile, .options = read->options, .shared = shared};
    lane->cutter = job->cutter;
    if (count > 1) {
        if (!ff_profile_init(&lane->own, read->profile->wants, read->err))
            return false;
        lane->worker.profile = &lane->own;
    }
    ff_tree_lane_init(&lane->worker.lane, &job->tree, lane->worker.profile);
    lane->worker.state = calloc(1, job->parser->state_size);
    return lane->worker.state != NULL;
}

static void read_in_lanes(struct job *job, unsigned count)
{
    struct ff_profile *profile = job->read->profile;
    ff_parallel(count, work, job);
    if (job->ranges)
        ff_progress(job->read->diag, "bytes", 1, 1);
    for (struct lane *lane = job->lanes; lane < job->lanes + count; lane++) {
        job->parser->release(&lane->worker);
        gather_skips(job, lane);
        ff_tree_lane_free(&lane->worker.lane);
    }
    ff_shared_tree_finish(&job->tree);
    if (count == 1)
        return;
    ff_parallel_sum(count, add_lane, job->lanes);
    ff_profile_take_samples(profile, &job->lanes[0].own);
    if (profile->columns.count > 1 && !profile->failure && !ff_profile_is_diff(profile))
        order_columns(job, count);
}

bool ff_read_blocks(struct ff_read *read, const struct ff_block_parser *parser, const void *shared,
                    bool in_order)
{
    const struct ff_source *source = read->source;
    size_t ranges = source->file >= 0 && !source->ended && source->size > source->offset
                        ? (source->size - source->offset - 1) / RANGE_SIZE + 1
                        : 0;
    unsigned count = in_order || source->ended ? 1 : ff_thread_count(read->options->threads);
    count = ranges && ranges < count ? (unsigned)ranges : count;
    struct job job = {.read = read,
                      .parser = parser,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .cutter = {.whole_records = parser->whole_records, .offset = source->offset},
                      .ranges = ranges > 1 ? ranges : 0,
                      .lanes = calloc(count, sizeof *job.lanes)};
    ff_shared_tree_init(&job.tree, read->profile, count);
    bool ready = job.lanes != NULL;
    for (unsigned i = 0; ready && i < count; i++)
        ready = start_lane(&job, &job.lanes[i], shared, count);
    if (ff_profile_allocated(read->profile, ready))
        read_in_lanes(&job, count);
    if (job.too_long)
        ff_fail(read->err, "the line or sample at line %ju is longer than the limit of %zu MiB",
                (uintmax_t)lines_before(&job, job.long_record) + 1, FF_MAX_LINE >> 20);
    for (unsigned i = 0; job.lanes && i < count; i++) {
        free(job.lanes[i].worker.state);
        free(job.lanes[i].worker.samples.items);
        ff_path_queue_free(&job.lanes[i].worker.stacks);
        free(job.lanes[i].first_seen.items);
        ff_buf_free(&job.lanes[i].buffer);
        ff_buf_free(&job.lanes[i].cutter.carry);
        ff_profile_free(&job.lanes[i].own);
    }
    free(job.lanes);
    free(job.line_counts.items);
    ff_buf_free(&job.cutter.carry);
    return !job.too_long;
}
