/* Looks up many sites' symbols, in several modules at once. It touches no profile, so either the
 * walker's thread or the builder's may do it. */
#ifndef FF_STACKS_LOOKUPS_H
#define FF_STACKS_LOOKUPS_H

#include "base/array.h"
#include "symbols/symbols.h"

struct ff_stacks_site;

/* Those of one module. Where memory ran out, the last sites have no count. */
struct ff_stacks_lookup {
    FF_ARRAY(uint32_t) sites; /* places among those that were given */
    FF_ARRAY(uint8_t) counts; /* of each site's symbols */
    FF_ARRAY(struct ff_symbol) symbols;
};

typedef FF_ARRAY(struct ff_stacks_lookup) ff_stacks_lookups;

/* As ff_binary_lookup(). */
size_t ff_stacks_look_up(const struct ff_stacks_site *site, struct ff_symbol *found);
/* `lookups` must be empty. */
void ff_stacks_look_up_all(ff_stacks_lookups *lookups, const struct ff_stacks_site *sites,
                           size_t count, long threads);
/* Leaves it empty. */
void ff_stacks_lookups_free(ff_stacks_lookups *lookups);

#endif
