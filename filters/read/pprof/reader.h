/* The parts of the pprof reader. */
#ifndef FF_READ_PPROF_READER_H
#define FF_READ_PPROF_READER_H

#include "base/regex.h"
#include "codec/pprof_format.h"
#include "filters/read/reader.h"
#include "symbols/symbols.h"

struct ff_pprof_type {
    uint64_t name, unit;
};

struct ff_pprof_record {
    struct ff_span bytes;
    uint32_t first, count; /* of a decoded location: its frames in `frames`, leaf first */
    ff_str symbol;         /* of a decoded function */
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
    struct ff_span locations; /* varints */
    ff_labels_id labels;
    bool base, timed;
    int64_t time;
    uint64_t run;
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
    struct ff_buf held;                /* samples that came before what they refer to */

    bool ours;
    FF_ARRAY(struct ff_pprof_target) targets;
    bool *negative; /* by type: some held sample is below zero */
    bool has_base;  /* some held sample belongs to the base of a diff */

    FF_ARRAY(ff_frame_id) frames, stack;
    struct ff_regex *drop, *keep;
    struct ff_map dropped, stacks, text_labels, number_labels;
    struct ff_buf text, joined_locations;
    FF_ARRAY(int64_t) values; /* of the sample in hand */
    uint64_t timed_samples, untimed_samples;

    struct ff_symbols *symbols; /* NULL until an address is to be named */
    struct ff_symbol_options symbol_options;
    bool named_any;
    ff_str unnamed_file; /* one in which an address could not be named */
};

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

/* Whether the comments so far say that we wrote the file. */
bool ff_pprof_is_ours(const struct ff_pprof_in *in);
/* Adds the profile's columns and `targets`, and the facts about the recording. */
bool ff_pprof_add_columns(struct ff_pprof_in *in);

void ff_pprof_table_add(struct ff_pprof_in *in, struct ff_pprof_table *table, struct ff_span bytes);
/* Compiles the file's patterns for frames that pprof leaves out. */
void ff_pprof_prepare_stacks(struct ff_pprof_in *in);
ff_node_id ff_pprof_stack(struct ff_pprof_in *in, struct ff_span locations);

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

/* Notes in `negative` and `has_base` what an encoded sample shows. */
void ff_pprof_survey_sample(struct ff_pprof_in *in, struct ff_span bytes);
void ff_pprof_add_sample(struct ff_pprof_in *in, struct ff_span bytes);

#endif
