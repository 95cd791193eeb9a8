#include "filters/read/firefox/stacks.h"

#include "codec/firefox_format.h"
#include "filters/read/json/v8.h"
#include "symbols/tidy.h"

enum {
    STACK_FRAME,
    STACK_PREFIX,
    STACK_PREFIX_OFFSET,
    FRAME_LOCATION, /* the Gecko form has this text in place of a function */
    FRAME_FUNCTION,
    FRAME_ADDRESS,
    FRAME_LIBRARY,
    FRAME_LINE,
    FRAME_CATEGORY,
    FRAME_INLINE_DEPTH,
    FUNCTION_NAME,
    FUNCTION_IS_JS,
    FUNCTION_RESOURCE,
    FUNCTION_FILE,
    FUNCTION_SOURCE,
    FUNCTION_LINE,
    RESOURCE_LIBRARY,
    RESOURCE_NAME,
    RESOURCE_TYPE,
    SOURCE_FILE,
    COLUMNS
};

static const char *const keys[COLUMNS] = {
    "frame",  "prefix",     "prefixOffset", "location", "func", "address",  "lib",
    "line",   "category",   "inlineDepth",  "name",     "isJS", "resource", "fileName",
    "source", "lineNumber", "lib",          "name",     "type", "filename"};

/* What a row of the frame table stands for: a function and those inlined in it. */
struct expansion {
    uint32_t first, count; /* in `frames`; `count` is 0 until it is known */
};

struct ff_firefox_stacks {
    struct ff_firefox_context *context;
    struct ff_profile *profile;
    ff_firefox_libraries *libraries;
    struct ff_firefox_column columns[COLUMNS];
    FF_ARRAY(struct ff_span) strings; /* with their escapes */
    const struct ff_firefox_stacks
        *owner;                   /* of the strings and sources: these, or the shared ones */
    struct expansion *expansions; /* two for each frame: as a leaf, and as a caller */
    FF_ARRAY(ff_frame_id) frames;
    ff_node_id *nodes; /* likewise for each stack; FF_NONE until it is known */
    FF_ARRAY(uint32_t) path;
    struct ff_buf text;
};

static int64_t cell(const struct ff_firefox_stacks *s, int column, int64_t row)
{
    return ff_firefox_cell(&s->columns[column], row);
}

static bool is_gecko(const struct ff_firefox_stacks *s)
{
    return s->columns[FRAME_LOCATION].cells.count != 0;
}

static size_t frame_count(const struct ff_firefox_stacks *s)
{
    return s->columns[is_gecko(s) ? FRAME_LOCATION : FRAME_FUNCTION].cells.count;
}

struct ff_firefox_stacks *ff_firefox_stacks_new(struct ff_firefox_context *context,
                                                const struct ff_firefox_places *places,
                                                ff_firefox_libraries *libraries)
{
    struct ff_json *json = context->json;
    struct ff_profile *profile = context->namer->read->profile;
    struct ff_firefox_stacks *s = calloc(1, sizeof *s);
    if (!s) {
        ff_profile_allocated(profile, false);
        return NULL;
    }
    *s = (struct ff_firefox_stacks){context, profile, libraries,
                                    .owner =
                                        places->strings || !context->shared ? s : context->shared};
    struct ff_firefox_column *columns = s->columns;
    for (size_t i = 0; i < COLUMNS; i++)
        columns[i].key = keys[i];
    ff_firefox_read_table(json, places->stacks, columns, FRAME_LOCATION);
    ff_firefox_read_table(json, places->frames, columns + FRAME_LOCATION,
                          FUNCTION_NAME - FRAME_LOCATION);
    ff_firefox_read_table(json, places->functions, columns + FUNCTION_NAME,
                          RESOURCE_LIBRARY - FUNCTION_NAME);
    ff_firefox_read_table(json, places->resources, columns + RESOURCE_LIBRARY,
                          SOURCE_FILE - RESOURCE_LIBRARY);
    ff_firefox_read_table(json, places->sources, columns + SOURCE_FILE, 1);
    for (bool more = ff_json_seek(json, places->strings) && ff_json_enter(json, '['); more;
         more = ff_json_more(json, ']'))
        ff_profile_allocated(profile, FF_PUSH(s->strings, ff_json_raw_string(json)));
    s->expansions = ff_zeroed(2 * frame_count(s), sizeof *s->expansions);
    s->nodes = ff_unset_ids(2 * columns[STACK_FRAME].cells.count);
    if (ff_profile_allocated(profile, s->expansions && s->nodes))
        return s;
    ff_firefox_stacks_free(s);
    return NULL;
}

void ff_firefox_stacks_free(struct ff_firefox_stacks *s)
{
    if (!s)
        return;
    ff_firefox_free_columns(s->columns, COLUMNS);
    free(s->strings.items);
    free(s->expansions);
    free(s->frames.items);
    free(s->nodes);
    free(s->path.items);
    ff_buf_free(&s->text);
    free(s);
}

/* Valid until the next string is taken. Empty for null. */
static struct ff_span string(const struct ff_firefox_stacks *s, int64_t index)
{
    if ((uint64_t)index < s->owner->strings.count)
        return ff_json_unescape(s->context->json, s->owner->strings.items[index]);
    if (index >= 0)
        s->profile->failure = "a table names a string that is not there";
    return FF_SPAN("");
}

static uint32_t line_or(int64_t line, uint32_t otherwise)
{
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : otherwise;
}

/* Removes SEPARATOR and a number from the end of `text`, if they are there. */
static bool eat_number(struct ff_span *text, char separator, int64_t *number)
{
    size_t at = ff_span_last_index(*text, separator);
    if (at == FF_NOT_FOUND || !ff_span_to_i64(ff_span_from(*text, at + 1), number))
        return false;
    text->len = at;
    return true;
}

/* "name (URL:LINE:COLUMN)[SOURCE]", where all but the URL and the line may be missing. */
static bool parse_script(struct ff_profile *profile, struct ff_span text, struct ff_frame *frame)
{
    int64_t line, number;
    if (ff_span_eat_end(&text, "]") && !eat_number(&text, '[', &number))
        return false;
    struct ff_span name = FF_SPAN("");
    if (ff_span_eat_end(&text, ")")) {
        name = ff_span_head(text, ff_span_find(text, " ("));
        text = ff_span_from(text, name.len + 2);
    }
    if (!eat_number(&text, ':', &line))
        return false;
    line = eat_number(&text, ':', &number) ? number : line;
    /* A script that a loader ran is "LOADER -> SCRIPT". */
    for (size_t at; (at = ff_span_find(text, " -> ")) != FF_NOT_FOUND;)
        text = ff_span_from(text, at + 4);
    /* Labels have URLs too, after a space: "Load http://localhost:8000". */
    if (!text.len || (!name.len && ff_span_index(text, ' ') < ff_span_index(text, ':')))
        return false;
    ff_span_eat(&text, "file://");
    *frame = (struct ff_frame){.name = ff_intern(profile, name),
                               .file = ff_intern(profile, text),
                               .line = line_or(line, 0),
                               .kind = FF_KIND_JIT};
    return true;
}

/* Symbols come with their argument lists, which other native frames do not show. */
static ff_str native_name(struct ff_firefox_stacks *s, struct ff_span symbol)
{
    if (s->context->namer->read->options->text.keep_arguments)
        return ff_intern(s->profile, symbol);
    s->text.len = 0;
    ff_tidy_name(&s->text, symbol);
    ff_profile_allocated(s->profile, !s->text.failed);
    return ff_intern(s->profile, ff_buf_view(&s->text));
}

/* "function (in LIBRARY) + OFFSET" */
static bool parse_symbol(struct ff_firefox_stacks *s, struct ff_span text, struct ff_frame *frame)
{
    size_t at = ff_span_find(text, " (in ");
    struct ff_span rest = ff_span_from(text, at == FF_NOT_FOUND ? at : at + 5);
    if (!ff_span_has(rest, ")"))
        return false;
    *frame = (struct ff_frame){.name = native_name(s, ff_span_head(text, at)),
                               .module = ff_intern(s->profile, ff_span_split(&rest, ')')),
                               .kind = FF_KIND_NATIVE};
    return true;
}

static bool is_address(struct ff_span name, uint64_t *address)
{
    return ff_span_starts(name, "0x") && ff_span_hex_to_u64(name, address);
}

static enum ff_kind kind_of(const struct ff_firefox_stacks *s, int64_t row, enum ff_kind otherwise)
{
    uint64_t category = (uint64_t)cell(s, FRAME_CATEGORY, row);
    enum ff_kind kind =
        category < s->context->kinds.count ? s->context->kinds.items[category] : FF_KIND_UNKNOWN;
    return kind ? kind : otherwise;
}

/* A script's frame is named as V8's are, by the line at which its function starts. */
static ff_frame_id finish(struct ff_firefox_stacks *s, int64_t row, struct ff_frame frame)
{
    struct ff_span name = ff_string(s->profile, frame.name);
    if (frame.kind == FF_KIND_JIT &&
        (!name.len || ff_span_starts(name, "(root scope) ") || ff_span_is(name, "(anonymous)")))
        frame.name = ff_v8_anonymous_name(s->profile, &frame);
    if (frame.file)
        frame.line = line_or(cell(s, FRAME_LINE, row), frame.line);
    frame.kind =
        kind_of(s, row, cell(s, FRAME_INLINE_DEPTH, row) > 0 ? FF_KIND_INLINED : frame.kind);
    return ff_intern_frame(s->profile, frame);
}

/* The Gecko form has a caller's return address, which may lie in the next line or function. */
static size_t expand_gecko(struct ff_firefox_stacks *s, int64_t row, bool caller,
                           ff_frame_id *frames)
{
    struct ff_span text = string(s, cell(s, FRAME_LOCATION, row));
    uint64_t address;
    if (is_address(text, &address)) {
        struct ff_firefox_library *library = ff_firefox_library_at(s->libraries, address);
        address -= library ? library->start - library->offset + caller : 0;
        return ff_firefox_name_address(s->context->namer, library, address,
                                       kind_of(s, row, FF_KIND_NATIVE), frames);
    }
    struct ff_frame frame;
    if (!parse_symbol(s, text, &frame) && !parse_script(s->profile, text, &frame))
        frame = (struct ff_frame){.name = ff_intern(s->profile, text)};
    frames[0] = finish(s, row, frame);
    return 1;
}

static size_t expand_processed(struct ff_firefox_stacks *s, int64_t row, ff_frame_id *frames)
{
    int64_t function = cell(s, FRAME_FUNCTION, row),
            resource = cell(s, FUNCTION_RESOURCE, function);
    if (cell(s, FUNCTION_NAME, function) < 0)
        s->profile->failure = "a frame names a function that is not there";
    uint64_t index =
        (uint64_t)FF_MAX(cell(s, FRAME_LIBRARY, row), cell(s, RESOURCE_LIBRARY, resource));
    struct ff_firefox_library *library =
        index < s->libraries->count ? &s->libraries->items[index] : NULL;
    bool script = cell(s, FUNCTION_IS_JS, function) == 1;
    struct ff_frame frame = {.module = library ? library->path : 0,
                             .line = line_or(cell(s, FUNCTION_LINE, function), 0),
                             .kind = script    ? FF_KIND_JIT
                                     : library ? FF_KIND_NATIVE
                                               : FF_KIND_UNKNOWN};
    if (!library && cell(s, RESOURCE_TYPE, resource) == FF_FIREFOX_LIBRARY_RESOURCE)
        frame.module = ff_intern(s->profile, string(s, cell(s, RESOURCE_NAME, resource)));
    int64_t file = cell(s->owner, SOURCE_FILE, cell(s, FUNCTION_SOURCE, function));
    frame.file = ff_intern(s->profile, string(s, FF_MAX(file, cell(s, FUNCTION_FILE, function))));
    struct ff_span name = string(s, cell(s, FUNCTION_NAME, function));
    uint64_t address;
    if (!s->context->ours && is_address(name, &address)) {
        int64_t relative = cell(s, FRAME_ADDRESS, row);
        return ff_firefox_name_address(s->context->namer, relative < 0 ? NULL : library,
                                       relative < 0 ? address : (uint64_t)relative,
                                       kind_of(s, row, FF_KIND_NATIVE), frames);
    }
    /* The oldest profiles leave a script's location in its name. */
    if (!script || frame.file || s->context->ours || !parse_script(s->profile, name, &frame))
        frame.name = library && !script ? native_name(s, name) : ff_intern(s->profile, name);
    frames[0] = finish(s, row, frame);
    return 1;
}

static ff_node_id add_frame(struct ff_firefox_stacks *s, ff_node_id node, int64_t row, bool caller)
{
    if ((uint64_t)row >= frame_count(s)) {
        s->profile->failure = "a stack names a frame that is not there";
        return FF_ROOT;
    }
    struct expansion *expansion = &s->expansions[2 * row + (caller && is_gecko(s))];
    if (!expansion->count) {
        if (!ff_profile_allocated(s->profile,
                                  FF_RESERVE(s->frames, s->frames.count + FF_MAX_INLINE_DEPTH)))
            return FF_ROOT;
        ff_frame_id *frames = s->frames.items + s->frames.count;
        size_t count =
            is_gecko(s) ? expand_gecko(s, row, caller, frames) : expand_processed(s, row, frames);
        *expansion = (struct expansion){(uint32_t)s->frames.count, (uint32_t)count};
        s->frames.count += count;
    }
    const ff_frame_id *frames = s->frames.items + expansion->first;
    /* Firefox starts every stack with this label. */
    if (!node && caller && !s->context->ours &&
        ff_span_is(ff_frame_name(s->profile, frames[0]), "(root)"))
        return FF_ROOT;
    for (size_t i = 0; i < expansion->count; i++)
        node = ff_child(s->profile, node, frames[i]);
    return node;
}

/* Negative for a root. */
static int64_t caller_of(const struct ff_firefox_stacks *s, int64_t row)
{
    int64_t offset = cell(s, STACK_PREFIX_OFFSET, row);
    return offset > 0 ? (offset <= row ? row - offset : INT64_MAX) : cell(s, STACK_PREFIX, row);
}

ff_node_id ff_firefox_stack(struct ff_firefox_stacks *s, int64_t row)
{
    struct ff_profile *profile = s->profile;
    if (row < 0)
        return s->context->ours
                   ? FF_ROOT
                   : ff_child(profile, FF_ROOT,
                              ff_named_frame(profile, FF_SPAN("[no stack]"), FF_KIND_SYNTHETIC));
    size_t count = s->columns[STACK_FRAME].cells.count;
    ff_node_id node = FF_ROOT;
    s->path.count = 0;
    for (; row >= 0; row = caller_of(s, row)) {
        if ((uint64_t)row >= count || s->path.count > count) {
            profile->failure = (uint64_t)row >= count ? "a stack is named that is not there"
                                                      : "a stack is among its own callers";
            return FF_ROOT;
        }
        uint32_t slot = (uint32_t)(2 * row + (s->path.count != 0));
        if (s->nodes[slot] != FF_NONE) {
            node = s->nodes[slot];
            break;
        }
        if (!ff_profile_allocated(profile, FF_PUSH(s->path, slot)))
            return FF_ROOT;
    }
    while (s->path.count) {
        uint32_t slot = s->path.items[--s->path.count];
        node = s->nodes[slot] = add_frame(s, node, cell(s, STACK_FRAME, slot / 2), slot % 2);
    }
    return node;
}
