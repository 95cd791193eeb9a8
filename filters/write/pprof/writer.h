/* The parts of the pprof writer. */
#ifndef FF_WRITE_PPROF_WRITER_H
#define FF_WRITE_PPROF_WRITER_H

#include "codec/pprof_format.h"
#include "profile/writer.h"

/* Where a column goes among a sample's values; FF_NONE for a part that it lacks. */
struct ff_pprof_slots {
    uint32_t value, count, fraction;
    bool count_is_shared; /* that value is a column's weight, which equals this count */
    ff_value carry;
};

struct ff_pprof_out {
    const struct ff_profile *profile;
    struct ff_buf *out;
    struct ff_buf message, inner;
    struct ff_strtab strings; /* each is written when it is first used */
    bool failed;              /* memory ran out */
    bool has_escapes;         /* some string is not UTF-8 */
    bool plain_types;         /* see ff_export_options */

    struct ff_pprof_slots *slots; /* by column */
    size_t value_count;
    uint32_t default_type;

    /* By node: the location that ends in its frame, and the node that calls that location. */
    struct ff_pprof_step {
        uint32_t location;
        ff_node_id caller;
    } * steps;
};

/* Call it between top-level fields only, since it may write one. */
uint32_t ff_pprof_put_string(struct ff_pprof_out *w, struct ff_span text);
/* Sample types, times and our comments. Fills `slots`. */
void ff_pprof_put_header(struct ff_pprof_out *w, bool timed);
/* Mappings, functions and locations. Fills `steps`. */
void ff_pprof_put_locations(struct ff_pprof_out *w);

#endif
