/* Tells apart the builds that a running machine has had in one file. `cp` and some linkers write a
 * new build over the old, so that path and inode stay the same. */
#ifndef FF_STACKS_VERSIONS_H
#define FF_STACKS_VERSIONS_H

#include "base/hash.h"
#include "stacks/stacks.h"
#include "symbols/symbols.h"

/* Sets the `version` and `is_gone` of a spec that has its path, inode, root and mapped file.
 * `latest` keeps each file's last version. False if memory ran out. */
bool ff_stacks_find_version(struct ff_map *latest, const struct ff_stacks_mapping *mapping,
                            struct ff_binary_spec *spec);

#endif
