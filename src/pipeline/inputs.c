#include "pipeline/inputs.h"

#include <errno.h>
#include <fts.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/io/source.h"
#include "filters/transform/time_range.h"
#include "profile/chunk_name.h"

struct lister {
    struct ff_inputs *inputs;
    FF_ARRAY(struct stat) outputs;
    struct ff_error *err;
};

static bool add_file(struct lister *lister, const char *path)
{
    struct ff_input input = {.path = ff_arena_copy(&lister->inputs->arena, ff_span_of(path))};
    return (input.path && FF_PUSH(lister->inputs->files, input)) || ff_fail_memory(lister->err);
}

static bool is_output(const struct lister *lister, const struct stat *file)
{
    for (size_t i = 0; i < lister->outputs.count; i++)
        if (lister->outputs.items[i].st_ino == file->st_ino &&
            lister->outputs.items[i].st_dev == file->st_dev)
            return true;
    return false;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_picture(struct ff_span path)
{
    return ff_span_ends(path, ".svg") || ff_span_ends(path, ".html") ||
           ff_span_ends(path, ".png") || ff_span_ends(path, ".pdf");
}

/* A picture or a profile among chunks was saved from them, and would count their samples again. */
static void keep_only_chunks(struct ff_inputs *inputs, size_t first)
{
    struct ff_chunk_name chunk;
    size_t kept = first;
    bool has_chunks = false;
    for (size_t i = first; !has_chunks && i < inputs->files.count; i++)
        has_chunks = ff_chunk_name_parse(ff_span_of(inputs->files.items[i].path), &chunk);
    for (size_t i = first; i < inputs->files.count; i++) {
        struct ff_span path = ff_span_of(inputs->files.items[i].path);
        if (!has_chunks || ff_chunk_name_parse(path, &chunk))
            inputs->files.items[kept++] = inputs->files.items[i];
        else if (!is_picture(path) && !inputs->passed_over++)
            inputs->first_passed_over = path.ptr;
    }
    inputs->files.count = kept;
}

static bool is_readme(const char *name)
{
    static const char *const names[] = {"README", "README.md", "README.txt", "README.rst"};
    for (size_t i = 0; i < FF_COUNT(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool add_directory(struct lister *lister, const char *path)
{
    FTS *tree =
        fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!tree)
        return ff_fail_errno(lister->err, "cannot list %s", path);
    bool ok = true;
    size_t first = lister->inputs->files.count;
    for (FTSENT *entry; ok && (entry = fts_read(tree));) {
        int kind = entry->fts_info;
        /* A recorder may delete an old chunk at any time. */
        bool gone = kind == FTS_NS && entry->fts_errno == ENOENT;
        /* What cannot be read is listed, so that it is reported like any other bad file. */
        bool unreadable =
            kind == FTS_DNR || kind == FTS_ERR || kind == FTS_SLNONE || (kind == FTS_NS && !gone);
        if (entry->fts_level > 0 &&
            (entry->fts_name[0] == '.' || (kind == FTS_F && is_readme(entry->fts_name))))
            fts_set(tree, entry, FTS_SKIP);
        else if (unreadable || (kind == FTS_F && !is_output(lister, entry->fts_statp)))
            ok = add_file(lister, entry->fts_path);
    }
    fts_close(tree);
    keep_only_chunks(lister->inputs, first);
    return ok;
}

static bool add_path(struct lister *lister, const char *path)
{
    struct stat status;
    bool directory = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    return directory ? add_directory(lister, path) : add_file(lister, path);
}

/* One path a line, or with NULs between them as `find -print0` writes. */
static bool add_listed(struct lister *lister, const char *list)
{
    struct ff_source source;
    if (!ff_source_open(&source, list, NULL, lister->err))
        return false;
    struct ff_span text;
    bool ok = ff_source_all(&source, FF_MAX_WHOLE_INPUT, &text) ||
              ff_fail_as(lister->err, &source.error, source.name);
    char separator = ff_span_index(text, '\0') == FF_NOT_FOUND ? '\n' : '\0';
    struct ff_buf path = {0};
    while (ok && text.len) {
        struct ff_span line = ff_span_split(&text, separator);
        path.len = 0;
        ff_buf_span(&path, separator ? ff_span_trim_end(line) : line);
        ok = !path.len || add_path(lister, ff_buf_string(&path));
    }
    ff_buf_free(&path);
    ff_source_close(&source);
    return ok;
}

static struct ff_span last_parts(struct ff_span path, size_t parts)
{
    size_t start = path.len + 1;
    while (parts-- && start)
        start = ff_span_last_index(ff_span_head(path, start - 1), '/') + 1;
    return ff_span_from(path, start);
}

static size_t distinct_names(struct ff_inputs *inputs, size_t parts)
{
    struct ff_strtab names = {0};
    for (size_t i = 0; i < inputs->files.count; i++) {
        struct ff_input *input = &inputs->files.items[i];
        input->name = strcmp(input->path, "-") == 0 ? FF_SPAN("stdin")
                                                    : last_parts(ff_span_of(input->path), parts);
        ff_strtab_intern(&names, input->name);
    }
    size_t count = names.texts.count;
    ff_strtab_free(&names);
    return count;
}

static void name_inputs(struct ff_inputs *inputs)
{
    size_t paths = distinct_names(inputs, SIZE_MAX);
    for (size_t parts = 1; parts < 4096 && distinct_names(inputs, parts) < paths;)
        parts++;
}

static bool select_chunks(struct ff_inputs *inputs, const struct ff_filter_options *filter,
                          struct ff_error *err)
{
    struct ff_timeline span = {.clock = FF_CLOCK_WALL, .start = INT64_MAX, .end = INT64_MIN};
    struct ff_chunk_name chunk;
    for (size_t i = 0; i < inputs->files.count; i++) {
        struct ff_input *input = &inputs->files.items[i];
        input->may_be_empty = ff_chunk_name_parse(ff_span_of(input->path), &chunk);
        if (!input->may_be_empty) {
            span.clock = FF_CLOCK_NONE;
            continue;
        }
        ff_timeline_include(&span, chunk.start);
        ff_timeline_include(&span, chunk.end);
    }
    if (!span.clock || (!filter->since && !filter->until))
        return true;
    struct ff_time_range range;
    if (!ff_time_range(filter, span, &range, err))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->files.count; i++)
        if (ff_chunk_name_parse(ff_span_of(inputs->files.items[i].path), &chunk) &&
            chunk.end >= range.from && chunk.start < range.to)
            inputs->files.items[kept++] = inputs->files.items[i];
    inputs->excerpt = kept < inputs->files.count;
    inputs->files.count = kept;
    inputs->span = span;
    return true;
}

bool ff_inputs_list(struct ff_inputs *inputs, const char *const *paths, size_t count,
                    const struct ff_settings *settings, struct ff_error *err)
{
    *inputs = (struct ff_inputs){0};
    struct lister lister = {.inputs = inputs, .err = err};
    const ff_strings *lists = &settings->merge.files_from, *outputs = &settings->output.paths;
    bool ok = count || lists->count || add_file(&lister, "-");
    /* Standard output may be a file that the shell has just made in an input directory. */
    for (size_t i = 0; ok && i <= outputs->count; i++) {
        struct stat status;
        if ((i < outputs->count ? stat(outputs->items[i], &status) : fstat(1, &status)) == 0)
            ok = FF_PUSH(lister.outputs, status) || ff_fail_memory(err);
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = add_path(&lister, paths[i]);
    for (size_t i = 0; ok && i < lists->count; i++)
        ok = add_listed(&lister, lists->items[i]);
    free(lister.outputs.items);
    if (!ok)
        return false;
    if (!inputs->files.count)
        return settings->read.allow_empty ||
               ff_fail(err, "%s: no files to read", count ? paths[0] : lists->items[0]) ||
               ff_way_out(err, "--allow-empty accepts that");
    if (settings->merge.prefix_source || settings->merge.label_source)
        name_inputs(inputs);
    return select_chunks(inputs, &settings->filter, err);
}

void ff_inputs_warn(const struct ff_inputs *inputs, const struct ff_diag *diag)
{
    if (inputs->passed_over == 1)
        ff_warn(diag, "passed over %s, which lies among chunks; name it to have it read",
                inputs->first_passed_over);
    else if (inputs->passed_over)
        ff_warn(diag,
                "passed over %s and %zu more, which lie among chunks; name them to have them read",
                inputs->first_passed_over, inputs->passed_over - 1);
}

void ff_inputs_free(struct ff_inputs *inputs)
{
    free(inputs->files.items);
    ff_arena_free(&inputs->arena);
}
