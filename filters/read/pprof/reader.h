/* The parts of the pprof reader. */
#ifndef FF_READ_PPROF_READER_H
#define FF_READ_PPROF_READER_H

#include <stdatomic.h>

#include "base/parallel.h"
#include "base/regex.h"
#include "codec/pprof_format.h"
#include "filters/read/reader.h"
#include "profile/path_queue.h"
#include "symbols/symbols.h"

enum { FF_PPROF_MAX_TYPES = 3 * 4096, FF_PPROF_MAX_RECORDS = 1 << 26 };
/* Most files have no more blocks than are read alone, and need no threads. */
enum { FF_PPROF_BLOCK_SIZE = 128 << 10, FF_PPROF_BLOCKS_READ_ALONE = 4 };

struct ff_pprof_type {
    uint64_t name, unit;
};

struct ff_pprof_record {
    struct ff_span bytes;
    bool decoded; /* of a function or a mapping, which then has some of these: */
    uint8_t kind;
    ff_str name, file, symbol;
};

/* A location's frames, the outermost first. `count` is set last, once it is decoded. */
struct ff_pprof_location {
    _Atomic uint32_t count;
    ff_frame_id outermost;
    ff_frame_id *inlined; /* the others */
};

/* Mappings, locations or functions: kept encoded until a sample needs them. */
struct ff_pprof_table {
    FF_ARRAY(struct ff_pprof_record) records;
    struct ff_map sparse; /* the ids that are not 1 + their record's place */
};

/* A column, and the sample values that it takes; FF_NONE for a part that it lacks. */
struct ff_pprof_target {
    ff_column_id column;
    uint32_t value, count, fraction;
    uint64_t scale;
    enum ff_side side;
    uint64_t run;
};

struct ff_pprof_sample {
    ff_node_id node; /* a ticket, until ff_pprof_settle_stacks() */
    ff_labels_id labels;
    bool base, timed;
    int64_t time;
    uint64_t run;
};

/* Samples that came before what they refer to. */
struct ff_pprof_held {
    FF_ARRAY(struct ff_span) blocks; /* of fields that are all samples */
    FF_ARRAY(struct ff_buf) slabs;   /* where those lie */
    size_t size;
};

struct ff_pprof_in {
    struct ff_read *read;
    struct ff_profile *profile;
    const char *fault; /* what is wrong with the file, once something is */

    struct ff_arena arena;
    FF_ARRAY(struct ff_span) strings;
    FF_ARRAY(struct ff_pprof_type) types;
    FF_ARRAY(uint64_t) comments;
    struct ff_pprof_table mappings, locations, functions;
    uint64_t numbers[FF_PPROF_FIELDS]; /* the top-level fields that are numbers */
    struct ff_pprof_held held;

    bool ours;
    FF_ARRAY(struct ff_pprof_target) targets;
    bool *negative; /* by type: some held sample is below zero */
    bool has_base;  /* some held sample belongs to the base of a diff */

    uint64_t fault_offset; /* if it is in a sample */

    /* While samples are read, `lock` guards the profile, `fault` and all that follows. */
    pthread_mutex_t lock;
    struct ff_pprof_location *decoded; /* by a location's place */
    FF_ARRAY(ff_frame_id) frames;      /* of the location in hand, leaf first */
    struct ff_regex *drop, *keep;
    struct ff_buf text;
    uint64_t timed_samples, untimed_samples;

    struct ff_symbols *symbols; /* NULL until an address is to be named */
    struct ff_symbol_options symbol_options;
    bool named_any;
    ff_str unnamed_file; /* one in which an address could not be named */
};

/* How far a stack has got, from its root. */
struct ff_pprof_step {
    ff_ticket ticket;
    uint32_t bytes, frames;
};

/* One thread's block of samples, and what it remembers from one block to the next. */
struct ff_pprof_lane {
    struct ff_pprof_in *in;
    const char *fault;
    struct ff_span block; /* fields that are all samples */
    struct ff_buf copy;
    uint64_t offset; /* of the input, once the block was taken */

    FF_ARRAY(struct ff_pprof_sample) samples;
    FF_ARRAY(int64_t) values; /* one for each sample and type */
    bool had_labels;

    struct ff_path_queue queue;
    struct ff_tree_lane in_tree;
    struct ff_profile own; /* only notes failures */
    struct ff_map dropped, text_labels, number_labels;
    struct ff_buf joined_locations, last_locations;
    FF_ARRAY(struct ff_pprof_step) last_steps;
    struct ff_pprof_known_stack {
        struct ff_digest digest;
        ff_node_id node;
        bool is_ticket; /* then it is among the `unsettled` */
    } * known_stacks;
    FF_ARRAY(uint32_t) unsettled;
    size_t stacks_seen;
    char apart[FF_CACHE_LINE]; /* from the next lane */
};

static inline void ff_pprof_lane_fault(struct ff_pprof_lane *lane, const char *fault)
{
    lane->fault = lane->fault ? lane->fault : fault;
}

static inline bool ff_pprof_lane_going(const struct ff_pprof_lane *lane)
{
    return !lane->fault && !lane->own.failure;
}

/* A fault that is found under the lock becomes the lane's, so that the first in the file is told.
 */
void ff_pprof_lock(struct ff_pprof_lane *lane);
void ff_pprof_unlock(struct ff_pprof_lane *lane);

static inline void ff_pprof_fault(struct ff_pprof_in *in, const char *fault)
{
    in->fault = in->fault ? in->fault : fault;
}

static inline struct ff_span ff_pprof_string(struct ff_pprof_in *in, uint64_t index)
{
    if (index < in->strings.count)
        return in->strings.items[index];
    ff_pprof_fault(in, "it refers to a string that is not there");
    return FF_SPAN("");
}

static inline bool ff_pprof_going(const struct ff_pprof_in *in)
{
    return !in->fault && !in->profile->failure;
}

enum ff_match ff_looks_like_pprof(struct ff_span head, bool whole);
/* Takes the next top-level field; false at the end, and if it sets `fault`. */
bool ff_pprof_next_field(struct ff_source *source, struct ff_pb_field *field, const char **fault);
/* Takes the samples that come next, as far as they are at hand whole and within `limit` bytes. */
struct ff_span ff_pprof_take_samples(struct ff_source *source, size_t limit);
/* For any field but a sample. */
void ff_pprof_keep_field(struct ff_pprof_in *in, const struct ff_pb_field *field);
void ff_pprof_check_limits(struct ff_pprof_in *in);

/* Reads the rest of the file, from its first sample on. Sets `negative` and `has_base`. */
void ff_pprof_hold_samples(struct ff_pprof_in *in, struct ff_pb_field first);
void ff_pprof_held_free(struct ff_pprof_held *held);

/* Whether the comments so far say that we wrote the file. */
bool ff_pprof_is_ours(const struct ff_pprof_in *in);
/* Adds the profile's columns and `targets`, and the facts about the recording. */
bool ff_pprof_add_columns(struct ff_pprof_in *in);

void ff_pprof_table_add(struct ff_pprof_in *in, struct ff_pprof_table *table, struct ff_span bytes);
/* Compiles the file's patterns for frames that pprof leaves out. */
void ff_pprof_prepare_stacks(struct ff_pprof_in *in);
/* Its place among the records; FF_NONE if it is not there. */
static inline uint32_t ff_pprof_place(const struct ff_pprof_table *table, uint64_t id)
{
    return id - 1 < table->records.count - table->sparse.count ? (uint32_t)id - 1
                                                               : ff_map_get(&table->sparse, id, 0);
}
/* Fills `decoded`, unless there is a fault. */
void ff_pprof_decode_location(struct ff_pprof_in *in, uint32_t place);
/* Spares threads taking turns at the lock for each. It leaves them alone where addresses are to be
 * named, which is worth doing only for those that samples have. */
void ff_pprof_decode_all_locations(struct ff_pprof_in *in);
/* `locations` are varints. `repeats` says that the same stack is likely to come again. */
ff_ticket ff_pprof_stack(struct ff_pprof_lane *lane, struct ff_span locations, bool repeats);
/* Adds the block's stacks to the tree, and gives the samples their nodes. */
void ff_pprof_settle_stacks(struct ff_pprof_lane *lane);

/* Whether the options ask for addresses to be named. */
bool ff_pprof_names_addresses(const struct ff_pprof_in *in);
bool ff_pprof_is_unnamed(const struct ff_pprof_in *in, struct ff_frame frame);
/* May be NULL. */
struct ff_binary *ff_pprof_binary(struct ff_pprof_in *in, struct ff_mapping mapping);
/* Appends to `frames`, leaf first, what the binary has at a place. A name that `recorded` has is
 * kept. False if there is nothing, or no binary. */
bool ff_pprof_name_address(struct ff_pprof_in *in, struct ff_frame recorded,
                           struct ff_binary *binary, uint64_t place);
/* Warns if naming came to nothing, and closes the binaries. */
void ff_pprof_finish_addresses(struct ff_pprof_in *in);

/* Fills the lane's `samples` and `values` from its block. */
void ff_pprof_decode_block(struct ff_pprof_lane *lane);
void ff_pprof_add_samples(struct ff_pprof_lane *lane, size_t start, size_t end);

/* Where blocks of samples come from. `next` is false at the end, and may set the lane's fault. */
struct ff_pprof_blocks {
    bool (*next)(void *context, struct ff_pprof_lane *lane);
    void *context;
};
/* Adds all their samples, on several threads if there are many. */
void ff_pprof_read_samples(struct ff_pprof_in *in, struct ff_pprof_blocks blocks);

#endif
