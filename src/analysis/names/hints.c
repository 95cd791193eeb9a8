#include "analysis/names/hints.h"

/* Bounds the work on a name of any length. */
enum { MAX_SEARCHED_BYTES = 4096 };

/* Where hints are sought, in this order. */
enum source { FORM, QUALIFIERS, NAME };

struct search {
    struct ff_name_form own;
    struct ff_name_form *rivals; /* those that no hint has ruled out yet */
    size_t count;
    bool fine;
    struct hint {
        enum source source;
        struct ff_span word;
    } hints[FF_MAX_HINTS];
    size_t found;
};

static struct ff_span text_of(const struct ff_name_form *name, enum source source)
{
    struct ff_span text = source == FORM         ? name->form
                          : source == QUALIFIERS ? name->qualifiers
                                                 : name->name;
    return ff_span_head(text, MAX_SEARCHED_BYTES);
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool in_word(char c, bool fine)
{
    return ff_is_word(c) && !(fine && c == '_');
}

/* Digits from the middle of an address would be taken for its end, so it is one word. */
static bool is_in_address(struct ff_span text, size_t at)
{
    enum { MAX_DIGITS = 16 };
    size_t start = at;
    while (start && at - start < MAX_DIGITS && ff_is_hex(text.ptr[start]))
        start--;
    return start && ff_span_starts(ff_span_from(text, start - 1), "0x");
}

/* Whether the bytes at `at` and before it belong to one word. */
static bool continues(struct ff_span text, size_t at, bool fine)
{
    if (!at || at >= text.len)
        return false;
    char before = text.ptr[at - 1], c = text.ptr[at];
    return in_word(before, fine) && in_word(c, fine) &&
           (!fine || is_in_address(text, at) ||
            (ff_is_digit(before) == ff_is_digit(c) && (is_capital(before) || !is_capital(c))));
}

/* The first word, or rest of a word, from `at` on; empty if there is none. */
static struct ff_span word_from(struct ff_span text, size_t at, bool fine)
{
    while (at < text.len && !in_word(text.ptr[at], fine))
        at++;
    size_t end = at + 1;
    while (continues(text, end, fine))
        end++;
    return ff_span_from(ff_span_head(text, end), at);
}

static bool has_word(struct ff_span text, struct ff_span word, bool fine)
{
    for (size_t at = 0;; at++) {
        const char *found = memmem(text.ptr + at, text.len - at, word.ptr, word.len);
        if (!found)
            return false;
        at = (size_t)(found - text.ptr);
        if (!continues(text, at, fine) && !continues(text, at + word.len, fine))
            return true;
    }
}

/* The word that the fewest rivals have, unless they all have every word. Of equals, the qualifier
 * nearest to the function wins, and otherwise the first. */
static struct ff_span rarest_word(const struct search *s, enum source source)
{
    struct ff_span text = text_of(&s->own, source), best = FF_SPAN("");
    size_t limit = s->count;
    for (struct ff_span word = word_from(text, 0, s->fine); word.len && limit;
         word = word_from(text, (size_t)(word.ptr - text.ptr) + word.len, s->fine)) {
        /* The start of the form shows anyway, and a type says more than its namespace. */
        struct ff_span after = ff_span_between(word.ptr + word.len, text.ptr + text.len);
        if (source == FORM ? word.ptr == text.ptr : source == NAME && ff_span_starts(after, "::"))
            continue;
        size_t sharing = 0;
        for (size_t i = 0; i < s->count && sharing < limit; i++)
            sharing += has_word(text_of(&s->rivals[i], source), word, s->fine);
        if (sharing < limit) {
            best = word;
            limit = sharing + (source == QUALIFIERS);
        }
    }
    return best;
}

static void add_hint(struct search *s, enum source source, struct ff_span word)
{
    size_t at = 0;
    while (at < s->found && (s->hints[at].source < source ||
                             (s->hints[at].source == source && s->hints[at].word.ptr < word.ptr)))
        at++;
    if (at < s->found && s->hints[at].word.ptr == word.ptr)
        return;
    memmove(&s->hints[at + 1], &s->hints[at], (s->found++ - at) * sizeof *s->hints);
    s->hints[at] = (struct hint){source, word};
}

static void add_rare_words(struct search *s, enum source source)
{
    for (struct ff_span word;
         s->count && s->found < FF_MAX_HINTS && (word = rarest_word(s, source)).len;) {
        add_hint(s, source, word);
        size_t left = 0;
        for (size_t i = 0; i < s->count; i++)
            if (has_word(text_of(&s->rivals[i], source), word, s->fine))
                s->rivals[left++] = s->rivals[i];
        s->count = left;
    }
}

/* For names that differ within a word, or only in the order or number of their words. */
static void add_first_difference(struct search *s, enum source source)
{
    struct ff_span text = text_of(&s->own, source);
    size_t at = 0, left = 0;
    for (size_t i = 0; i < s->count; i++) {
        struct ff_span other = text_of(&s->rivals[i], source);
        size_t same = 0;
        while (same < text.len && same < other.len && text.ptr[same] == other.ptr[same])
            same++;
        if (same == text.len && same == other.len)
            s->rivals[left++] = s->rivals[i];
        else
            at = FF_MAX(at, same);
    }
    s->count = left;
    while (continues(text, at, s->fine) && (source == NAME || !ff_is_alpha(text.ptr[at])))
        at--;
    struct ff_span word = word_from(text, at, s->fine);
    if (at && word.len && s->found < FF_MAX_HINTS)
        add_hint(s, source, word);
}

struct ff_pieces ff_find_hints(struct ff_name_form own, struct ff_name_form *rivals, size_t count,
                               bool will_cut)
{
    struct search s = {.own = own, .rivals = rivals, .count = count, .fine = will_cut};
    if (will_cut) {
        add_rare_words(&s, FORM);
        add_first_difference(&s, FORM);
    }
    add_rare_words(&s, QUALIFIERS);
    /* A rival that has all these qualifiers and more gets a hint of its own. */
    size_t left = 0;
    for (size_t i = 0; i < s.count; i++)
        if (ff_span_equal(own.qualifiers, rivals[i].qualifiers))
            rivals[left++] = rivals[i];
    s.count = left;
    add_rare_words(&s, NAME);
    add_first_difference(&s, NAME);

    struct ff_pieces pieces = {0};
    for (size_t i = 0; i < s.found; i++)
        if (s.hints[i].source == QUALIFIERS)
            pieces.items[pieces.count++] = s.hints[i].word;
    pieces.form = pieces.count;
    pieces.items[pieces.count++] = s.found && s.hints[0].source == FORM
                                       ? ff_span_between(own.form.ptr, s.hints[0].word.ptr)
                                       : own.form;
    for (size_t i = 0; i < s.found; i++)
        if (s.hints[i].source != QUALIFIERS)
            pieces.items[pieces.count++] = s.hints[i].word;
    return pieces;
}
