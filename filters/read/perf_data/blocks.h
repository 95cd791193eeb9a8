/* The records of a perf.data file, read ahead in blocks by several threads. */
#ifndef FF_READ_PERF_DATA_BLOCKS_H
#define FF_READ_PERF_DATA_BLOCKS_H

#include "base/array.h"
#include "base/buf.h"
#include "filters/read/perf_data/file.h"
#include "perf/records.h"

enum { FF_PERF_RECORD_TRACING_DATA = 66, FF_PERF_RECORD_TYPE_LIMIT = 256 };

static inline bool ff_perf_is_plausible(const struct ff_perf_record *record)
{
    return record->size >= sizeof *record && record->type &&
           record->type < FF_PERF_RECORD_TYPE_LIMIT;
}

/* The formats of the tracepoints follow their record, outside its size. */
static inline uint64_t ff_perf_tail_size(const struct ff_perf_record *record)
{
    bool has_tail = record->type == FF_PERF_RECORD_TRACING_DATA && record->size >= 12;
    return has_tail ? *(const ff_perf_u32 *)(record + 1) : 0;
}

/* Only a record says where the next one is, so going through them would wait for each in turn. This
 * starts to load as many bytes as the record has, some way ahead. */
static inline void ff_perf_data_prefetch(const struct ff_perf_record *record)
{
    enum { CACHE_LINE = 64, AHEAD = 2048, MAX_SIZE = 1024 };
    for (size_t at = 0; at < FF_MIN(record->size, MAX_SIZE); at += CACHE_LINE)
        ff_prefetch((const char *)record + AHEAD + at);
}

enum ff_perf_data_state { FF_PERF_DATA_SOUND, FF_PERF_DATA_CUT, FF_PERF_DATA_DAMAGED };

struct ff_perf_data_block {
    struct ff_span records;        /* whole and plausible ones, back to back */
    uint64_t start, end;           /* in the file: of the first, and of what follows the last */
    enum ff_perf_data_state state; /* of what follows */
    bool shrank;                   /* the file ended before its size */
    uint64_t
        newest; /* the caller sets it to the latest time among the records that it holds on to */

    struct ff_buf buffer; /* from a mapped file it takes only the records without their stacks */
    struct ff_perf_data_block *next;
};

struct ff_perf_data_blocks;

/* The records between two offsets. If `layout` is not NULL it describes every sample, and those
 * may come through ff_perf_copy_without_stack(). NULL if memory ran out. */
struct ff_perf_data_blocks *ff_perf_data_blocks_open(const struct ff_perf_data_file *file,
                                                     uint64_t start, uint64_t end,
                                                     const struct perf_event_attr *layout,
                                                     unsigned threads);
/* Call it only while the block before is sound and ends before `end`. The result lasts until a
 * release of a time after its `newest`. NULL if memory ran out. */
struct ff_perf_data_block *ff_perf_data_blocks_next(struct ff_perf_data_blocks *blocks);
/* Says that no record before `time` is needed any more, unless it is in the latest block. Stacks
 * in the mapped file are still needed from `stack` on, which may be NULL. */
void ff_perf_data_blocks_release(struct ff_perf_data_blocks *blocks, uint64_t time,
                                 const char *stack);
/* The file as mapped, where samples' stacks are left; or empty. It lasts until the close. */
struct ff_span ff_perf_data_blocks_mapped(const struct ff_perf_data_blocks *blocks);
/* Whether a part of that has turned to zeros, because the file shrank. */
bool ff_perf_data_blocks_lost(const struct ff_perf_data_blocks *blocks);
/* The memory of the blocks that have been given out and not released. */
size_t ff_perf_data_blocks_held(const struct ff_perf_data_blocks *blocks);
/* Accepts NULL. */
void ff_perf_data_blocks_close(struct ff_perf_data_blocks *blocks);

#endif
