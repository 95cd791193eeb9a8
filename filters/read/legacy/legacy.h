/* What pprof's legacy formats share: stacks of addresses, and after them the process's memory map
 * or a table of names. Samples are held until that has been read. */
#ifndef FF_READ_LEGACY_LEGACY_H
#define FF_READ_LEGACY_LEGACY_H

#include "filters/read/text/printed.h"
#include "symbols/symbols.h"

enum { FF_LEGACY_MAX_VALUES = 4 };

struct ff_legacy_sample {
    uint64_t values[FF_LEGACY_MAX_VALUES]; /* by column */
    size_t first, depth;                   /* in `addresses`, leaf first */
    ff_labels_id labels;
    ff_node_id node; /* its stack, where the input spells that out; otherwise FF_ROOT */
};

struct ff_legacy_mapping {
    struct ff_mapping range;
    uint64_t inode;
    struct ff_binary *binary; /* NULL until it is needed */
    bool named, unnamed;      /* some address in it was */
};

/* The frames of one address, leaf first, in `frames`. */
struct ff_legacy_site {
    uint32_t first, count;
    bool named, in_profiler;
};

struct ff_legacy {
    struct ff_read *read;
    struct ff_profile *profile;
    struct ff_printed_stack stack;
    bool heap;       /* stacks end in the allocator, whose frames are dropped */
    bool exact_leaf; /* the first address is an instruction's, and not a return address */
    bool java;       /* "addresses" are keys of the table of names */
    uint64_t period; /* of a CPU profile, in nanoseconds: its one value is a count of samples */

    ff_column_id columns[FF_LEGACY_MAX_VALUES];
    size_t column_count;
    FF_ARRAY(struct ff_legacy_sample) samples;
    FF_ARRAY(uint64_t) addresses;

    FF_ARRAY(struct ff_legacy_mapping) mappings;
    struct ff_map variables; /* "build=/path" gives the lines after it a $build */
    struct ff_map site_ids;
    FF_ARRAY(struct ff_legacy_site) sites;
    FF_ARRAY(ff_frame_id) frames;
    struct ff_symbols *symbols;
    struct ff_symbol_options symbol_options;
    struct ff_buf text;
};

/* samples.c */

struct ff_legacy ff_legacy_for(struct ff_read *read);
/* The last column that is added is the default. */
void ff_legacy_add_column(struct ff_legacy *in, struct ff_span name, const char *unit);
/* Returns a new sample with no addresses, valid until the next; NULL if memory ran out. */
struct ff_legacy_sample *ff_legacy_add_sample(struct ff_legacy *in);
/* Both add to the last sample. The second is false if a word is no address. */
void ff_legacy_add_address(struct ff_legacy *in, uint64_t address);
bool ff_legacy_add_addresses(struct ff_legacy *in, struct ff_span words);
/* Adds the samples to the profile, and frees everything. */
void ff_legacy_finish(struct ff_legacy *in);

/* names.c */

/* Takes a line of a memory map, or of Java's table of names. Others are ignored. */
void ff_legacy_map_line(struct ff_legacy *in, struct ff_span line);
/* Gives an address the name that the input prints, for when its binary has none. */
void ff_legacy_name(struct ff_legacy *in, uint64_t address, struct ff_printed_frame frame);
/* Call it once, after the map and before the first site is asked for. */
void ff_legacy_sort_mappings(struct ff_legacy *in);
struct ff_legacy_site ff_legacy_site(struct ff_legacy *in, uint64_t address);
/* Warns of binaries that gave no names or may be of another build, and closes them. */
void ff_legacy_finish_names(struct ff_legacy *in);

#endif
