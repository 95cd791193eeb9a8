#include "runtime/node/async.h"

#include <stddef.h>

#include "base/clock.h"
#include "os/proc.h"
#include "os/process.h"
#include "runtime/node/journal.h"
#include "runtime/node/process.h"

#define MARKER "[async]"
#define LEFT_OUT "[callers left out]"
#define BETWEEN_SEARCHES (10 * FF_MILLISECOND)
enum { MAX_TEXT = 1 << 18, MAX_CALLERS = 1024 };
/* Part of the ring is kept clear of, since the thread writes on while we read. */
enum { READABLE_SWITCHES = FF_JOURNAL_SWITCHES - FF_JOURNAL_SWITCHES / 8 };

struct journal {
    uint64_t address;
    int32_t tid;
    struct ff_map lists; /* by the id of a text */
    /* One copy serves all the samples that were taken before it. */
    FF_ARRAY(uint64_t) switches;
    int64_t copied_at;
    uint64_t first, found; /* numbers of switches: the copy's first, and the last sample's */
};

struct ff_v8_async {
    struct ff_v8_codes *codes;
    struct ff_v8_heap *heap;
    struct ff_strtab *names;
    uint32_t marker, left_out; /* names */

    FF_ARRAY(struct journal) journals;
    int64_t next_search;
    struct ff_strtab lists; /* arrays of names, outermost first, for stacks and for chains */
};

struct ff_v8_async *ff_v8_async_new(struct ff_v8_codes *codes)
{
    struct ff_v8_functions *functions = codes->functions;
    struct ff_buf environment = {0};
    bool wanted = ff_read_small_file(&environment, "/proc/%d/environ", functions->heap->pid) &&
                  ff_span_has(ff_buf_view(&environment), "/" FF_ASYNC_SCRIPT);
    ff_buf_free(&environment);
    if (!wanted)
        return NULL;
    struct ff_v8_async start = {.codes = codes,
                                .heap = functions->heap,
                                .names = &functions->names,
                                .marker = ff_strtab_intern(&functions->names, FF_SPAN(MARKER)),
                                .left_out = ff_strtab_intern(&functions->names, FF_SPAN(LEFT_OUT))};
    struct ff_v8_async *async =
        start.marker != FF_NONE && start.left_out != FF_NONE ? malloc(sizeof *async) : NULL;
    if (async)
        *async = start;
    return async;
}

static void free_journal(struct journal *journal)
{
    ff_map_free(&journal->lists);
    free(journal->switches.items);
}

void ff_v8_async_free(struct ff_v8_async *async)
{
    if (!async)
        return;
    for (size_t i = 0; i < async->journals.count; i++)
        free_journal(&async->journals.items[i]);
    free(async->journals.items);
    ff_strtab_free(&async->lists);
    free(async);
}

/* Journals */

/* False once the thread has ended. */
static bool read_header(struct ff_v8_heap *heap, const struct journal *journal,
                        struct ff_journal_header *header)
{
    return ff_v8_read(heap, journal->address, header, sizeof *header) &&
           header->tid == (uint64_t)journal->tid;
}

/* Forgets the journals of threads that have ended. */
static void drop_ended(struct ff_v8_async *async)
{
    for (size_t i = async->journals.count; i--;) {
        struct journal *journal = &async->journals.items[i];
        if (read_header(async->heap, journal, &(struct ff_journal_header){0}))
            continue;
        free_journal(journal);
        *journal = async->journals.items[--async->journals.count];
    }
}

static uint64_t search_journal(int32_t tid)
{
    struct ff_buf maps = {0};
    struct ff_process_mapping mapping;
    uint64_t address = 0, owner;
    ff_process_read_maps(tid, &maps);
    for (struct ff_span rest = ff_buf_view(&maps); ff_process_next_mapping(&rest, &mapping);)
        if (ff_span_eat(&mapping.path, "/memfd:" FF_JOURNAL_NAME) && !mapping.offset &&
            ff_span_to_u64(ff_span_word(&mapping.path), &owner) && owner == (uint64_t)tid)
            address = mapping.start;
    ff_buf_free(&maps);
    return address;
}

static bool is_at_or_before(uint64_t entry, int64_t time)
{
    return (int64_t)(ff_journal_switch(time, FF_JOURNAL_ID_MASK) - entry) >= 0;
}

/* Copies the switches from number `first` on, as far as the ring still has them. */
static bool copy_switches(struct ff_v8_heap *heap, struct journal *journal, uint64_t first)
{
    struct ff_journal_header header;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    journal->copied_at = 0;
    if (!read_header(heap, journal, &header))
        return false;
    size_t count = FF_MIN(header.switch_count - first, READABLE_SWITCHES);
    journal->first = header.switch_count - count;
    size_t start = journal->first % FF_JOURNAL_SWITCHES, word = sizeof *journal->switches.items;
    size_t to_end = FF_MIN(count, FF_JOURNAL_SWITCHES - start);
    uint64_t ring = journal->address + offsetof(struct ff_journal, switches);
    if (!FF_RESERVE(journal->switches, count + 1) ||
        !ff_v8_read(heap, ring + start * word, journal->switches.items, to_end * word) ||
        !ff_v8_read(heap, ring, journal->switches.items + to_end, (count - to_end) * word))
        return false;
    journal->switches.count = count;
    journal->copied_at = now;
    return true;
}

/* Makes the copy cover `time`. A thread's samples nearly always come in order. */
static bool cover(struct ff_v8_heap *heap, struct journal *journal, int64_t time)
{
    if (journal->copied_at <= time && !copy_switches(heap, journal, journal->found))
        return false;
    size_t count = journal->switches.count;
    bool starts_too_late = journal->first && count && count < READABLE_SWITCHES &&
                           !is_at_or_before(journal->switches.items[0], time);
    return !starts_too_late || copy_switches(heap, journal, 0);
}

static struct journal *open_journal(struct ff_v8_async *async, int32_t tid, int64_t time)
{
    for (size_t i = 0; i < async->journals.count; i++) {
        struct journal *journal = &async->journals.items[i];
        if (journal->tid == tid && cover(async->heap, journal, time))
            return journal;
    }
    if (async->heap->now < async->next_search)
        return NULL;
    drop_ended(async);
    struct journal found = {.address = search_journal(tid), .tid = tid};
    if (found.address && cover(async->heap, &found, time) && FF_PUSH(async->journals, found))
        return &async->journals.items[async->journals.count - 1];
    free_journal(&found);
    async->next_search = async->heap->now + BETWEEN_SEARCHES;
    return NULL;
}

/* The chain of the last switch before `time`, or 0. */
static uint32_t chain_at(struct journal *journal, int64_t time)
{
    size_t low = 0, high = journal->switches.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (is_at_or_before(journal->switches.items[middle], time))
            low = middle + 1;
        else
            high = middle;
    }
    journal->found = journal->first + (low ? low - 1 : 0);
    return low ? journal->switches.items[low - 1] & FF_JOURNAL_ID_MASK : 0;
}

/* Texts */

static bool read_text(struct ff_v8_heap *heap, const struct journal *journal, uint64_t id,
                      struct ff_buf *text)
{
    uint64_t address = journal->address + offsetof(struct ff_journal, texts) + id;
    uint32_t size;
    if (id >> FF_JOURNAL_ID_BITS || !ff_v8_read(heap, address, &size, sizeof size) ||
        size > MAX_TEXT || !ff_buf_reserve(text, size) ||
        !ff_v8_read(heap, address + sizeof size, text->data, size))
        return false;
    text->len = size;
    return true;
}

static void add_name(struct ff_buf *list, uint32_t name)
{
    list->failed |= name == FF_NONE;
    ff_buf_add(list, &name, sizeof name);
}

/* Appends the names that a text stands for to `list`, or marks that as failed. */
typedef void text_parser(struct ff_v8_async *async, struct journal *journal, struct ff_span text,
                         struct ff_buf *list);

/* Empty if it cannot be read. */
static struct ff_span list_of(struct ff_v8_async *async, struct journal *journal, uint64_t id,
                              text_parser *parse)
{
    uint32_t index = ff_map_get(&journal->lists, id, 0);
    if (index == FF_NONE) {
        struct ff_buf text = {0}, list = {0};
        if (read_text(async->heap, journal, id, &text))
            parse(async, journal, ff_buf_view(&text), &list);
        if (list.len && !list.failed && list.len <= MAX_CALLERS * sizeof(uint32_t) &&
            (index = ff_strtab_intern(&async->lists, ff_buf_view(&list))) != FF_NONE)
            ff_map_put(&journal->lists, id, 0, index);
        ff_buf_free(&text);
        ff_buf_free(&list);
    }
    return index == FF_NONE ? FF_SPAN("") : async->lists.texts.items[index];
}

static void parse_stack(struct ff_v8_async *async, struct journal *journal, struct ff_span text,
                        struct ff_buf *list)
{
    (void)journal;
    while (text.len && list->len <= MAX_CALLERS * sizeof(uint32_t)) {
        struct ff_span function = ff_span_split(&text, 0), script = ff_span_split(&text, 0);
        uint64_t line;
        add_name(list, ff_span_to_u64(ff_span_split(&text, 0), &line)
                           ? ff_v8_intern_name(async->codes->functions, function, script, line)
                           : async->left_out);
    }
}

static void parse_chain(struct ff_v8_async *async, struct journal *journal, struct ff_span text,
                        struct ff_buf *list)
{
    uint64_t id;
    while (!list->failed && ff_span_to_u64(ff_span_word(&text), &id)) {
        struct ff_span stack = id ? list_of(async, journal, id, parse_stack) : FF_SPAN("");
        ff_buf_span(list, stack);
        add_name(list, id ? async->marker : async->left_out);
        list->failed |= (id && !stack.len) || list->len > MAX_CALLERS * sizeof(uint32_t);
    }
}

/* Joining */

static bool is_programs_own(const struct ff_v8_async *async, uint64_t name)
{
    struct ff_span text = async->names->texts.items[name];
    return !ff_span_has(text, " node:") && !ff_span_has(text, " " FF_ASYNC_SCRIPT ":") &&
           !ff_span_starts(text, "RegExp:");
}

/* Whether the frame has a function of the program's. Node's that are around it are removed. */
static bool trim_to_program(struct ff_v8_async *async, struct ff_runtime_frame *frame)
{
    if (frame->kind != FF_KIND_JIT)
        return false;
    if (frame->cookie == FF_V8_NAME_COOKIE)
        return is_programs_own(async, frame->address);
    struct ff_span nest = async->codes->nests.texts.items[frame->address];
    for (uint32_t name; nest.len; nest = ff_span_from(nest, sizeof name)) {
        memcpy(&name, nest.ptr, sizeof name);
        if (!is_programs_own(async, name))
            continue;
        uint32_t rest = ff_strtab_intern(&async->codes->nests, nest);
        if (rest != FF_NONE)
            frame->address = rest;
        return true;
    }
    return false;
}

/* How many frames there are up to the outermost of JavaScript, read or not. */
static size_t depth_of_javascript(const struct ff_runtime_walk *walk)
{
    size_t depth = walk->count;
    while (depth && walk->frames[depth - 1].kind == FF_KIND_NATIVE)
        depth--;
    return depth;
}

void ff_v8_add_async_callers(struct ff_v8_async *async, struct ff_runtime_walk *walk, int64_t time)
{
    size_t depth = depth_of_javascript(walk);
    struct journal *journal = depth ? open_journal(async, walk->tid, time) : NULL;
    if (!journal)
        return;
    uint32_t chain = chain_at(journal, time);
    walk->was_late |=
        journal->first + journal->switches.count - journal->found > READABLE_SWITCHES / 2;
    struct ff_span callers = chain ? list_of(async, journal, chain, parse_chain) : FF_SPAN("");
    if (!callers.len)
        return;
    /* The callback is the program's outermost function, if it has one on the stack. */
    walk->count = depth;
    while (depth && walk->frames[depth - 1].kind != FF_KIND_UNKNOWN &&
           !trim_to_program(async, &walk->frames[depth - 1]))
        depth--;
    if (depth)
        walk->count = depth;
    for (uint32_t name; callers.len; callers.len -= sizeof name) {
        memcpy(&name, callers.ptr + callers.len - sizeof name, sizeof name);
        bool is_mark = name == async->marker || name == async->left_out;
        ff_runtime_yield(walk, (struct ff_runtime_frame){is_mark ? FF_KIND_SYNTHETIC : FF_KIND_JIT,
                                                         name, FF_V8_NAME_COOKIE});
    }
}
