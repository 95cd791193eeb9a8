#include "analysis/lines/listing.h"

#include <stdio.h>

#include "base/escape.h"

enum { TAB_COLUMNS = 4, MAX_LINE_BYTES = 400, CALLEE_COLUMNS = 48, MAX_LINES_TO_SIGNATURE = 2000 };

/* Where more lines than this have a cost, those under one part in so many count as cold. */
enum { MAX_SMALL_LINES = 60, COLD_PARTS = 200 };

void ff_listing_callee(struct ff_listing *listing, struct ff_span name)
{
    struct ff_buf shortened = {0};
    ff_shorten(&listing->callees, name, ff_columns(CALLEE_COLUMNS), &shortened);
    ff_buf_span(&listing->text, ff_buf_view(&shortened));
    listing->text.failed |= shortened.failed;
    ff_buf_free(&shortened);
}

void ff_listing_source_text(struct ff_listing *listing, struct ff_span line)
{
    size_t start = listing->text.len;
    for (struct ff_span rest = line; rest.len;) {
        if (listing->text.len - start >= MAX_LINE_BYTES) {
            ff_buf_text(&listing->text, "\u2026");
            return;
        }
        uint32_t character = ff_utf8_next(&rest);
        if (character == '\t')
            ff_buf_printf(&listing->text, "%*s",
                          (int)(TAB_COLUMNS - (listing->text.len - start) % TAB_COLUMNS), "");
        else
            ff_buf_utf8(&listing->text, character);
    }
}

void ff_listing_end_row(struct ff_listing *listing, struct ff_listing_row row)
{
    struct ff_buf safe = {0};
    ff_escape_plain(&safe, ff_buf_view(&listing->text));
    row.text = ff_arena_copy(&listing->arena, ff_buf_view(&safe));
    row.label = row.label ? ff_arena_copy(&listing->arena, ff_span_of(row.label)) : "";
    if (row.cost && listing->whole)
        row.heat = (double)ff_larger_side(row.cost->total) / (double)listing->whole;
    if (safe.failed || !row.text || !row.label || !FF_PUSH(listing->rows, row))
        listing->text.failed = true;
    else
        listing->label_columns = FF_MAX(listing->label_columns, strlen(row.label));
    listing->text.len = 0;
    ff_buf_free(&safe);
}

uint32_t ff_last_line(const ff_line_costs *lines, const struct ff_code_item *file)
{
    uint32_t last = 0;
    FF_EACH_CODE_ITEM (line, lines, file)
        last = line->line;
    return last;
}

/* One file of one function, or of one inlined call, as it is being listed. */
struct excerpt {
    const struct ff_source_file *source;
    const struct ff_code_item *code;
    unsigned depth;
    bool has_text;
    const struct ff_code_item *unshown; /* no line before this one is still to be shown */
    uint32_t shown, show_until;         /* line numbers */
};

static void word_inlined(struct ff_listing *listing, const struct excerpt *excerpt)
{
    struct ff_span file = ff_span_basename(ff_span_of(excerpt->source->path));
    ff_listing_callee(listing, ff_string(listing->stacks->profile, excerpt->code->name));
    ff_buf_text(&listing->text, file.len ? " (inlined)  " : " (inlined)");
    ff_buf_span(&listing->text, file);
}

/* The one function that a line calls, if that is all it does. */
static const struct ff_code_item *only_call(const struct ff_listing *listing,
                                            const struct ff_code_item *line)
{
    const struct ff_code_item *call = &listing->lines->items[line->first_child];
    return call->kind == FF_CODE_CALL && !call->next && !ff_larger_side(line->cost.self) ? call
                                                                                         : NULL;
}

/* Without source, a line is told by the inlined function that it lies in, or by what it calls. */
static void word_line(struct ff_listing *listing, const struct excerpt *excerpt,
                      const struct ff_code_item *line)
{
    if (excerpt->depth) {
        word_inlined(listing, excerpt);
    } else if (line->line && only_call(listing, line)) {
        ff_buf_text(&listing->text, "\u2192 ");
        ff_listing_callee(listing,
                          ff_string(listing->stacks->profile, only_call(listing, line)->name));
    }
}

static void add_line(struct ff_listing *listing, struct excerpt *excerpt, uint32_t number,
                     const struct ff_code_item *item)
{
    char label[16] = "?";
    if (number)
        snprintf(label, sizeof label, "%u", number);
    if (excerpt->has_text)
        ff_listing_source_text(listing, ff_text_of_line(excerpt->source, number));
    else if (item)
        word_line(listing, excerpt, item);
    ff_listing_end_row(listing, (struct ff_listing_row){
                                    .kind = FF_LISTING_LINE,
                                    .depth = excerpt->depth,
                                    .label = label,
                                    .cost = item ? &item->cost : NULL,
                                    .callee = item && item->first_child
                                                  ? listing->lines->items[item->first_child].name
                                                  : 0});
    excerpt->shown = number;
}

static void add_cold_lines(struct ff_listing *listing, struct excerpt *excerpt, uint32_t last)
{
    while (excerpt->shown < FF_MIN(last, excerpt->source->lines.count) && !listing->text.failed) {
        const struct ff_code_item *items = listing->lines->items;
        while (excerpt->unshown->line <= excerpt->shown && excerpt->unshown->next)
            excerpt->unshown = &items[excerpt->unshown->next];
        add_line(listing, excerpt, excerpt->shown + 1,
                 excerpt->unshown->line == excerpt->shown + 1 ? excerpt->unshown : NULL);
    }
}

/* Shows what follows the previous cost, then a gap, then `context` lines before `number`. */
static void lead_up_to(struct ff_listing *listing, struct excerpt *excerpt, uint32_t number,
                       unsigned context)
{
    uint32_t first = number > context ? number - context : 1;
    if (excerpt->shown) {
        add_cold_lines(listing, excerpt, FF_MIN(excerpt->show_until, number - 1));
        /* A gap takes a row too, so it stands for at least two lines. */
        if (listing->full || first <= excerpt->shown + 2)
            first = excerpt->shown + 1;
        else
            ff_listing_end_row(
                listing, (struct ff_listing_row){.kind = FF_LISTING_GAP, .depth = excerpt->depth});
    }
    excerpt->shown = first - 1;
    add_cold_lines(listing, excerpt, number - 1);
}

/* "ns::Cart<T>::add(int)", "main.(*Cart).add" and "add app.js:3" all give "add". */
static struct ff_span last_word_of(struct ff_span name)
{
    name = ff_span_split(&name, ' ');
    if (ff_span_ends(name, ")") || ff_span_has(name, "::"))
        name = ff_span_split(&name, '(');
    size_t start = name.len;
    while (start && ff_is_word(name.ptr[start - 1]))
        start--;
    return ff_span_from(name, start);
}

static bool declares(struct ff_span line, struct ff_span word)
{
    const char *at = memmem(line.ptr, line.len, word.ptr, word.len);
    if (!at || (at > line.ptr && (ff_is_word(at[-1]) || at[-1] == '.')) || ff_span_ends(line, ";"))
        return false;
    struct ff_span rest =
        ff_span_trim_start(ff_span_from(line, (size_t)(at - line.ptr) + word.len));
    return rest.len && strchr("(<[", rest.ptr[0]);
}

/* Few formats say where a function begins, so look for its name above its first cost. */
static void add_signature(struct ff_listing *listing, struct excerpt *excerpt, struct ff_span name,
                          uint32_t first_cost)
{
    struct ff_span word = last_word_of(name);
    for (uint32_t number = first_cost;
         word.len && number && first_cost - number < MAX_LINES_TO_SIGNATURE; number--) {
        if (!declares(ff_text_of_line(excerpt->source, number), word))
            continue;
        if (number < first_cost)
            add_line(listing, excerpt, number, NULL);
        else
            excerpt->shown = number - 1;
        return;
    }
}

static void add_files(struct ff_listing *listing, const struct ff_code_item *code, unsigned depth);

/* The source says what a line calls, unless it is missing or the line has several callees. */
static void add_calls(struct ff_listing *listing, const struct excerpt *excerpt,
                      const struct ff_code_item *line)
{
    bool name_calls =
        !excerpt->has_text || !line->line || listing->lines->items[line->first_child].next;
    if (!excerpt->has_text && !excerpt->depth && line->line && only_call(listing, line))
        return;
    FF_EACH_CODE_ITEM (call, listing->lines, line) {
        if (!ff_listing_matters(listing, &call->cost))
            continue;
        if (call->kind == FF_CODE_INLINED) {
            add_files(listing, call, excerpt->depth + 1);
        } else if (name_calls) {
            ff_listing_callee(listing, ff_string(listing->stacks->profile, call->name));
            ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_CALL,
                                                                .depth = excerpt->depth + 1,
                                                                .cost = &call->cost,
                                                                .callee = call->name});
        }
    }
}

static bool was_said(const struct ff_listing *listing, const char *doubt)
{
    for (size_t i = listing->rows.count; i-- && listing->rows.items[i].kind != FF_LISTING_FUNCTION;)
        if (listing->rows.items[i].kind == FF_LISTING_DOUBT &&
            strcmp(listing->rows.items[i].text, doubt) == 0)
            return true;
    return false;
}

static void add_file_heading(struct ff_listing *listing, const struct excerpt *excerpt,
                             const struct ff_code_item *code, const struct ff_code_item *file)
{
    const struct ff_profile *profile = listing->stacks->profile;
    struct ff_span path = ff_span_of(excerpt->source->path);
    if (excerpt->depth && excerpt->has_text) {
        word_inlined(listing, excerpt);
        ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_INLINED,
                                                            .depth = excerpt->depth,
                                                            .callee = code->name});
    } else if (!excerpt->depth && (path.len || profile->frames.items[file->frame].module)) {
        ff_buf_span(&listing->text,
                    path.len ? path
                             : ff_string(profile, profile->frames.items[file->frame].module));
        ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_PLACE});
    }
    uint32_t last = ff_last_line(listing->lines, file);
    if (last ? !listing->without_text : !excerpt->depth)
        ff_word_source_doubt(&listing->text, listing->sources, profile, file->frame,
                             excerpt->source, last);
    if (listing->text.len && !(excerpt->depth && was_said(listing, ff_buf_string(&listing->text))))
        ff_listing_end_row(
            listing, (struct ff_listing_row){.kind = FF_LISTING_DOUBT, .depth = excerpt->depth});
    listing->text.len = 0;
}

static void add_lines(struct ff_listing *listing, struct excerpt *excerpt,
                      const struct ff_code_item *file)
{
    size_t count = 0, cold = 0;
    FF_EACH_CODE_ITEM (line, listing->lines, file)
        count++;
    excerpt->unshown = &listing->lines->items[file->first_child];
    FF_EACH_CODE_ITEM (line, listing->lines, file) {
        if (count > MAX_SMALL_LINES && !ff_listing_reaches(listing, &line->cost, COLD_PARTS)) {
            cold++;
            continue;
        }
        unsigned around =
            !excerpt->depth && ff_listing_matters(listing, &line->cost) ? listing->context : 0;
        if (excerpt->has_text && line->line && !excerpt->shown && !excerpt->depth && !cold)
            add_signature(listing, excerpt,
                          ff_string(listing->stacks->profile, excerpt->code->name), line->line);
        if (excerpt->has_text && line->line)
            lead_up_to(listing, excerpt, line->line, around);
        if (excerpt->depth || line->line || line->next || file->next)
            add_line(listing, excerpt, line->line, line);
        if (line->line)
            excerpt->show_until = FF_MAX(excerpt->show_until, line->line + around);
        add_calls(listing, excerpt, line);
    }
    if (excerpt->has_text)
        add_cold_lines(listing, excerpt, excerpt->show_until);
    if (!cold)
        return;
    ff_buf_text(&listing->text, "lines under 0.5% of the function are left out");
    ff_listing_end_row(listing,
                       (struct ff_listing_row){.kind = FF_LISTING_GAP, .depth = excerpt->depth});
}

static void add_files(struct ff_listing *listing, const struct ff_code_item *code, unsigned depth)
{
    const struct ff_profile *profile = listing->stacks->profile;
    FF_EACH_CODE_ITEM (file, listing->lines, code) {
        struct excerpt excerpt = {.source = ff_source_of(listing->sources, profile, file->frame),
                                  .code = code,
                                  .depth = depth};
        if (!excerpt.source) {
            listing->text.failed = true;
            return;
        }
        excerpt.has_text = excerpt.source->state == FF_SOURCE_FOUND && !listing->without_text;
        add_file_heading(listing, &excerpt, code, file);
        add_lines(listing, &excerpt, file);
    }
}

/* Callees are shortened so that they can be told from the others of their function. */
static void meet_callees(struct ff_listing *listing, const struct ff_code_item *item)
{
    FF_EACH_CODE_ITEM (child, listing->lines, item) {
        if (!ff_listing_matters(listing, &child->cost))
            continue;
        if (child->kind == FF_CODE_CALL || child->kind == FF_CODE_INLINED)
            ff_neighbours_add(&listing->callees, ff_string(listing->stacks->profile, child->name));
        meet_callees(listing, child);
    }
}

bool ff_listing_add(struct ff_listing *listing, const struct ff_code_item *function)
{
    listing->whole = ff_larger_side(function->cost.total);
    listing->body = ff_larger_side(function->in_body);
    ff_buf_span(&listing->text, ff_string(listing->stacks->profile, function->name));
    ff_listing_end_row(
        listing, (struct ff_listing_row){.kind = FF_LISTING_FUNCTION, .cost = &function->cost});
    meet_callees(listing, function);
    add_files(listing, function, 0);
    if (listing->instructions)
        ff_listing_add_instructions(listing, function);
    ff_neighbours_free(&listing->callees);
    listing->callees = (struct ff_neighbours){0};
    return !listing->text.failed;
}

void ff_listing_free(struct ff_listing *listing)
{
    free(listing->rows.items);
    ff_buf_free(&listing->text);
    ff_arena_free(&listing->arena);
    *listing = (struct ff_listing){0};
}

const char *ff_listing_kind_name(enum ff_listing_kind kind)
{
    static const char *const names[] = {
        [FF_LISTING_FUNCTION] = "function", [FF_LISTING_PLACE] = "place",
        [FF_LISTING_DOUBT] = "doubt",       [FF_LISTING_LINE] = "line",
        [FF_LISTING_GAP] = "gap",           [FF_LISTING_INLINED] = "inlined",
        [FF_LISTING_CALL] = "call",         [FF_LISTING_INSTRUCTION] = "line",
        [FF_LISTING_ORIGIN] = "origin"};
    return names[kind];
}
