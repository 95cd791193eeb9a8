/* The records of a jitdump file, as Linux's jitdump-specification.txt defines them. Every span
 * points into the bytes that were given. */
#ifndef FF_SYMBOLS_JITDUMP_RECORDS_H
#define FF_SYMBOLS_JITDUMP_RECORDS_H

#include "base/hash.h"
#include "base/span.h"

/* One piece of code at one address. Code that moves gets another entry. */
struct ff_jitted {
    uint64_t start;
    uint64_t time;      /* never less than that of the entry before */
    uint32_t successor; /* the entry that it moved to, or FF_NONE */
    struct ff_span name, bytes;
    struct ff_span lines; /* the entries of its debug record */
    uint64_t line_count;
    uint64_t lines_start; /* its address when they were written */
    struct ff_span eh_frame;
};

/* Empty when zeroed. */
struct ff_jitdump_records {
    bool has_header;
    unsigned machine;
    uint64_t created;
    bool counts_cycles; /* its times are the processor's counter */
    FF_ARRAY(struct ff_jitted) codes;
    struct ff_map by_index;
    struct ff_jitted next;    /* what the records before a load have said of it */
    bool has_unshifted_lines; /* see LINE_SHIFT */
};

/* Takes whole records from the front of `bytes`, which go on from where the last call stopped.
 * False if this is no jitdump of our byte order, or memory ran out. */
bool ff_jitdump_parse(struct ff_jitdump_records *records, struct ff_span *bytes);
/* False if there is no line for that byte of the code. */
bool ff_jitdump_line(const struct ff_jitdump_records *records, const struct ff_jitted *code,
                     uint64_t offset, struct ff_span *file, uint32_t *line);
void ff_jitdump_records_free(struct ff_jitdump_records *records);

#endif
