/* stackcollapse-perf.pl --inline, for perf script text that was printed without inlined frames. */
#include <stdio.h>
#include <unistd.h>

#include "base/io/source.h"
#include "cli/compat/compat.h"
#include "symbols/symbols.h"
#include "symbols/tidy.h"

struct expander {
    struct ff_symbols *symbols;
    bool context;
    struct ff_buf out, name;
    bool after_call;   /* the line before was a frame in a file, so this is a return address */
    bool after_inline; /* perf has expanded this frame itself */
};

struct frame_line {
    struct ff_span address, symbol, path;
    uint64_t place;
};

/* "  address symbol+0x1f (path)" */
static bool parse_frame(struct ff_span line, struct frame_line *frame)
{
    if (!line.len || !ff_is_space(line.ptr[0]))
        return false;
    frame->address = ff_span_word(&line);
    line = ff_span_trim(line);
    size_t open = ff_span_find(line, " (/");
    if (open == FF_NOT_FOUND || !ff_span_eat_end(&line, ")"))
        return false;
    frame->symbol = ff_cut_offset(ff_span_head(line, open), true);
    frame->path = ff_span_from(line, open + 2);
    return ff_span_hex_to_u64(frame->address, &frame->place);
}

static size_t look_up(struct expander *expander, const struct frame_line *frame,
                      struct ff_symbol found[FF_MAX_INLINE_DEPTH])
{
    /* perf prints offsets in the file, or addresses for a program that is not relocated. */
    static const uint64_t bases[] = {0, 0x400000};
    struct ff_binary *binary =
        ff_symbols_binary(expander->symbols, &(struct ff_binary_spec){.path = frame->path});
    expander->name.len = 0;
    ff_tidy_name(&expander->name, frame->symbol);
    for (size_t i = 0; binary && i < FF_COUNT(bases); i++) {
        size_t count =
            ff_binary_lookup(binary, frame->place - bases[i] - expander->after_call, found);
        /* Another name means that the file has changed since it was recorded. */
        if (count && ff_span_equal(found[0].name, ff_buf_view(&expander->name)))
            return count;
    }
    return 0;
}

static void expand_line(struct expander *expander, struct ff_span line)
{
    struct ff_buf *out = &expander->out;
    struct frame_line frame;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    bool is_frame = parse_frame(line, &frame);
    size_t count = is_frame && !expander->after_inline ? look_up(expander, &frame, found) : 0;
    expander->after_call = is_frame;
    expander->after_inline = ff_span_ends(line, " (inlined)");
    if (!count) {
        ff_buf_span(out, line);
        ff_buf_byte(out, '\n');
    }
    while (count--) {
        ff_buf_printf(out, "\t%.*s ", FF_SHOW(frame.address));
        ff_buf_span(out, found[count].name);
        if (expander->context && found[count].line)
            ff_buf_printf(out, ":%.*s:%u", FF_SHOW(ff_span_basename(found[count].file)),
                          found[count].line);
        ff_buf_text(out, " (");
        ff_buf_span(out, frame.path);
        ff_buf_text(out, ")\n");
    }
}

static bool expand_file(struct expander *expander, const char *path, FILE *copy,
                        const struct ff_diag *diag, struct ff_error *err)
{
    struct ff_source source;
    if (!ff_source_open(&source, path, diag, err))
        return false;
    for (struct ff_span line; !ferror(copy) && ff_source_line(&source, &line);) {
        expander->out.len = 0;
        expand_line(expander, line);
        fwrite(ff_buf_view(&expander->out).ptr, 1, expander->out.len, copy);
    }
    bool ok = !source.failed || ff_fail_as(err, &source.error, source.name);
    ff_source_close(&source);
    return ok && (!expander->out.failed || ff_fail_memory(err));
}

bool ff_expand_inlines(const ff_strings *files, bool context, const struct ff_diag *diag,
                       struct ff_error *err)
{
    FILE *copy = tmpfile();
    if (!copy)
        return ff_fail_errno(err, "--inline cannot create its temporary file");
    struct ff_symbol_options options = {.lines = context};
    struct expander expander = {.symbols = ff_symbols_new(&options), .context = context};
    bool ok = expander.symbols || ff_fail_memory(err);
    for (size_t i = 0; ok && i < FF_MAX(files->count, 1); i++)
        ok = expand_file(&expander, files->count ? files->items[i] : "-", copy, diag, err);
    if (ok &&
        (ferror(copy) || fseek(copy, 0, SEEK_SET) != 0 || dup2(fileno(copy), STDIN_FILENO) < 0))
        ok = ff_fail_errno(err, "--inline cannot write its temporary file");
    fclose(copy);
    if (expander.symbols)
        ff_symbols_free(expander.symbols);
    ff_buf_free(&expander.out);
    ff_buf_free(&expander.name);
    return ok;
}
