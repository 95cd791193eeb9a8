#include "base/strtab.h"

static uint32_t find(const struct ff_strtab *table, struct ff_span text, uint64_t hash)
{
    struct ff_probe probe = ff_index_probe(hash);
    uint32_t id;
    while ((id = ff_index_next(&table->index, &probe)) != FF_NONE)
        if (ff_span_equal(table->texts.items[id], text))
            break;
    return id;
}

uint32_t ff_strtab_find(const struct ff_strtab *table, struct ff_span text)
{
    return find(table, text, ff_hash(text.ptr, text.len));
}

uint32_t ff_strtab_intern(struct ff_strtab *table, struct ff_span text)
{
    uint64_t hash = ff_hash(text.ptr, text.len);
    uint32_t id = find(table, text, hash);
    if (id != FF_NONE)
        return id;
    id = (uint32_t)table->texts.count;
    const char *copy = ff_arena_copy(&table->arena, text);
    if (!copy || !FF_RESERVE(table->texts, (size_t)id + 1) ||
        !ff_index_add(&table->index, hash, id))
        return FF_NONE;
    table->texts.items[table->texts.count++] = (struct ff_span){copy, text.len};
    return id;
}

static int compare_texts(const void *a, const void *b, void *context)
{
    const struct ff_span *texts = context;
    return ff_span_compare(texts[*(const uint32_t *)a], texts[*(const uint32_t *)b]);
}

uint32_t *ff_strtab_ranks(const struct ff_strtab *table)
{
    return ff_ranks(table->texts.count, compare_texts, table->texts.items);
}

void ff_strtab_free(struct ff_strtab *table)
{
    free(table->texts.items);
    ff_index_free(&table->index);
    ff_arena_free(&table->arena);
    *table = (struct ff_strtab){0};
}
