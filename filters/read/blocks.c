#include "filters/read/blocks.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/scan.h"
#include "profile/rekey.h"

enum { BLOCK_SIZE = 256 << 10, SMALL_INPUT = 4 * BLOCK_SIZE };
/* A lane's buffer starts with room for the record that the previous block left unfinished, so that
 * the new block need not be moved. */
enum { CARRY_ROOM = 64 << 10, BLOCK_START = FF_BLOCK_PADDING + CARRY_ROOM };

struct lane {
    struct ff_block_worker worker;
    struct ff_profile own;
    struct ff_tree_lane in_tree;
    struct ff_buf buffer;
    size_t sequence;               /* of its block */
    size_t skip_sequence;          /* of the block with its first skipped line */
    FF_ARRAY(uint64_t) first_seen; /* by column: the offset of the block that first had it */
    char apart[FF_CACHE_LINE];     /* from the next lane, which another thread writes to */
};

struct job {
    struct ff_read *read;
    const struct ff_block_parser *parser;
    struct lane *lanes;
    struct ff_shared_tree tree;

    pthread_mutex_t lock;
    pthread_cond_t turn;
    size_t cut;                     /* blocks that have been cut into a block and a carry */
    uint64_t offset;                /* of the carry */
    size_t searched;                /* how much of the carry is known to hold no whole record */
    struct ff_buf carry;            /* the start of a record, left by the last block */
    FF_ARRAY(uint32_t) line_counts; /* by block */
    bool by_offset, done, too_long;
};

static void add_now(struct ff_profile *profile, const struct ff_block_sample *sample)
{
    ff_row_id row = ff_row(profile, sample->node, sample->labels, sample->column);
    if (sample->time < 0)
        ff_add(profile, row, sample->weight, sample->count);
    else
        ff_add_at(profile, row, sample->weight, sample->count, sample->time);
}

void ff_block_add(struct ff_block_worker *worker, const struct ff_block_sample *sample)
{
    struct ff_block_sample *place = &worker->waiting[worker->samples % FF_BLOCK_WAITING];
    ff_index_prefetch(&worker->profile->row_index,
                      ff_row_hash(sample->node, sample->labels, sample->column));
    if (worker->samples++ >= FF_BLOCK_WAITING)
        add_now(worker->profile, place);
    *place = *sample;
}

static void add_waiting(struct ff_block_worker *worker)
{
    for (size_t left = FF_MIN(worker->samples, FF_BLOCK_WAITING); left; left--)
        add_now(worker->profile, &worker->waiting[(worker->samples - left) % FF_BLOCK_WAITING]);
    worker->samples = 0;
}

void ff_block_skip(struct ff_block_worker *worker, struct ff_span line, const char *reason)
{
    uint64_t number =
        worker->skips.count ? 0 : 1 + ff_count_lines(ff_span_between(worker->block.ptr, line.ptr));
    ff_skips_add(&worker->skips, number, line, reason);
}

static size_t read_at(struct job *job, char *into, uint64_t offset, int *errnum)
{
    size_t got = 0;
    while (got < BLOCK_SIZE) {
        ssize_t part =
            pread(job->read->source->file, into + got, BLOCK_SIZE - got, (off_t)(offset + got));
        if (part < 0 && errno == EINTR)
            continue;
        *errnum = part < 0 ? errno : 0;
        if (part <= 0)
            break;
        got += (size_t)part;
    }
    return got;
}

/* Reads the next block, and returns once all blocks before it have been cut. Copying a file out of
 * the page cache costs as much as parsing it, so that is done without the lock. */
static size_t read_block(struct job *job, struct lane *lane, char *into)
{
    struct ff_source *source = job->read->source;
    if (!job->by_offset)
        return ff_source_read(source, into, BLOCK_SIZE);
    uint64_t offset = source->offset + lane->sequence * BLOCK_SIZE;
    int errnum = 0;
    pthread_mutex_unlock(&job->lock);
    size_t got = read_at(job, into, offset, &errnum);
    ff_lock_soon(&job->lock);
    while (job->cut < lane->sequence)
        pthread_cond_wait(&job->turn, &job->lock);
    if (errnum) {
        ff_error_set(&source->error, FF_ERROR_FAILED, errnum, "cannot read");
        source->failed = true;
    }
    ff_progress(job->read->diag, "bytes", offset + got,
                got < BLOCK_SIZE ? offset + got : source->size);
    return got;
}

/* Puts the carry before the block of `len` bytes, and returns where the text starts; NULL if the
 * block joined a long record that is not yet worth searching again. */
static char *join_carry(struct job *job, struct lane *lane, size_t *len)
{
    struct ff_buf *carry = &job->carry;
    char *block = lane->buffer.data + BLOCK_START;
    if (carry->len <= CARRY_ROOM) {
        *len += carry->len;
        return memcpy(block - carry->len, ff_buf_view(carry).ptr, carry->len);
    }
    ff_buf_add(carry, block, *len);
    if (!job->done && carry->len < FF_MIN(2 * job->searched, FF_MAX_LINE))
        return NULL;
    *len = carry->len;
    if (!ff_buf_reserve(&lane->buffer, BLOCK_START + *len + 1 + FF_BLOCK_PADDING))
        return NULL;
    return memcpy(lane->buffer.data + BLOCK_START, carry->data, *len);
}

/* Sets the lane's block to the whole records that end in its block, and carries the rest over. */
static void cut_block(struct job *job, struct lane *lane, size_t len)
{
    job->done = len < BLOCK_SIZE;
    char *text = join_carry(job, lane, &len);
    if (!text)
        return;
    memset(text - FF_BLOCK_PADDING, '\n', FF_BLOCK_PADDING);
    if (job->done && *(text + len - 1) != '\n')
        text[len++] = '\n';
    memset(text + len, 0, FF_BLOCK_PADDING);
    size_t whole = job->done ? len : job->parser->whole_records((struct ff_span){text, len});
    job->carry.len = 0;
    ff_buf_add(&job->carry, text + whole, len - whole);
    job->searched = job->carry.len;
    job->done |= job->too_long = job->carry.len >= FF_MAX_LINE;
    lane->worker.block = (struct ff_span){text, whole};
    lane->worker.offset = job->offset;
    job->offset += whole;
}

static void parse_block(struct job *job, struct lane *lane)
{
    struct ff_block_worker *worker = &lane->worker;
    pthread_mutex_unlock(&job->lock);
    if (!worker->skips.count)
        lane->skip_sequence = lane->sequence;
    if (worker->lane)
        ff_tree_lane_enter(worker->lane);
    size_t lines = job->parser->parse(worker);
    if (worker->lane)
        ff_tree_lane_leave(worker->lane);
    add_waiting(worker);
    while (lane->first_seen.count < worker->profile->columns.count &&
           ff_profile_allocated(worker->profile, FF_PUSH(lane->first_seen, worker->offset)))
        continue;
    ff_lock_soon(&job->lock);
    job->line_counts.items[lane->sequence] = (uint32_t)lines;
}

static void work(void *context, unsigned index)
{
    struct job *job = context;
    struct lane *lane = &job->lanes[index];
    struct ff_block_worker *worker = &lane->worker;
    bool ok = ff_buf_reserve(&lane->buffer, BLOCK_START + BLOCK_SIZE + 1 + FF_BLOCK_PADDING);
    ff_lock_soon(&job->lock);
    while (ok && !job->done) {
        lane->sequence = job->line_counts.count;
        if (!(ok = FF_PUSH(job->line_counts, 0)))
            break;
        size_t len = read_block(job, lane, lane->buffer.data + BLOCK_START);
        worker->block.len = 0;
        if (!job->done)
            cut_block(job, lane, len);
        job->cut++;
        pthread_cond_broadcast(&job->turn);
        if (worker->block.len)
            parse_block(job, lane);
        ok = !lane->buffer.failed && !job->carry.failed;
        job->done |= worker->profile->failure || (worker->skips.count && worker->options->strict);
    }
    job->done = true;
    ff_profile_allocated(worker->profile, ok);
    pthread_mutex_unlock(&job->lock);
}

static uint64_t lines_before(const struct job *job, size_t sequence)
{
    uint64_t lines = job->read->source->line;
    for (size_t i = 0; i < sequence; i++)
        lines += job->line_counts.items[i];
    return lines;
}

static void gather_skips(struct job *job, struct lane *lane)
{
    struct ff_skips *all = &job->read->skips, own = lane->worker.skips;
    if (!own.count)
        return;
    own.line += lines_before(job, lane->skip_sequence);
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

struct merge_round {
    struct lane *lanes;
    size_t distance;
};

static void add_rows(struct ff_profile *into, const struct ff_profile *from)
{
    struct ff_merger merger = {.into = into, .from = from, .same_nodes = true};
    ff_merger_add(&merger, NULL);
    ff_merger_free(&merger);
}

static void merge_pair(void *context, unsigned index)
{
    const struct merge_round *round = context;
    struct lane *into = &round->lanes[2 * round->distance * index];
    add_rows(&into->own, &into[round->distance].own);
}

/* Adds up the lanes' rows pair by pair, so that many lanes take few rounds. */
static void merge_lanes(struct ff_profile *profile, struct lane *lanes, unsigned count)
{
    unsigned distance = 1;
    for (; 2 * distance < count; distance *= 2)
        ff_parallel((count + distance - 1) / (2 * distance), merge_pair,
                    &(struct merge_round){lanes, distance});
    size_t rows = profile->rows.count + lanes[0].own.rows.count + lanes[distance].own.rows.count;
    ff_profile_allocated(profile, FF_RESERVE(profile->rows, rows) &&
                                      ff_index_reserve(&profile->row_index, rows));
    add_rows(profile, &lanes[0].own);
    add_rows(profile, &lanes[distance].own);
}

static bool start_lane(struct job *job, struct lane *lane, const void *shared, unsigned count)
{
    struct ff_read *read = job->read;
    lane->worker = (struct ff_block_worker){
        .profile = read->profile, .options = read->options, .shared = shared};
    if (count > 1) {
        if (!ff_profile_init(&lane->own, read->profile->wants, read->err))
            return false;
        ff_tree_lane_init(&lane->in_tree, &job->tree, &lane->own);
        lane->worker.profile = &lane->own;
        lane->worker.lane = &lane->in_tree;
    }
    lane->worker.state = calloc(1, job->parser->state_size);
    return lane->worker.state != NULL;
}

static void read_in_lanes(struct job *job, unsigned count)
{
    struct ff_profile *profile = job->read->profile;
    ff_parallel(count, work, job);
    for (struct lane *lane = job->lanes; lane < job->lanes + count; lane++) {
        job->parser->release(&lane->worker);
        gather_skips(job, lane);
        ff_tree_lane_free(&lane->in_tree);
    }
    if (count == 1)
        return;
    ff_shared_tree_finish(&job->tree);
    merge_lanes(profile, job->lanes, count);
    if (profile->columns.count > 1 && !profile->failure && !ff_profile_is_diff(profile))
        order_columns(job, count);
}

bool ff_read_blocks(struct ff_read *read, const struct ff_block_parser *parser, const void *shared,
                    bool in_order)
{
    bool small =
        read->source->ended || (read->source->file >= 0 && read->source->size < SMALL_INPUT);
    unsigned count = in_order || small ? 1 : ff_thread_count(read->options->threads);
    struct job job = {.read = read,
                      .parser = parser,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .turn = PTHREAD_COND_INITIALIZER,
                      .offset = read->source->offset,
                      .by_offset = !small && read->source->file >= 0,
                      .lanes = calloc(count, sizeof *job.lanes)};
    ff_shared_tree_init(&job.tree, read->profile, count);
    bool ready = job.lanes != NULL;
    for (unsigned i = 0; ready && i < count; i++)
        ready = start_lane(&job, &job.lanes[i], shared, count);
    if (ff_profile_allocated(read->profile, ready))
        read_in_lanes(&job, count);
    if (job.too_long)
        ff_fail(read->err, "the line or sample at line %ju is longer than the limit of %zu MiB",
                (uintmax_t)lines_before(&job, job.line_counts.count) + 1, FF_MAX_LINE >> 20);
    for (unsigned i = 0; job.lanes && i < count; i++) {
        free(job.lanes[i].worker.state);
        free(job.lanes[i].first_seen.items);
        ff_buf_free(&job.lanes[i].buffer);
        ff_profile_free(&job.lanes[i].own);
    }
    free(job.lanes);
    free(job.line_counts.items);
    ff_buf_free(&job.carry);
    return !job.too_long;
}
