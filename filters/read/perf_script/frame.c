#include "filters/read/perf_script/frame.h"

#include "profile/kind.h"
#include "symbols/demangle.h"
#include "symbols/signature.h"
#include "symbols/tidy.h"

struct fields {
    struct ff_span address, symbol, offset, module, source;
    bool inlined;
};

bool ff_perf_is_frame(struct ff_span line)
{
    struct ff_span address = ff_span_word(&line);
    return address.len <= 16 && ff_span_all(address, ff_is_hex);
}

/* Where the parenthesised module starts. Both the symbol and the path may hold parentheses, and
 * those of a path need not be balanced. */
static size_t find_module(struct ff_span text)
{
    if (!ff_span_ends(text, ")"))
        return FF_NOT_FOUND;
    ptrdiff_t depth = 0;
    size_t path = FF_NOT_FOUND, other = FF_NOT_FOUND;
    bool closed = false;
    for (size_t at = text.len - 1; at > 0; at--) {
        depth += text.ptr[at] == ')';
        if (text.ptr[at] != '(')
            continue;
        depth--;
        bool field = text.ptr[at - 1] == ' ';
        if (field && (text.ptr[at + 1] == '/' || text.ptr[at + 1] == '[')) {
            if (closed ? depth < 0 : depth == 0)
                return at;
            path = closed || path != FF_NOT_FOUND ? path : at;
        } else if (field && !closed && depth == 0) {
            other = at;
        }
        closed |= depth == 0;
    }
    return other != FF_NOT_FOUND ? other : path;
}

bool ff_perf_has_module(struct ff_span line)
{
    size_t at = find_module(line);
    return at != FF_NOT_FOUND && (line.ptr[at + 1] == '/' || line.ptr[at + 1] == '[');
}

static struct fields split(struct ff_span line, struct ff_span source)
{
    struct fields fields = {.address = ff_span_word(&line), .module = FF_SPAN("")};
    line = ff_span_trim_end(line);
    fields.inlined = ff_span_eat_end(&line, " (inlined)");
    size_t module = fields.inlined ? FF_NOT_FOUND : find_module(line);
    if (module != FF_NOT_FOUND) {
        fields.module =
            ff_cut_offset((struct ff_span){line.ptr + module + 1, line.len - module - 2}, true);
        ff_span_eat_end(&fields.module, " (deleted)");
    }
    struct ff_span symbol = ff_span_trim(ff_span_head(line, module));
    fields.symbol = ff_cut_offset(symbol, true);
    fields.offset = ff_span_from(symbol, fields.symbol.len);
    /* A symbol field that is there but empty gives a blank name, as in stackcollapse-perf.pl. */
    if (module == 2 && !fields.symbol.len)
        fields.symbol = FF_SPAN(" ");
    fields.source = ff_span_trim_end(source);
    fields.inlined |= ff_span_eat_end(&fields.source, " (inlined)");
    fields.source = ff_span_trim(fields.source);
    return fields;
}

bool ff_perf_is_jit_file(struct ff_span path)
{
    struct ff_span file = ff_span_basename(path);
    return (ff_span_starts(file, "perf-") && ff_span_ends(file, ".map")) ||
           ff_span_starts(file, "jitted-");
}

static enum ff_kind kind_of(const struct fields *fields)
{
    struct ff_span file = ff_span_basename(fields->module);
    if (fields->inlined)
        return FF_KIND_INLINED;
    if ((fields->address.len == 16 && ff_span_starts(fields->address, "ff")) ||
        ff_span_starts(file, "[kernel.") || ff_span_starts(file, "vmlinux") ||
        ff_span_ends(file, ".ko"))
        return FF_KIND_KERNEL;
    if (ff_perf_is_jit_file(file))
        return FF_KIND_JIT;
    return file.len && !ff_span_is(file, "[unknown]") ? FF_KIND_NATIVE : FF_KIND_UNKNOWN;
}

static void add_unknown(struct ff_buf *name, const struct fields *fields, bool with_address)
{
    struct ff_span file = ff_span_basename(fields->module);
    ff_buf_byte(name, '[');
    if (!file.len || ff_span_is(file, "[unknown]"))
        ff_buf_text(name, "unknown");
    else
        ff_buf_span(name, file);
    if (with_address)
        ff_buf_printf(name, " <%.*s>", FF_SHOW(fields->address));
    ff_buf_byte(name, ']');
}

/* The row is "file:line", or "module[address]" where perf found no line. */
static void add_source(struct ff_perf_frames *frames, struct ff_span source, struct ff_frame *frame)
{
    size_t colon = ff_span_last_index(source, ':');
    uint64_t line;
    if (frames->worker->options->srcline && source.len) {
        ff_buf_byte(&frames->name, ':');
        ff_buf_span(&frames->name, ff_span_ends(source, "]") && source.ptr[0] != '['
                                       ? ff_span_head(source, ff_span_last_index(source, '['))
                                   : ff_span_ends(source, "]") ? FF_SPAN("")
                                                               : source);
    } else if (colon != FF_NOT_FOUND && ff_span_to_u64(ff_span_from(source, colon + 1), &line) &&
               line && line <= UINT32_MAX) {
        frame->file = ff_intern(frames->worker->profile, ff_span_head(source, colon));
        frame->line = (uint32_t)line;
    }
}

static void add_symbol(struct ff_buf *name, struct ff_span symbol,
                       const struct ff_read_options *options)
{
    if (!options->symbols.no_demangle && ff_demangle(name, symbol))
        return;
    if (options->text.keep_arguments)
        ff_buf_span(name, symbol);
    else
        ff_tidy_name(name, symbol);
}

/* perf prints overloads alike, but the address less the offset is where each starts. Only the place
 * within a page is the same in every process. FF_NONE if it is not known. */
static uint32_t start_in_page(const struct fields *fields, enum ff_kind kind)
{
    enum { PAGE = 4096 };
    uint64_t address, offset;
    bool known = kind == FF_KIND_NATIVE && ff_span_hex_to_u64(fields->address, &address) &&
                 ff_span_hex_to_u64(ff_span_from(fields->offset, 1), &offset);
    return known ? (uint32_t)((address - offset) % PAGE) : FF_NONE;
}

static ff_str overload_of(struct ff_perf_frames *frames, const struct fields *fields,
                          const struct ff_frame *frame)
{
    if ((frame->kind != FF_KIND_NATIVE && frame->kind != FF_KIND_INLINED) ||
        frames->worker->options->symbols.no_demangle)
        return 0;
    if (ff_may_have_signature(fields->symbol) &&
        !ff_span_equal(fields->symbol, ff_string(frames->worker->profile, frame->name)))
        return ff_arguments_of(ff_string(frames->worker->profile, frame->name)).len
                   ? 0
                   : ff_intern(frames->worker->profile, fields->symbol);
    uint32_t start = start_in_page(fields, frame->kind);
    if (start == FF_NONE || ff_span_ends(fields->symbol, "@plt"))
        return 0;
    frames->name.len = 0;
    ff_buf_printf(&frames->name, FF_START_MARK "%03x", start);
    return ff_intern(frames->worker->profile, ff_buf_view(&frames->name));
}

static ff_frame_id make_frame(struct ff_perf_frames *frames, const struct fields *fields,
                              struct ff_span symbol, bool java, bool in_chain)
{
    struct ff_buf *name = &frames->name;
    struct ff_frame frame = {.module = ff_intern(frames->worker->profile, fields->module),
                             .kind = kind_of(fields)};
    name->len = 0;
    if (java && (frame.kind != FF_KIND_NATIVE || ff_span_has(symbol, ";")) &&
        ff_span_index(ff_span_head(symbol, ff_span_index(symbol, '(')), '/') != FF_NOT_FOUND)
        ff_span_eat(&symbol, "L");
    if (!symbol.len || ff_span_is(symbol, "[unknown]"))
        add_unknown(name, fields, frames->worker->options->addrs);
    else
        add_symbol(name, symbol, frames->worker->options);
    if (frames->worker->options->text.offsets && !in_chain)
        ff_buf_span(name, fields->offset);
    if (in_chain && !ff_span_ends(ff_buf_view(name), FF_SUFFIX_INLINED))
        ff_buf_text(name, FF_SUFFIX_INLINED);
    struct ff_span bare = ff_buf_view(name);
    enum ff_kind marked = ff_take_kind_suffix(&bare);
    frame.kind = marked ? marked : frame.kind;
    add_source(frames, fields->source, &frame);
    ff_profile_allocated(frames->worker->profile, !name->failed);
    frame.name = ff_intern(frames->worker->profile, ff_buf_view(name));
    frame.symbol = overload_of(frames, fields, &frame);
    return ff_block_frame(frames->worker, ff_intern_frame(frames->worker->profile, frame));
}

/* Returns a frame, or FF_PERF_CHAIN and the start of a list. */
static uint32_t make_frames(struct ff_perf_frames *frames, const struct fields *fields, bool java)
{
    struct ff_span rest = fields->symbol;
    /* perf-map-agent joins inlined methods with arrows; in C++ and Rust an arrow is in a name. */
    bool chain = kind_of(fields) != FF_KIND_NATIVE && ff_span_has(rest, "->") &&
                 !ff_span_has(rest, " ->") && !ff_span_has(rest, "operator->") &&
                 (java || ff_span_has(rest, "->L"));
    if (!chain)
        return make_frame(frames, fields, rest, java, false);
    size_t start = frames->chains.count;
    bool ok = start < FF_PERF_CHAIN / 2;
    while (ok && rest.len) {
        struct ff_span symbol = ff_span_head(rest, ff_span_find(rest, "->"));
        rest = ff_span_from(rest, symbol.len + 2);
        ff_frame_id frame = make_frame(frames, fields, symbol, java, frames->chains.count > start);
        ok = FF_PUSH(frames->chains, frame);
    }
    return ff_profile_allocated(frames->worker->profile, ok && FF_PUSH(frames->chains, FF_NONE))
               ? FF_PERF_CHAIN | (uint32_t)start
               : 0;
}

static void remember(struct ff_perf_frames *frames, struct ff_digest key, uint32_t found)
{
    ff_profile_allocated(frames->worker->profile,
                         found & FF_PERF_CHAIN
                             ? ff_map_put(&frames->chained, key.low, key.high, found)
                             : ff_shared_map_put(&frames->known, key, found));
}

/* The many addresses within a function share the work of naming it. */
static uint32_t parse(struct ff_perf_frames *frames, const struct ff_perf_line *line)
{
    struct fields fields = split(line->text, line->source);
    if (frames->worker->options->addrs || frames->worker->options->text.offsets ||
        fields.source.len)
        return make_frames(frames, &fields, line->java);
    struct ff_digest key = ff_digest(fields.symbol.ptr, fields.symbol.len);
    key.low += ff_hash(fields.module.ptr, fields.module.len);
    enum ff_kind kind = kind_of(&fields);
    key.low += ff_hash_pair(start_in_page(&fields, kind), 2 * kind + line->java);
    uint32_t found = ff_shared_map_get(&frames->known, key);
    if (found == FF_NONE && (found = ff_map_get(&frames->chained, key.low, key.high)) == FF_NONE)
        remember(frames, key, found = make_frames(frames, &fields, line->java));
    return found;
}

uint32_t ff_perf_learn_line(struct ff_perf_frames *frames, const struct ff_perf_line *line)
{
    uint32_t found = ff_map_get(&frames->chained, line->key.low, line->key.high);
    if (found != FF_NONE || !ff_perf_is_frame(line->text))
        return found;
    if (frames->chained.count >= FF_PERF_MAX_KNOWN) {
        ff_map_free(&frames->chained);
        frames->chains.count = 0;
    }
    found = parse(frames, line);
    remember(frames, line->key, found);
    return found;
}

void ff_perf_frames_free(struct ff_perf_frames *frames)
{
    ff_shared_map_leave(&frames->known);
    ff_map_free(&frames->chained);
    free(frames->chains.items);
    ff_buf_free(&frames->name);
}
