/* A profile's libraries, and names for the addresses in them. Firefox and samply save addresses,
 * and leave the naming to the page that shows them. */
#ifndef FF_READ_FIREFOX_LIBRARIES_H
#define FF_READ_FIREFOX_LIBRARIES_H

#include "codec/json_reader.h"
#include "filters/read/reader.h"
#include "symbols/symbols.h"

struct ff_firefox_library {
    ff_str path, code_id, breakpad_id;
    uint64_t start, end, offset; /* in its process; only the Gecko form has these */
    bool sought;
    struct ff_binary *binary; /* NULL unless it is known to be the build that ran */
};

typedef FF_ARRAY(struct ff_firefox_library) ff_firefox_libraries;

struct ff_firefox_namer {
    struct ff_read *read;
    struct ff_symbol_options options;
    struct ff_symbols *symbols;
    struct ff_buf text;
    struct ff_map unnamed; /* the paths of libraries that were not found, or are stripped */
    ff_str first_unnamed;
};

/* Appends those of the list at `place`, which may be NULL. */
void ff_firefox_read_libraries(struct ff_json *json, const char *place, struct ff_profile *profile,
                               ff_firefox_libraries *libraries);
/* Prepares a list for ff_firefox_library_at(), which returns NULL if none holds the address. */
void ff_firefox_sort_libraries(ff_firefox_libraries *libraries);
struct ff_firefox_library *ff_firefox_library_at(const ff_firefox_libraries *libraries,
                                                 uint64_t address);

/* Fills in the function at `address`, which counts from the start of the library, and then those
 * inlined there. Returns how many frames that makes, at least one. `library` may be NULL. */
size_t ff_firefox_name_address(struct ff_firefox_namer *namer, struct ff_firefox_library *library,
                               uint64_t address, enum ff_kind kind,
                               ff_frame_id frames[FF_MAX_INLINE_DEPTH]);
/* Warns of libraries that gave no names, and frees the namer. */
void ff_firefox_finish_naming(struct ff_firefox_namer *namer);

#endif
