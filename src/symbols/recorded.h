/* Goes between binaries and the mappings that a profile keeps of them (profile/locations.h). */
#ifndef FF_SYMBOLS_RECORDED_H
#define FF_SYMBOLS_RECORDED_H

#include "profile/locations.h"
#include "symbols/symbols.h"

/* The binary behind a mapping, sought like any other; a debug file with the build id will do for
 * names. NULL if memory ran out, or if neither a build id nor --symfs says which file is meant.
 * Look an address up at ff_mapping_place(). */
struct ff_binary *ff_mapping_binary(struct ff_symbols *symbols, const struct ff_profile *profile,
                                    struct ff_mapping mapping);
/* The binary's build id in hexadecimal, or 0. */
ff_str ff_intern_build_id(struct ff_profile *profile, struct ff_binary *binary);

/* Appends "+0x3a1f20" if .eh_frame has a function that holds `place`, and says whether it has. */
bool ff_add_function_start(struct ff_buf *name, struct ff_binary *binary, uint64_t place);

#endif
