#include "analysis/names/shorten.h"

#include "analysis/names/forms.h"
#include "analysis/names/hints.h"
#include "base/unicode.h"

enum {
    ELLIPSIS = 0x2026,
    MIN_CUT = 2,   /* characters: one and an ellipsis would not identify anything */
    MIN_PIECE = 3, /* characters that a piece keeps when there are several */
};

struct ff_neighbour_form {
    uint32_t name, text, qualifiers;
    uint32_t same_text, same_start; /* the earlier form in each list, or FF_NONE */
};

static uint32_t intern(struct ff_neighbours *n, struct ff_span text)
{
    uint32_t id = ff_strtab_intern(&n->texts, text);
    n->failed |= id == FF_NONE || (id == n->latest_use.count && !FF_PUSH(n->latest_use, FF_NONE));
    return id;
}

static void add_form(void *context, struct ff_span text, struct ff_span qualifiers)
{
    struct ff_neighbours *n = context;
    uint32_t name = (uint32_t)n->first_form.count - 1;
    bool repeats = n->forms.count > n->first_form.items[name] &&
                   n->texts.texts.items[n->forms.items[n->forms.count - 1].text].len == text.len;
    if (n->failed || repeats)
        return;
    struct ff_neighbour_form form = {name, intern(n, text), intern(n, qualifiers), .same_start = 0};
    if (n->failed)
        return;
    form.same_text = n->latest_use.items[form.text];
    n->latest_use.items[form.text] = (uint32_t)n->forms.count;
    n->failed = !FF_PUSH(n->forms, form);
}

static uint32_t find_or_add(struct ff_neighbours *n, struct ff_span name)
{
    uint32_t id = n->failed ? FF_NONE : ff_strtab_intern(&n->names, name);
    if (id < n->first_form.count)
        return id;
    n->failed = id == FF_NONE || !FF_PUSH(n->first_form, (uint32_t)n->forms.count);
    if (!n->failed)
        ff_name_forms(name, &n->scratch, add_form, n);
    n->failed |= n->scratch.failed;
    if (n->failed)
        return FF_NONE;
    struct ff_neighbour_form *shortest = &n->forms.items[n->forms.count - 1];
    uint32_t *latest = &n->latest_start[(uint8_t)n->texts.texts.items[shortest->text].ptr[0]];
    shortest->same_start = *latest - 1;
    *latest = (uint32_t)n->forms.count;
    return id;
}

void ff_neighbours_add(struct ff_neighbours *neighbours, struct ff_span name)
{
    find_or_add(neighbours, name);
}

void ff_neighbours_free(struct ff_neighbours *neighbours)
{
    ff_strtab_free(&neighbours->names);
    ff_strtab_free(&neighbours->texts);
    free(neighbours->forms.items);
    free(neighbours->first_form.items);
    free(neighbours->latest_use.items);
    ff_buf_free(&neighbours->scratch);
    *neighbours = (struct ff_neighbours){0};
}

static double width_of(struct ff_room room, uint32_t c)
{
    /* A control character is shown as a picture of one column. */
    return room.width ? room.width(room.font, c) : c < 0xa0 ? 1 : ff_character_columns(c);
}

/* The longest start of `text` that fits. */
static struct ff_span fitting_start(struct ff_span text, struct ff_room room)
{
    for (struct ff_span rest = text; rest.len;) {
        const char *at = rest.ptr;
        room.size -= width_of(room, ff_utf8_next(&rest));
        if (room.size < 0)
            return ff_span_between(text.ptr, at);
    }
    return text;
}

static bool fits(struct ff_span text, struct ff_room room)
{
    return fitting_start(text, room).len == text.len;
}

static struct ff_span first_characters(struct ff_span text, size_t count)
{
    struct ff_span rest = text;
    for (; rest.len && count; count--)
        ff_utf8_next(&rest);
    return ff_span_between(text.ptr, rest.ptr);
}

/* What a cut leaves of `text` before its ellipsis. */
static struct ff_span start_before_ellipsis(struct ff_span text, struct ff_room room)
{
    room.size -= width_of(room, ELLIPSIS);
    struct ff_span start = fitting_start(text, room);
    return first_characters(start, MIN_CUT - 1).len == start.len ? FF_SPAN("") : start;
}

void ff_cut_text(struct ff_span text, struct ff_room room, struct ff_buf *out)
{
    struct ff_span kept = fits(text, room) ? text : start_before_ellipsis(text, room);
    out->len = 0;
    ff_buf_span(out, kept);
    if (kept.len && kept.len < text.len)
        ff_buf_text(out, FF_ELLIPSIS);
}

static struct ff_name_form form_at(const struct ff_neighbours *n, uint32_t id)
{
    const struct ff_neighbour_form *form = &n->forms.items[id];
    return (struct ff_name_form){n->names.texts.items[form->name], n->texts.texts.items[form->text],
                                 n->texts.texts.items[form->qualifiers]};
}

/* The form, with what tells it from the other names that have it too. */
static struct ff_pieces among_equals(const struct ff_neighbours *n, uint32_t own, bool will_cut)
{
    struct ff_name_form rivals[FF_MAX_RIVALS];
    size_t count = 0;
    for (uint32_t id = n->latest_use.items[n->forms.items[own].text];
         id != FF_NONE && count < FF_MAX_RIVALS; id = n->forms.items[id].same_text)
        if (id != own)
            rivals[count++] = form_at(n, id);
    return ff_find_hints(form_at(n, own), rivals, count, will_cut);
}

/* The shortest form, with what tells it from the other shortest forms that begin with `start`. */
static struct ff_pieces among_similar(const struct ff_neighbours *n, uint32_t own,
                                      struct ff_span start)
{
    struct ff_name_form rivals[FF_MAX_RIVALS];
    size_t count = 0;
    for (uint32_t id = n->latest_start[(uint8_t)start.ptr[0]] - 1;
         id != FF_NONE && count < FF_MAX_RIVALS; id = n->forms.items[id].same_start) {
        struct ff_span text = n->texts.texts.items[n->forms.items[id].text];
        if (id != own && ff_span_equal(ff_span_head(text, start.len), start))
            rivals[count++] = form_at(n, id);
    }
    return ff_find_hints(form_at(n, own), rivals, count, true);
}

/* Joins at most `limit` characters of each piece; a number stays whole. Says whether it cut any. */
static bool join(const struct ff_pieces *pieces, size_t limit, struct ff_buf *out)
{
    bool any_cut = false;
    out->len = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        struct ff_span piece = pieces->items[i];
        struct ff_span kept =
            ff_span_all(piece, ff_is_digit) ? piece : first_characters(piece, limit);
        ff_buf_span(out, kept);
        any_cut |= kept.len < piece.len;
        if (kept.len < piece.len || i + 1 < pieces->count)
            ff_buf_text(out, FF_ELLIPSIS);
    }
    return any_cut;
}

/* Cuts the longest pieces until all fit. False if that would leave too little of them. */
static bool squeeze(const struct ff_pieces *pieces, struct ff_room room, struct ff_buf *out)
{
    size_t limit = MIN_PIECE;
    for (bool more = true; more; limit++) {
        more = join(pieces, limit, out);
        if (!fits(ff_buf_view(out), room))
            break;
    }
    join(pieces, limit - 1, out);
    return limit > MIN_PIECE;
}

static void cut_shortest(const struct ff_neighbours *n, uint32_t id, struct ff_room room,
                         struct ff_buf *out)
{
    struct ff_span form = form_at(n, id).form, start = start_before_ellipsis(form, room);
    bool whole = fits(form, room);
    if (!whole && !start.len) {
        out->len = 0;
        return;
    }
    struct ff_pieces pieces = whole ? among_equals(n, id, true) : among_similar(n, id, start);
    if (pieces.count > 1 && squeeze(&pieces, room, out))
        return;
    /* With room for one piece only, show what differs if it is a qualifier or a number. */
    struct ff_span last = pieces.items[pieces.count - 1];
    out->len = 0;
    if (pieces.form && (start = start_before_ellipsis(pieces.items[pieces.form - 1], room)).len) {
        ff_buf_span(out, start);
        ff_buf_text(out, FF_ELLIPSIS);
    } else if (pieces.items[pieces.form].len < form.len && ff_span_all(last, ff_is_digit)) {
        ff_buf_text(out, FF_ELLIPSIS);
        ff_buf_span(out, last);
    }
    if (!out->len || !fits(ff_buf_view(out), room))
        ff_cut_text(form, room, out);
}

void ff_shorten(struct ff_neighbours *neighbours, struct ff_span name, struct ff_room room,
                struct ff_buf *out)
{
    uint32_t own = find_or_add(neighbours, name);
    out->failed |= own == FF_NONE;
    if (own == FF_NONE || fits(name, room)) {
        ff_cut_text(name, room, out);
        return;
    }
    uint32_t id = neighbours->first_form.items[own];
    while (id + 1 < neighbours->forms.count && neighbours->forms.items[id + 1].name == own) {
        if (!fits(form_at(neighbours, ++id).form, room))
            continue;
        struct ff_pieces pieces = among_equals(neighbours, id, false);
        join(&pieces, SIZE_MAX, out);
        if (fits(ff_buf_view(out), room))
            return;
    }
    cut_shortest(neighbours, id, room, out);
}
