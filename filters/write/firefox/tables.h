/* The tables that the threads of a Firefox Profiler file share. */
#ifndef FF_WRITE_FIREFOX_TABLES_H
#define FF_WRITE_FIREFOX_TABLES_H

#include "codec/json_writer.h"
#include "profile/profile.h"

/* Puts the member "categories", which has one for each kind of frame. */
void ff_firefox_put_categories(struct ff_json_writer *json);
/* Puts the member "shared" of a canonical profile; false if memory ran out. The row of a node in
 * the stack table is its id less one. */
bool ff_firefox_put_shared(struct ff_json_writer *json, const struct ff_profile *profile);

/* A column of `count` cells that all hold `cell`, which is JSON. */
void ff_firefox_put_repeated(struct ff_json_writer *json, const char *key, const char *cell,
                             size_t count);
/* A table without rows. `keys` names its columns, and ends with NULL. */
void ff_firefox_put_empty(struct ff_json_writer *json, const char *key, const char *const *keys);

#endif
