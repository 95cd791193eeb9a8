#include "symbols/jitdump/records.h"

#include "symbols/v8_name.h"

enum { MAGIC = 0x4a695444, ARCH_TIMESTAMP = 1, PADDING = 8, MAX_CODES = 4 << 20 };
enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO, CODE_CLOSE, UNWINDING_INFO };

/* `perf inject` once put an ELF header in front of each function, so LLVM and V8 add its size to
 * the address of each line. Other writers do not, and give themselves away by a line below it. */
enum { LINE_SHIFT = 0x40 };

struct file_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct record_header {
    uint32_t type, size;
    uint64_t time;
};

struct line_entry {
    uint64_t address;
    uint32_t line, column;
};

static bool take(struct ff_span *bytes, void *into, size_t size)
{
    if (bytes->len < size)
        return false;
    memcpy(into, bytes->ptr, size);
    *bytes = ff_span_from(*bytes, size);
    return true;
}

static bool add_code(struct ff_jitdump_records *records, struct ff_jitted code, uint64_t index)
{
    size_t count = records->codes.count;
    /* A runtime's threads may write slightly out of order. */
    if (count)
        code.time = FF_MAX(code.time, records->codes.items[count - 1].time);
    code.successor = FF_NONE;
    return count == MAX_CODES || (FF_PUSH(records->codes, code) &&
                                  ff_map_put(&records->by_index, index, 0, (uint32_t)count));
}

static bool read_load(struct ff_jitdump_records *records, struct ff_span body, uint64_t time)
{
    struct {
        uint32_t pid, tid;
        uint64_t virtual_address, address, size, index;
    } load;
    struct ff_jitted code = records->next;
    records->next = (struct ff_jitted){0};
    if (!take(&body, &load, sizeof load))
        return true;
    code.name = ff_span_split(&body, '\0');
    if (!load.size || load.size > body.len)
        return true;
    code.bytes = ff_span_head(body, load.size);
    code.start = load.address;
    code.time = time;
    if (code.lines_start != code.start)
        code.line_count = 0;
    struct line_entry first;
    struct ff_span lines = code.lines;
    if (code.line_count && take(&lines, &first, sizeof first))
        records->has_unshifted_lines |= first.address - code.start < LINE_SHIFT;
    return add_code(records, code, load.index);
}

static bool read_move(struct ff_jitdump_records *records, struct ff_span body, uint64_t time)
{
    struct {
        uint32_t pid, tid;
        uint64_t virtual_address, from, to, size, index;
    } move;
    uint32_t id =
        take(&body, &move, sizeof move) ? ff_map_get(&records->by_index, move.index, 0) : FF_NONE;
    if (id == FF_NONE)
        return true;
    records->codes.items[id].successor = (uint32_t)records->codes.count;
    struct ff_jitted code = records->codes.items[id];
    code.start = move.to;
    code.time = time;
    return add_code(records, code, move.index);
}

static void read_lines(struct ff_jitted *next, struct ff_span body)
{
    struct {
        uint64_t address, count;
    } head;
    if (!take(&body, &head, sizeof head))
        return;
    next->lines = body;
    next->line_count = head.count;
    next->lines_start = head.address;
}

/* The specification puts .eh_frame_hdr first, but perf and every writer put it last. */
static void read_unwinding(struct ff_jitted *next, struct ff_span body)
{
    struct {
        uint64_t size, header_size, mapped_size;
    } head;
    if (take(&body, &head, sizeof head) && head.size <= body.len && head.header_size < head.size)
        next->eh_frame = ff_span_head(body, head.size - head.header_size);
}

static bool read_header(struct ff_jitdump_records *records, struct ff_span *bytes)
{
    struct file_header header;
    struct ff_span rest = *bytes;
    if (!take(&rest, &header, sizeof header))
        return true;
    if (header.magic != MAGIC || header.size < sizeof header)
        return false;
    if (header.size > bytes->len)
        return true;
    *bytes = ff_span_from(*bytes, header.size);
    records->has_header = true;
    records->machine = header.machine;
    records->created = header.time;
    records->counts_cycles = header.flags & ARCH_TIMESTAMP;
    return true;
}

bool ff_jitdump_parse(struct ff_jitdump_records *records, struct ff_span *bytes)
{
    bool ok = records->has_header || read_header(records, bytes);
    while (ok && records->has_header) {
        struct record_header header;
        struct ff_span body = *bytes;
        if (!take(&body, &header, sizeof header) || header.size < sizeof header ||
            header.size > bytes->len)
            break;
        body.len = header.size - sizeof header;
        *bytes = ff_span_from(*bytes, header.size);
        if (header.type == CODE_LOAD)
            ok = read_load(records, body, header.time);
        else if (header.type == CODE_MOVE)
            ok = read_move(records, body, header.time);
        else if (header.type == DEBUG_INFO)
            read_lines(&records->next, body);
        else if (header.type == UNWINDING_INFO)
            read_unwinding(&records->next, body);
    }
    return ok;
}

struct line_search {
    const struct ff_jitted *code;
    uint64_t base, offset;
    struct ff_span file;
    uint32_t line;
};

/* False unless every entry lies in the code, and only padding follows them. If `name_size` is not
 * 0, each name takes so many bytes and is not read. */
static bool search_lines(struct line_search *search, size_t name_size)
{
    struct ff_span rest = search->code->lines, name = search->file;
    for (uint64_t i = 0; i < search->code->line_count; i++) {
        struct line_entry entry;
        if (!take(&rest, &entry, sizeof entry) ||
            entry.address - search->base > search->code->bytes.len)
            return false;
        rest = ff_span_from(rest, name_size);
        struct ff_span written = name_size ? name : ff_span_split(&rest, '\0');
        if (!ff_span_is(written, "\xff")) /* which repeats the name before */
            name = written;
        /* V8 gives its prologues no line, so the first entry stands for them. */
        if (!i || entry.address - search->base <= search->offset) {
            search->file = name;
            search->line = entry.line;
        }
    }
    return rest.len < PADDING;
}

/* Node 20 writes a script's name from memory that it has freed, so the name may have NULs in it.
 * Its length is still right, and the function's own name says what it was. */
static bool search_spoilt_lines(struct line_search *search)
{
    struct ff_v8_name name;
    if (!ff_v8_name_parse(search->code->name, &name) || !name.script.len)
        return false;
    search->file = name.script;
    return search_lines(search, name.script.len + 1);
}

bool ff_jitdump_line(const struct ff_jitdump_records *records, const struct ff_jitted *code,
                     uint64_t offset, struct ff_span *file, uint32_t *line)
{
    uint64_t base = code->lines_start + (records->has_unshifted_lines ? 0 : LINE_SHIFT);
    struct line_search search = {code, base, offset, FF_SPAN(""), 0};
    if (!code->line_count || (!search_lines(&search, 0) && !search_spoilt_lines(&search)))
        return false;
    *file = search.file;
    *line = search.line;
    return *line && file->len;
}

void ff_jitdump_records_free(struct ff_jitdump_records *records)
{
    free(records->codes.items);
    ff_map_free(&records->by_index);
    *records = (struct ff_jitdump_records){0};
}
