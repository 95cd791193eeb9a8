/* Interned byte strings, numbered from 0 in order of arrival. */
#ifndef FF_BASE_STRTAB_H
#define FF_BASE_STRTAB_H

#include "base/arena.h"
#include "base/hash.h"

/* A zeroed table is empty. Texts never move, are aligned to 8 bytes and are followed by a NUL. */
struct ff_strtab {
    FF_ARRAY(struct ff_span) texts;
    struct ff_index index;
    struct ff_arena arena;
};

/* FF_NONE if memory ran out. The text is new if its id equals the earlier texts.count. */
uint32_t ff_strtab_intern(struct ff_strtab *table, struct ff_span text);
/* FF_NONE if the text is absent. */
uint32_t ff_strtab_find(const struct ff_strtab *table, struct ff_span text);
/* Each text's position in bytewise order, by id. The caller frees it; NULL if memory ran out. */
uint32_t *ff_strtab_ranks(const struct ff_strtab *table);
void ff_strtab_free(struct ff_strtab *table);

#endif
