#include "symbols/debug/debug_index.h"

#include <fts.h>
#include <unistd.h>

#include "os/files.h"
#include "symbols/elf_file.h"

/* A directory that is too large to look through can still be laid out by build id. */
enum { MAX_ENTRIES = 20000 };

static struct ff_digest key_of(const struct ff_build_id *id)
{
    size_t len = id->len;
    while (len && !id->bytes[len - 1])
        len--;
    return ff_digest(id->bytes, len);
}

static void add_file(struct ff_debug_index *index, const char *path)
{
    int fd = ff_open_regular(path);
    if (fd < 0)
        return;
    char magic[SELFMAG];
    struct ff_elf file = {0};
    if (ff_read_at(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0 &&
        ff_elf_open(&file, fd) && file.build_id.len) {
        struct ff_digest key = key_of(&file.build_id);
        bool is_first = ff_map_get(&index->by_id, key.low, key.high) == FF_NONE;
        if ((ff_elf_has_dwarf(&file) || (is_first && ff_elf_section(&file, ".symtab").handle)) &&
            (path = ff_arena_copy(&index->arena, ff_span_of(path))) && FF_PUSH(index->paths, path))
            ff_map_put(&index->by_id, key.low, key.high, (uint32_t)index->paths.count - 1);
    }
    ff_elf_close(&file);
    close(fd);
}

/* Files under .build-id are found by name, without this. */
static void add_directory(struct ff_debug_index *index, const char *directory)
{
    FTS *tree = fts_open((char *[]){(char *)directory, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return;
    FTSENT *entry;
    for (size_t seen = 0; seen < MAX_ENTRIES && (entry = fts_read(tree)); seen++) {
        if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.' &&
            strcmp(entry->fts_name, ".debug") != 0)
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
            add_file(index, entry->fts_path);
    }
    fts_close(tree);
}

const char *ff_debug_index_find(struct ff_debug_index *index, const ff_strings *directories,
                                const struct ff_build_id *id)
{
    pthread_mutex_lock(&index->lock);
    for (size_t i = 0; !index->is_read && i < directories->count; i++)
        add_directory(index, directories->items[i]);
    index->is_read = true;
    pthread_mutex_unlock(&index->lock);
    struct ff_digest key = key_of(id);
    uint32_t found = ff_map_get(&index->by_id, key.low, key.high);
    return found == FF_NONE ? NULL : index->paths.items[found];
}

void ff_debug_index_free(struct ff_debug_index *index)
{
    ff_arena_free(&index->arena);
    free(index->paths.items);
    ff_map_free(&index->by_id);
    pthread_mutex_destroy(&index->lock);
}
