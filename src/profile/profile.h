/* The one in-memory profile that every reader fills and every writer shows.
 *
 * Everything is an array indexed by a 32-bit id. Ids stay valid as the profile grows; pointers into
 * its arrays do not. Ids depend on the order of arrival, and so on thread timing: output must be
 * sorted by content (view.h, canonical.h).
 *
 * The functions that add do not fail one by one. When memory runs out or a limit is passed they set
 * `failure` and return a valid id, and ff_profile_ok() reports it. */
#ifndef FF_PROFILE_PROFILE_H
#define FF_PROFILE_PROFILE_H

#include "base/strtab.h"
#include "base/value.h"
#include "profile/shared_map.h"

typedef uint32_t ff_str;         /* 0 is the empty string */
typedef uint32_t ff_frame_id;    /* 0 has an empty name */
typedef uint32_t ff_node_id;     /* 0 is FF_ROOT, the empty stack */
typedef uint32_t ff_labels_id;   /* 0 is the empty set */
typedef uint32_t ff_mapping_id;  /* 0 is none */
typedef uint32_t ff_location_id; /* 0 is none */
typedef uint32_t ff_column_id;
typedef uint32_t ff_row_id;

#define FF_ROOT ((ff_node_id)0)
#define FF_ALL_COLUMNS FF_NONE

enum ff_kind {
    FF_KIND_UNKNOWN,
    FF_KIND_NATIVE,
    FF_KIND_KERNEL,
    FF_KIND_JIT,
    FF_KIND_INTERPRETED,
    FF_KIND_INLINED,
    FF_KIND_PROCESS,   /* a process, thread, host or label put at the root */
    FF_KIND_SYNTHETIC, /* stands for what was not seen, such as [truncated] */
    FF_KIND_COUNT
};

struct ff_frame {
    ff_str name, module, file;
    uint32_t line; /* 0 where it is not known */
    enum ff_kind kind;
    ff_str symbol; /* what tells overloads apart, as symbols/signature.h describes; or 0 */
    ff_location_id location; /* see locations.h */
};

/* The addresses [start, limit) hold a file from `offset` on. Where we have read the file ourselves,
 * they are the linker's addresses, and so the same in every process. */
struct ff_mapping {
    uint64_t start, limit, offset;
    ff_str file, build_id; /* the id is in hexadecimal, or empty */
};

struct ff_location {
    uint64_t address; /* 0 if only the mapping is kept, as for an unnamed function's build */
    ff_mapping_id mapping;
};

/* Parents precede their children. A node that is on no row's stack is unused, and outputs ignore
 * it. */
struct ff_node {
    ff_node_id parent;
    ff_frame_id frame;
    ff_node_id first_child; /* a lookup shortcut, or 0; other children are found by hash */
};

struct ff_label {
    ff_str key, value;
};

enum ff_side { FF_SIDE_NONE, FF_SIDE_BEFORE, FF_SIDE_AFTER };

/* One event or value type; in a diff, one run of one side. */
struct ff_column {
    ff_str name; /* "cpu-clock", "alloc_space"; empty where the input does not say */
    /* "nanoseconds", "bytes", "samples" or another plural noun; empty where it is not known. */
    ff_str unit;
    bool counted;      /* its rows' `count` is a true number of samples */
    enum ff_side side; /* set on every column of a diff, and on no other */
    ff_str source;     /* in a diff, the name of the run's input */
    ff_value total;
    uint64_t count;
    ff_value unfiltered; /* `total` before filters ran; 0 if none did */
    uint64_t interval;   /* ff_find_interval() before they ran; 0 if it was not needed */
};

/* The sum of the samples with one stack, label set and column. */
struct ff_row {
    ff_value weight;
    uint64_t count;
    ff_node_id node;
    ff_labels_id labels;
    ff_column_id column;
};

/* An entry of the sample log. */
struct ff_sample {
    int64_t time; /* nanoseconds on the profile's clock */
    double weight;
    ff_row_id row;
    uint32_t count;
};

enum ff_clock {
    FF_CLOCK_NONE,
    FF_CLOCK_ORDER,    /* "times" only give the order of the samples, as lines of folded text do */
    FF_CLOCK_RELATIVE, /* from an unknown origin, such as boot */
    FF_CLOCK_WALL,     /* from 1970, UTC */
};

struct ff_timeline {
    enum ff_clock clock;
    bool timed;         /* every sample came with a time; false if only start and end are known */
    int64_t start, end; /* meaningful if start <= end */
};

/* What the outputs need beyond stacks and weights. Readers skip the work for the rest. */
enum ff_want {
    FF_WANT_TIME = 1,             /* the sample log */
    FF_WANT_LABELS = 2,           /* threads and other labels */
    FF_WANT_LINES = 4,            /* each frame's file and line, even where finding them is slow */
    FF_WANT_COLUMNS = 8,          /* every event, not only the chosen one */
    FF_WANT_ORDER = 16,           /* input without time should log its samples on FF_CLOCK_ORDER */
    FF_WANT_ADDRESSES = 1 << 8,   /* each native frame's location */
    FF_WANT_BOUNDS = 1 << 9,      /* unnamed functions told apart by where they start */
    FF_WANT_LINE_TICKS = 1 << 12, /* V8's leaves at the sampled line, not their function's first */
};

struct ff_profile {
    struct ff_strtab strings;
    FF_ARRAY(struct ff_frame) frames;
    FF_ARRAY(struct ff_node) nodes;
    struct ff_strtab label_sets;
    FF_ARRAY(struct ff_mapping) mappings;   /* id 1 is the first */
    FF_ARRAY(struct ff_location) locations; /* likewise */

    FF_ARRAY(struct ff_column) columns;
    FF_ARRAY(struct ff_row) rows;
    /* With FF_WANT_TIME and timeline.timed, every sample of every row, in no particular order. */
    FF_ARRAY(struct ff_sample) log;
    struct ff_timeline timeline;
    ff_column_id primary; /* the column that single-valued outputs show */
    bool one_event;       /* the columns measure the same samples, as pprof's value types do */
    bool normalized;      /* inputs count alike; a diff keeps raw weights, for writers to scale */
    bool summed;          /* of several inputs, which may be of different builds */
    bool excerpt;         /* only some chunks were read, so the recording's total is not known */
    bool had_labels;      /* the input has labels, whether or not they were wanted */
    uint64_t lost;        /* samples that the producer says it dropped */
    ff_str source;        /* the input's name, or a phrase such as "12 files" */
    ff_str command, host; /* what was recorded and where (origin.h); 0 unless all inputs agree */
    ff_str unlike_event;  /* in a sum, an event of another meaning that went into `primary` */
    const char *format;   /* the reader's name, or NULL */

    unsigned wants;
    unsigned threads; /* how many may work on it once it has been read; 0 is as 1 */
    const char *failure;

    struct ff_index frame_index, node_index, row_index;
    struct ff_map named_frames, mapping_ids, location_ids;
    /* A reader's cache from the digest of a stack's text or frames to its node. It lives as long as
     * the nodes do, which in a merge is many files. */
    struct ff_map stack_cache;
    /* Likewise, from the digest of a name in folded text to its frame. */
    struct ff_shared_map folded_names;
};

bool ff_profile_init(struct ff_profile *profile, unsigned wants, struct ff_error *err);
/* Also accepts a zeroed profile. */
void ff_profile_free(struct ff_profile *profile);
bool ff_profile_ok(const struct ff_profile *profile, struct ff_error *err);
/* Forgets columns, rows, times and the facts about the input; keeps strings, frames and nodes. */
void ff_profile_clear_samples(struct ff_profile *profile);
/* Sets `failure` to "out of memory" unless `ok`, and returns `ok`. */
bool ff_profile_allocated(struct ff_profile *profile, bool ok);

ff_str ff_intern(struct ff_profile *profile, struct ff_span text);

static inline ff_str ff_intern_text(struct ff_profile *profile, const char *text)
{
    return ff_intern(profile, ff_span_of(text));
}

/* The text never moves, and a NUL follows it. */
static inline struct ff_span ff_string(const struct ff_profile *profile, ff_str id)
{
    return profile->strings.texts.items[id];
}

ff_frame_id ff_intern_frame(struct ff_profile *profile, struct ff_frame frame);
/* A frame of which only the name and kind are known. */
ff_frame_id ff_named_frame(struct ff_profile *profile, struct ff_span name, enum ff_kind kind);

static inline struct ff_span ff_frame_name(const struct ff_profile *profile, ff_frame_id frame)
{
    return ff_string(profile, profile->frames.items[frame].name);
}

/* Sets `failure` if a tree of `total` nodes would pass the limit. */
bool ff_profile_may_add_nodes(struct ff_profile *profile, size_t total);
ff_node_id ff_find_or_add_child(struct ff_profile *profile, ff_node_id parent, ff_frame_id frame);

/* Returns the node for `frame` called from `parent`, adding it if it is new. */
static inline ff_node_id ff_child(struct ff_profile *profile, ff_node_id parent, ff_frame_id frame)
{
    ff_node_id first = profile->nodes.items[parent].first_child;
    return first && profile->nodes.items[first].frame == frame
               ? first
               : ff_find_or_add_child(profile, parent, frame);
}

/* The node for `frames`, given leaf first, called from `parent`. */
ff_node_id ff_stack_from_leaf(struct ff_profile *profile, ff_node_id parent,
                              const ff_frame_id *frames, size_t count);

/* Returns the column with this name and unit, adding it if it is new. */
ff_column_id ff_column(struct ff_profile *profile, struct ff_span name, const char *unit,
                       bool counted);
/* Always adds. The column's totals are reset. */
ff_column_id ff_add_column(struct ff_profile *profile, struct ff_column column);

static inline const char *ff_column_unit(const struct ff_profile *profile, ff_column_id column)
{
    return ff_string(profile, profile->columns.items[column].unit).ptr;
}

static inline bool ff_profile_is_diff(const struct ff_profile *profile)
{
    return profile->columns.count && profile->columns.items[0].side != FF_SIDE_NONE;
}

/* The hash by which `row_index` finds a row. */
static inline uint64_t ff_row_hash(ff_node_id node, ff_labels_id labels, ff_column_id column)
{
    return ff_hash_pair(node, (uint64_t)labels << 32 | column);
}

/* The row for a stack, label set and column, added empty if it is new. FF_NONE after a failure,
 * which the functions below accept. */
ff_row_id ff_row(struct ff_profile *profile, ff_node_id node, ff_labels_id labels,
                 ff_column_id column);
/* Adds `count` samples (0 if the number is not known) that together weigh `weight`, not negative.
 */
void ff_add(struct ff_profile *profile, ff_row_id row, ff_value weight, uint64_t count);
/* The same at a time. A reader uses it for all samples or none, and sets timeline.clock. */
void ff_add_at(struct ff_profile *profile, ff_row_id row, ff_value weight, uint32_t count,
               int64_t time);
/* Widens the timeline to include `time`. */
void ff_timeline_include(struct ff_timeline *timeline, int64_t time);

#endif
