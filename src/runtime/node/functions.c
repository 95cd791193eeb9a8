#include "runtime/node/functions.h"

#include <stdio.h>

#include "symbols/v8_name.h"

enum {
    MAX_KNOWN = 1 << 17,
    UNITS_AT_ONCE = 16384,
    DEBUG_INFO_SCRIPT = 24,
    SCOPE_LOCAL_COUNT = 24,
    SCOPE_POSITIONS = 32,   /* in releases where they come before the locals */
    MAX_LISTED_LOCALS = 74, /* more have their names in one hash table */
};

struct ff_v8_known_function {
    uint64_t shared, script_id;
    struct ff_v8_function function;
};

struct ff_v8_known_bytecode {
    uint64_t shared, head[2]; /* its length, and a pointer to something of its own */
    uint32_t name;
    int64_t since, checked_at;
};

struct ff_v8_known_script {
    FF_ARRAY(uint32_t) line_ends;
    uint32_t scanned; /* units of the source */
    uint16_t last_unit;
};

static const struct ff_v8_function unknown = {.name = FF_NONE};

uint32_t ff_v8_intern_name(struct ff_v8_functions *functions, struct ff_span function,
                           struct ff_span script, uint64_t line)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%ju", (uintmax_t)line);
    struct ff_buf name = {0};
    ff_v8_name_add(&name, &(struct ff_v8_name){
                              .function = function, .script = script, .line = ff_span_of(digits)});
    uint32_t id = name.failed ? FF_NONE : ff_strtab_intern(&functions->names, ff_buf_view(&name));
    ff_buf_free(&name);
    return id;
}

void ff_v8_forget_functions(struct ff_v8_functions *functions)
{
    for (size_t i = 0; i < functions->scripts.count; i++)
        free(functions->scripts.items[i].line_ends.items);
    free(functions->scripts.items);
    free(functions->known.items);
    free(functions->bytecodes.items);
    ff_map_free(&functions->by_scope);
    ff_map_free(&functions->by_bytecode);
    ff_map_free(&functions->by_script);
    ff_buf_free(&functions->text);
    *functions = (struct ff_v8_functions){.heap = functions->heap, .names = functions->names};
}

/* V8 works out line ends only when asked, so they are found in the source, as far as `position`. */
static bool scan_source(struct ff_v8_heap *heap, struct ff_v8_known_script *known, uint64_t source,
                        uint32_t position)
{
    uint16_t units[UNITS_AT_ONCE];
    while (known->scanned < position) {
        uint32_t count = FF_MIN(position - known->scanned, UNITS_AT_ONCE);
        if (!ff_v8_read_units(heap, source, known->scanned, count, units) ||
            !FF_RESERVE(known->line_ends, known->line_ends.count + count))
            return false;
        uint16_t last = known->last_unit;
        for (uint32_t i = 0; i < count; last = units[i++])
            if (units[i] == '\r' || (units[i] == '\n' && last != '\r') || (units[i] | 1) == 0x2029)
                known->line_ends.items[known->line_ends.count++] = known->scanned + i;
        known->last_unit = last;
        known->scanned += count;
    }
    return true;
}

static bool find_line(struct ff_v8_functions *functions, const struct ff_v8_object *script,
                      uint32_t position, uint64_t *line)
{
    uint64_t id = ff_v8_field(script, FF_V8_SCRIPT_ID);
    uint32_t index = ff_map_get(&functions->by_script, script->pointer, id);
    if (index == FF_NONE) {
        index = (uint32_t)functions->scripts.count;
        if (!FF_PUSH(functions->scripts, (struct ff_v8_known_script){0}) ||
            !ff_map_put(&functions->by_script, script->pointer, id, index))
            return false;
    }
    struct ff_v8_known_script *known = &functions->scripts.items[index];
    if (!scan_source(functions->heap, known, ff_v8_field(script, FF_V8_SCRIPT_SOURCE), position))
        return false;
    size_t low = 0, high = known->line_ends.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (known->line_ends.items[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t first = 1 + (int64_t)ff_v8_smi(ff_v8_field(script, FF_V8_SCRIPT_LINE_OFFSET));
    *line = (uint64_t)FF_MAX(first + (int64_t)low, 0);
    return true;
}

/* After its locals, a function's scope has its name, a slot number and the name inferred for it.
 * Its place in the script follows those in older releases, and precedes the locals in newer ones.
 * Appends the name to `text`. */
static bool read_scope(struct ff_v8_functions *functions, const struct ff_v8_object *scope,
                       struct ff_v8_function *function)
{
    struct ff_v8_heap *heap = functions->heap;
    uint64_t locals = (uint32_t)ff_v8_smi(ff_v8_field(scope, SCOPE_LOCAL_COUNT)), tail[5];
    uint64_t first_local = (uint64_t)(heap->layout->scope_first_local + 1) * FF_V8_WORD;
    uint64_t local_words = locals + (locals > MAX_LISTED_LOCALS ? 1 : locals);
    const uint64_t *positions = scope->words + SCOPE_POSITIONS / FF_V8_WORD;
    bool positions_first = first_local > SCOPE_POSITIONS;
    if (!ff_v8_read(heap, scope->pointer - 1 + first_local + local_words * FF_V8_WORD, tail,
                    positions_first ? 3 * FF_V8_WORD : sizeof tail))
        return false;
    if (!positions_first)
        positions = tail + (ff_v8_is_smi(tail[2]) ? 2 : 3);
    function->start = ff_v8_smi(positions[0]);
    function->end = ff_v8_smi(positions[1]);
    if (!ff_v8_is_smi(positions[0]) || !ff_v8_is_smi(positions[1]) ||
        function->end < function->start)
        return false;
    /* The top level of a script or module has no name, and a scope of another shape. */
    if (function->start <= 0)
        return true;
    return ff_v8_is_smi(tail[1]) && ff_v8_append_string(heap, tail[0], &functions->text) &&
           (functions->text.len || ff_v8_append_string(heap, tail[2], &functions->text));
}

static struct ff_v8_function read_function(struct ff_v8_functions *functions,
                                           uint64_t scope_pointer, uint64_t script_pointer)
{
    struct ff_v8_heap *heap = functions->heap;
    struct ff_v8_object script, scope;
    if (ff_v8_load(heap, script_pointer, &script) == heap->layout->type.debug_info)
        ff_v8_load(heap, ff_v8_field(&script, DEBUG_INFO_SCRIPT), &script);
    if (script.type != heap->layout->type.script)
        return (struct ff_v8_function){.name = FF_NONE, .is_builtin = script.type != FF_V8_NO_TYPE};
    struct ff_v8_function function = unknown;
    struct ff_buf *text = &functions->text;
    uint64_t line;
    text->len = 0;
    if (ff_v8_load(heap, scope_pointer, &scope) != heap->layout->type.scope_info ||
        !read_scope(functions, &scope, &function) ||
        !find_line(functions, &script, (uint32_t)FF_MAX(function.start, 0), &line))
        return unknown;
    size_t name_length = text->len;
    if (!ff_v8_append_string(heap, ff_v8_field(&script, FF_V8_SCRIPT_NAME), text) || text->failed)
        return unknown;
    function.name = ff_v8_intern_name(functions, ff_span_head(ff_buf_view(text), name_length),
                                      ff_span_from(ff_buf_view(text), name_length), line);
    return function;
}

static struct ff_v8_function function_of(struct ff_v8_functions *functions,
                                         const struct ff_v8_object *shared)
{
    const struct ff_v8_layout *layout = functions->heap->layout;
    if (shared->type != layout->type.shared)
        return unknown;
    if (functions->known.count + functions->bytecodes.count > MAX_KNOWN)
        ff_v8_forget_functions(functions);
    uint64_t scope = ff_v8_field(shared, layout->shared_scope_info);
    uint64_t script = ff_v8_field(shared, layout->shared_script);
    uint32_t index = ff_map_get(&functions->by_scope, scope, script);
    /* Scripts of one shape that come and go get the very same addresses, but never the same id. */
    uint64_t id = ff_v8_read_field(functions->heap, script, FF_V8_SCRIPT_ID);
    if (index != FF_NONE && functions->known.items[index].shared == shared->pointer &&
        functions->known.items[index].script_id == id)
        return functions->known.items[index].function;
    struct ff_v8_function function = read_function(functions, scope, script);
    if ((function.name != FF_NONE || function.is_builtin) &&
        FF_PUSH(functions->known, (struct ff_v8_known_function){shared->pointer, id, function}))
        ff_map_put(&functions->by_scope, scope, script, (uint32_t)functions->known.count - 1);
    return function;
}

struct ff_v8_function ff_v8_function_of_shared(struct ff_v8_functions *functions, uint64_t shared)
{
    struct ff_v8_object object;
    if (ff_v8_load(functions->heap, shared, &object) ==
        functions->heap->layout->type.shared_wrapper)
        ff_v8_load(functions->heap, object.words[1], &object);
    return function_of(functions, &object);
}

/* The closure's own type is not checked: the collector overwrites the map of an object that it has
 * moved, and leaves the rest. */
static uint64_t shared_of(struct ff_v8_heap *heap, uint64_t closure)
{
    return ff_v8_read_field(heap, closure, heap->layout->function_shared);
}

struct ff_v8_function ff_v8_function_of_closure(struct ff_v8_functions *functions, uint64_t closure)
{
    return ff_v8_function_of_shared(functions, shared_of(functions->heap, closure));
}

/* Baseline code, and then InterpreterData, may stand between a function and its bytecode. */
static bool owns(struct ff_v8_heap *heap, uint64_t pointer, uint64_t bytecode,
                 struct ff_v8_object *shared)
{
    const struct ff_v8_layout *layout = heap->layout;
    struct ff_v8_object between;
    if (ff_v8_load(heap, pointer, shared) != layout->type.shared)
        return false;
    uint64_t data = ff_v8_field(shared, FF_V8_SHARED_DATA);
    if (data != bytecode && ff_v8_load(heap, data, &between) == layout->type.code)
        data = ff_v8_field(&between, layout->code.data);
    if (data != bytecode && ff_v8_load(heap, data, &between) == layout->type.interpreter_data)
        data = between.words[1];
    return data == bytecode;
}

uint32_t ff_v8_name_of_bytecode(struct ff_v8_functions *functions, uint64_t bytecode,
                                uint64_t closure)
{
    struct ff_v8_heap *heap = functions->heap;
    if (!ff_v8_is_pointer(bytecode))
        return FF_NONE;
    uint32_t index = ff_map_get(&functions->by_bytecode, bytecode, 0);
    struct ff_v8_known_bytecode known = {.name = FF_NONE};
    if (index != FF_NONE) {
        known = functions->bytecodes.items[index];
        if (ff_v8_is_fresh(heap, known.checked_at) && ff_v8_was_there(heap, known.since))
            return known.name;
    }
    struct ff_v8_object shared;
    uint64_t head[FF_COUNT(known.head)];
    if (owns(heap, shared_of(heap, closure), bytecode, &shared)) {
        uint32_t name = function_of(functions, &shared).name;
        if (name != known.name || shared.pointer != known.shared) {
            if (index != FF_NONE)
                ff_v8_note_move(heap, known.checked_at);
            known = (struct ff_v8_known_bytecode){shared.pointer, .name = name,
                                                  .since = ff_now(CLOCK_MONOTONIC)};
            ff_v8_read(heap, bytecode - 1 + FF_V8_WORD, known.head, sizeof known.head);
        }
        if (ff_v8_is_calm(heap))
            known.since = FF_MIN(known.since, heap->sample_time);
    } else if (index == FF_NONE || !ff_v8_was_there(heap, known.since) ||
               !owns(heap, known.shared, bytecode, &shared) ||
               /* A dead function still points to where its bytecode was. */
               !ff_v8_read(heap, bytecode - 1 + FF_V8_WORD, head, sizeof head) ||
               memcmp(head, known.head, sizeof head) != 0 ||
               function_of(functions, &shared).name != known.name) {
        return FF_NONE;
    }
    known.checked_at = heap->now;
    if (known.name == FF_NONE)
        return FF_NONE;
    /* function_of() may have emptied the caches. */
    if (index < functions->bytecodes.count)
        functions->bytecodes.items[index] = known;
    else if (FF_PUSH(functions->bytecodes, known))
        ff_map_put(&functions->by_bytecode, bytecode, 0, (uint32_t)functions->bytecodes.count - 1);
    return ff_v8_was_there(heap, known.since) ? known.name : FF_NONE;
}
