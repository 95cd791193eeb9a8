#include "filters/write/firefox/tables.h"

#include "codec/firefox_format.h"
#include "profile/kind.h"

/* Numbers distinct keys in order of arrival, and keeps the first frame that had each. */
struct numbering {
    struct ff_map numbers;
    FF_ARRAY(ff_frame_id) frames;
};

struct tables {
    struct ff_json_writer *json;
    const struct ff_profile *profile;
    struct numbering functions, modules, files;
};

void ff_firefox_put_categories(struct ff_json_writer *json)
{
    /* The profiler takes the first grey category as its default. */
    static const char *const colors[FF_KIND_COUNT] = {
        [FF_KIND_UNKNOWN] = "grey",     [FF_KIND_NATIVE] = "yellow",
        [FF_KIND_KERNEL] = "orange",    [FF_KIND_JIT] = "green",
        [FF_KIND_INTERPRETED] = "blue", [FF_KIND_INLINED] = "lightblue",
        [FF_KIND_PROCESS] = "purple",   [FF_KIND_SYNTHETIC] = "darkgrey"};
    ff_json_begin(json, "categories", '[');
    for (enum ff_kind kind = 0; kind < FF_KIND_COUNT; kind++) {
        ff_json_begin(json, NULL, '{');
        ff_json_put_text(json, "name", ff_kind_name(kind));
        ff_json_put_text(json, "color", colors[kind]);
        ff_firefox_put_repeated(json, "subcategories", "\"Other\"", 1);
        ff_json_end(json, '}');
    }
    ff_json_end(json, ']');
}

void ff_firefox_put_repeated(struct ff_json_writer *json, const char *key, const char *cell,
                             size_t count)
{
    ff_json_begin(json, key, '[');
    while (count--)
        ff_buf_text(ff_json_put(json, NULL), cell);
    ff_json_end(json, ']');
}

static void begin_table(struct ff_json_writer *json, const char *key, size_t length)
{
    ff_json_break(json, "\n");
    ff_json_begin(json, key, '{');
    ff_json_put_int(json, "length", (int64_t)length);
}

void ff_firefox_put_empty(struct ff_json_writer *json, const char *key, const char *const *keys)
{
    begin_table(json, key, 0);
    for (; *keys; keys++)
        ff_firefox_put_repeated(json, *keys, "", 0);
    ff_json_end(json, '}');
}

static bool number(struct numbering *numbering, uint64_t a, uint64_t b, ff_frame_id frame)
{
    return ff_map_get(&numbering->numbers, a, b) != FF_NONE ||
           (ff_map_put(&numbering->numbers, a, b, (uint32_t)numbering->frames.count) &&
            FF_PUSH(numbering->frames, frame));
}

/* The call tree joins frames by function, so a function must not get a row for each of its lines.
 */
static uint64_t function_key(const struct ff_frame *frame)
{
    return (uint64_t)frame->module << 32 | frame->file;
}

static bool number_all(struct tables *t)
{
    bool ok = true;
    for (ff_frame_id id = 0; ok && id < t->profile->frames.count; id++) {
        const struct ff_frame *frame = &t->profile->frames.items[id];
        ok = number(&t->functions, frame->name, function_key(frame), id) &&
             (!frame->module || number(&t->modules, frame->module, 0, id)) &&
             (!frame->file || number(&t->files, frame->file, 0, id));
    }
    return ok;
}

enum cell { NAME, MODULE, FILE_NAME, FUNCTION, RESOURCE, SOURCE, LINE, CATEGORY, IS_SCRIPT };

static void put_cell(const struct tables *t, enum cell cell, const struct ff_frame *frame)
{
    int64_t value = 0;
    switch (cell) {
    case NAME:
        value = frame->name;
        break;
    case MODULE:
        value = frame->module;
        break;
    case FILE_NAME:
        value = frame->file;
        break;
    case FUNCTION:
        value = ff_map_get(&t->functions.numbers, frame->name, function_key(frame));
        break;
    case RESOURCE:
        value = frame->module ? (int64_t)ff_map_get(&t->modules.numbers, frame->module, 0) : -1;
        break;
    case SOURCE:
        value = ff_map_get(&t->files.numbers, frame->file, 0);
        break;
    case LINE:
        value = frame->line;
        break;
    case CATEGORY:
        value = frame->kind;
        break;
    case IS_SCRIPT:
        ff_json_put_bool(t->json, NULL,
                         frame->kind == FF_KIND_JIT || frame->kind == FF_KIND_INTERPRETED);
        return;
    }
    if ((cell == SOURCE && !frame->file) || (cell == LINE && !frame->line))
        ff_json_put_null(t->json, NULL);
    else
        ff_json_put_int(t->json, NULL, value);
}

/* A cell for each of the numbered frames, or for every frame if `rows` is NULL. */
static void put_column(const struct tables *t, const char *key, enum cell cell,
                       const struct numbering *rows)
{
    ff_json_begin(t->json, key, '[');
    for (size_t i = 0; i < (rows ? rows->frames.count : t->profile->frames.count); i++)
        put_cell(t, cell, &t->profile->frames.items[rows ? rows->frames.items[i] : i]);
    ff_json_end(t->json, ']');
}

static void put_nulls(const struct tables *t, const char *const *keys, size_t count)
{
    for (; *keys; keys++)
        ff_firefox_put_repeated(t->json, *keys, "null", count);
}

static void put_stacks(const struct tables *t)
{
    const struct ff_node *nodes = t->profile->nodes.items;
    size_t count = t->profile->nodes.count;
    begin_table(t->json, "stackTable", count - 1);
    ff_json_begin(t->json, "frame", '[');
    for (ff_node_id id = 1; id < count; id++)
        ff_json_put_int(t->json, NULL, nodes[id].frame);
    ff_json_end(t->json, ']');
    ff_json_begin(t->json, "prefixOffset", '[');
    for (ff_node_id id = 1; id < count; id++)
        ff_json_put_int(t->json, NULL, nodes[id].parent ? id - nodes[id].parent : 0);
    ff_json_end(t->json, ']');
    ff_json_end(t->json, '}');
}

static void put_frames(const struct tables *t)
{
    size_t count = t->profile->frames.count;
    begin_table(t->json, "frameTable", count);
    put_column(t, "func", FUNCTION, NULL);
    put_column(t, "line", LINE, NULL);
    put_column(t, "category", CATEGORY, NULL);
    ff_firefox_put_repeated(t->json, "subcategory", "0", count);
    ff_firefox_put_repeated(t->json, "inlineDepth", "0", count);
    ff_firefox_put_repeated(t->json, "address", "-1", count);
    ff_firefox_put_repeated(t->json, "lib", "-1", count);
    put_nulls(t,
              (const char *[]){"nativeSymbol", "innerWindowID", "column", "originalLocation", NULL},
              count);
    ff_json_end(t->json, '}');
}

static void put_functions(const struct tables *t)
{
    size_t count = t->functions.frames.count;
    begin_table(t->json, "funcTable", count);
    put_column(t, "name", NAME, &t->functions);
    put_column(t, "isJS", IS_SCRIPT, &t->functions);
    put_column(t, "resource", RESOURCE, &t->functions);
    put_column(t, "source", SOURCE, &t->functions);
    ff_firefox_put_repeated(t->json, "relevantForJS", "false", count);
    put_nulls(t, (const char *[]){"lineNumber", "columnNumber", "originalLocation", NULL}, count);
    ff_json_end(t->json, '}');
}

static void put_modules_and_files(const struct tables *t)
{
    size_t count = t->modules.frames.count;
    begin_table(t->json, "resourceTable", count);
    put_column(t, "name", MODULE, &t->modules);
    put_nulls(t, (const char *[]){"host", NULL}, count);
    ff_json_begin(t->json, "type", '[');
    for (size_t i = 0; i < count; i++)
        ff_json_put_int(t->json, NULL, FF_FIREFOX_LIBRARY_RESOURCE);
    ff_json_end(t->json, ']');
    ff_json_end(t->json, '}');

    count = t->files.frames.count;
    begin_table(t->json, "sources", count);
    put_column(t, "filename", FILE_NAME, &t->files);
    ff_firefox_put_repeated(t->json, "startLine", "1", count);
    ff_firefox_put_repeated(t->json, "startColumn", "1", count);
    put_nulls(t, (const char *[]){"id", "sourceMapURL", "content", NULL}, count);
    ff_json_end(t->json, '}');
}

static void free_numbering(struct numbering *numbering)
{
    ff_map_free(&numbering->numbers);
    free(numbering->frames.items);
}

bool ff_firefox_put_shared(struct ff_json_writer *json, const struct ff_profile *profile)
{
    struct tables t = {.json = json, .profile = profile};
    bool ok = number_all(&t);
    if (ok) {
        ff_json_begin(json, "shared", '{');
        put_stacks(&t);
        put_frames(&t);
        put_functions(&t);
        put_modules_and_files(&t);
        ff_firefox_put_empty(json, "nativeSymbols",
                             (const char *[]){"libIndex", "address", "name", "functionSize", NULL});
        ff_firefox_put_empty(json, "sourceLocationTable",
                             (const char *[]){"source", "line", "column", NULL});
        ff_json_break(json, "\n");
        ff_json_begin(json, "stringArray", '[');
        for (ff_str id = 0; id < profile->strings.texts.count; id++)
            ff_json_put_string(json, NULL, ff_string(profile, id));
        ff_json_end(json, ']');
        ff_json_end(json, '}');
    }
    free_numbering(&t.functions);
    free_numbering(&t.modules);
    free_numbering(&t.files);
    return ok;
}
