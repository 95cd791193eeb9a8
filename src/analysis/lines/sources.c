#include "analysis/lines/sources.h"

#include <fts.h>
#include <sys/stat.h>

#include "analysis/lines/source_file.h"
#include "base/clock.h"
#include "os/files.h"

enum { MAX_LISTED_ENTRIES = 1000000, MAX_PATH_BYTES = 4096 };

static const char *const jvm_extensions[] = {".java", ".kt", ".scala", ".groovy", ".clj", ".cljc"};

/* "com.shop.Cart$Item.add" gives "com/shop/Cart", and "my-app.core/run" gives "my_app/core". */
static void add_class_path(struct ff_buf *out, struct ff_span name)
{
    name = ff_span_split(&name, '(');
    size_t dot = ff_span_last_index(name, '.'), slash = ff_span_index(name, '/');
    if (dot == FF_NOT_FOUND)
        return;
    bool clojure = slash != FF_NOT_FOUND && slash > dot;
    name = ff_span_head(name, clojure ? slash : dot);
    name = ff_span_split(&name, '$');
    for (size_t i = 0; i < name.len; i++)
        ff_buf_byte(out, (char)(name.ptr[i] == '.' ? '/' : name.ptr[i] == '-' ? '_' : name.ptr[i]));
}

static bool list_directories(struct ff_sources *sources)
{
    bool ok = true;
    sources->listed = true;
    for (size_t i = 0; ok && i < sources->directories->count; i++) {
        char *roots[] = {(char *)sources->directories->items[i], NULL};
        FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
        FTSENT *entry;
        for (size_t seen = 0; ok && walk && seen < MAX_LISTED_ENTRIES && (entry = fts_read(walk));
             seen++) {
            struct ff_span path = ff_span_of(entry->fts_path);
            if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.') {
                fts_set(walk, entry, FTS_SKIP);
            } else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
                       ff_has_source_name(path)) {
                const char *copy = ff_arena_copy(&sources->arena, path);
                ok = copy && FF_PUSH(sources->listing, copy);
            }
        }
        if (walk)
            fts_close(walk);
    }
    return ok;
}

/* How many whole components the two paths end in alike. */
static size_t shared_components(struct ff_span a, struct ff_span b)
{
    size_t shared = 0;
    while (a.len && b.len && ff_span_equal(ff_span_basename(a), ff_span_basename(b))) {
        size_t cut = ff_span_basename(a).len + 1;
        a.len -= FF_MIN(cut, a.len);
        b.len -= FF_MIN(cut, b.len);
        shared++;
    }
    return shared;
}

/* The one listed file that ends most like `path`, in at least `least` components. */
static bool find_listed(struct ff_sources *sources, struct ff_span path, size_t least,
                        struct ff_buf *found)
{
    if (!sources->listed && !list_directories(sources))
        found->failed = true;
    const char *best = NULL;
    size_t most = least - 1;
    for (size_t i = 0; i < sources->listing.count; i++) {
        size_t shared = shared_components(path, ff_span_of(sources->listing.items[i]));
        if (shared >= most)
            best = shared > most ? sources->listing.items[i] : NULL;
        most = FF_MAX(most, shared);
    }
    found->len = 0;
    ff_buf_text(found, best ? best : "");
    return best;
}

static bool exists_under(const char *directory, struct ff_span path, struct ff_buf *found)
{
    found->len = 0;
    ff_buf_text(found, directory);
    if (found->len && !ff_span_ends(ff_buf_view(found), "/"))
        ff_buf_byte(found, '/');
    ff_buf_span(found, path);
    return ff_is_regular_file(ff_buf_string(found));
}

/* Tries ever shorter ends of the path. A system header is not mistaken for a file of the same name
 * in the user's tree. */
static bool find_file(struct ff_sources *sources, struct ff_span path, struct ff_buf *found)
{
    bool in_place = exists_under("", path, found);
    if (in_place && ff_span_starts(path, "/usr/") && ff_span_has(path, "/include/"))
        return true;
    for (struct ff_span rest = path; rest.len; ff_span_split(&rest, '/'))
        for (size_t i = 0;
             rest.ptr[0] != '/' && !ff_span_starts(rest, "../") && i < sources->directories->count;
             i++)
            if (exists_under(sources->directories->items[i], rest, found))
                return true;
    return in_place ? exists_under("", path, found) : find_listed(sources, path, 1, found);
}

/* A class's file must have its whole package in its path, or lie straight in a --source-dir. */
static bool find_class(struct ff_sources *sources, struct ff_span class_path, struct ff_buf *found)
{
    static const char *const usual_roots[] = {"", "src", "src/main/java", "src/main/kotlin",
                                              "src/main/scala"};
    struct ff_buf path = {0};
    bool is_found = false;
    for (size_t i = 0; !is_found && i < FF_COUNT(jvm_extensions); i++) {
        struct ff_span stem = class_path;
        /* Kotlin puts the top-level functions of Main.kt in the class MainKt. */
        if (strcmp(jvm_extensions[i], ".kt") == 0)
            ff_span_eat_end(&stem, "Kt");
        path.len = 0;
        ff_buf_printf(&path, "%.*s%s", (int)stem.len, stem.ptr, jvm_extensions[i]);
        struct ff_span whole = ff_buf_view(&path);
        is_found = find_listed(sources, whole, FF_MAX(shared_components(whole, whole), 1), found);
        for (size_t at = 0; !is_found && at < sources->directories->count; at++)
            is_found =
                exists_under(sources->directories->items[at], whole, found) ||
                exists_under(sources->directories->items[at], ff_span_basename(whole), found);
        for (size_t at = 0; !is_found && at < FF_COUNT(usual_roots); at++)
            is_found = exists_under(usual_roots[at], whole, found);
    }
    found->failed |= path.failed;
    ff_buf_free(&path);
    return is_found;
}

static bool load(struct ff_sources *sources, struct ff_source_file *file, struct ff_span sought,
                 bool is_class)
{
    file->path = sought.ptr;
    file->state = sought.len ? FF_SOURCE_MISSING : FF_SOURCE_UNNAMED;
    if (!sought.len || sought.len > MAX_PATH_BYTES)
        return true;
    struct ff_buf found = {0};
    struct ff_span class_path = sought;
    if (is_class && ff_span_eat_end(&class_path, jvm_extensions[0])
            ? find_class(sources, class_path, &found)
            : find_file(sources, sought, &found))
        file->path = ff_arena_copy(&sources->arena, ff_buf_view(&found));
    bool ok = !found.failed && file->path && ff_source_file_read(file, file->path);
    ff_buf_free(&found);
    return ok;
}

static const struct ff_source_file *find_once(struct ff_sources *sources, struct ff_span path,
                                              bool is_class)
{
    uint32_t known = ff_strtab_intern(&sources->sought, path);
    if (known != sources->files.count)
        return known < sources->files.count ? sources->files.items[known] : NULL;
    struct ff_source_file *file = calloc(1, sizeof *file);
    if (!file || !FF_PUSH(sources->files, file)) {
        free(file);
        return NULL;
    }
    return load(sources, file, sources->sought.texts.items[known], is_class) ? file : NULL;
}

const struct ff_source_file *ff_source_at(struct ff_sources *sources, struct ff_span path)
{
    return find_once(sources, path, false);
}

const struct ff_source_file *ff_source_of(struct ff_sources *sources,
                                          const struct ff_profile *profile, ff_frame_id id)
{
    const struct ff_frame *frame = &profile->frames.items[id];
    struct ff_span recorded = ff_string(profile, frame->file);
    struct ff_buf path = {0};
    /* Where a JVM's frame has a file at all, it is without the directories of its package. */
    if (!recorded.len || (ff_span_ends(recorded, ".java") && !ff_span_has(recorded, "/")))
        add_class_path(&path, frame->kind == FF_KIND_NATIVE || frame->kind == FF_KIND_KERNEL ||
                                      !frame->line
                                  ? FF_SPAN("")
                                  : ff_string(profile, frame->name));
    bool is_class = path.len;
    if (is_class && recorded.len) {
        path.len -= ff_span_basename(ff_buf_view(&path)).len;
        ff_buf_span(&path, recorded);
    } else {
        ff_buf_span(&path, is_class ? ff_span_of(jvm_extensions[0]) : recorded);
    }
    const struct ff_source_file *file =
        path.failed ? NULL : find_once(sources, ff_buf_view(&path), is_class);
    ff_buf_free(&path);
    return file;
}

void ff_sources_free(struct ff_sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        ff_buf_free(&sources->files.items[i]->text);
        free(sources->files.items[i]->lines.items);
        free(sources->files.items[i]);
    }
    free(sources->files.items);
    free(sources->listing.items);
    ff_strtab_free(&sources->sought);
    ff_arena_free(&sources->arena);
    *sources = (struct ff_sources){0};
}

static bool is_newer_than_binary(const struct ff_source_file *file, struct ff_span binary)
{
    struct stat status;
    /* Packages install their headers and binaries with unrelated times. */
    return binary.ptr[0] == '/' && !ff_span_starts(ff_span_of(file->path), "/usr/") &&
           !ff_span_is(binary, file->path) && stat(binary.ptr, &status) == 0 &&
           file->modified / FF_SECOND > status.st_mtim.tv_sec;
}

void ff_word_source_doubt(struct ff_buf *out, const struct ff_sources *sources,
                          const struct ff_profile *profile, ff_frame_id id,
                          const struct ff_source_file *file, uint32_t last_line)
{
    static const char *const reasons[] = {
        [FF_SOURCE_UNNAMED] = "the profile names no source file",
        [FF_SOURCE_MISSING] = "source not found; --source-dir DIR finds a moved tree",
        [FF_SOURCE_REFUSED] = "not read: it does not look like a source file",
        [FF_SOURCE_UNREADABLE] = "the source file cannot be read"};
    const struct ff_frame *frame = &profile->frames.items[id];
    bool compiled =
        frame->kind == FF_KIND_NATIVE || (frame->kind == FF_KIND_INLINED && frame->module);
    if (!last_line)
        ff_buf_text(out, compiled ? "no line numbers; build with -g, or give --debug-dir DIR"
                                  : "no line numbers");
    else if (file->state != FF_SOURCE_FOUND)
        ff_buf_text(out, reasons[file->state]);
    else if (last_line > file->lines.count)
        ff_buf_printf(out, "the source has only %zu line%s, so it is not what ran",
                      file->lines.count, ff_plural(file->lines.count));
    else if (sources->recorded && file->modified > sources->recorded)
        ff_buf_text(out, "the source is newer than the profile; lines may have moved");
    else if (compiled && is_newer_than_binary(file, ff_string(profile, frame->module)))
        ff_buf_text(out, "the source is newer than the binary; lines may have moved");
}
