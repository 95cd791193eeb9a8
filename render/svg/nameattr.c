#include "render/svg/nameattr.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/io/source.h"
#include "profile/kind.h"

static bool is_name_byte(char c)
{
    return ff_is_alpha(c) || ff_is_digit(c) || c == '-' || c == '_';
}

/* An attribute that came twice, or from an undeclared namespace, would make the SVG ill-formed. */
static bool may_add(struct ff_buf *xml, struct ff_span key)
{
    static const char ours[] = "data-d data-x data-w data-s data-n fill xmlns";
    for (struct ff_span rest = ff_span_of(ours); rest.len;)
        if (ff_span_equal(ff_span_word(&rest), key))
            return false;
    for (struct ff_span rest = ff_buf_view(xml); rest.len; ff_span_split(&rest, '"')) {
        struct ff_span known = ff_span_trim_start(ff_span_split(&rest, '"'));
        if (ff_span_eat_end(&known, "=") && ff_span_equal(known, key))
            return false;
    }
    ff_span_eat(&key, "xlink:");
    return ff_span_all(key, is_name_byte) && ff_is_alpha(key.ptr[0]);
}

/* Files written for flamegraph.pl, which copies values as they are, hold XML's entities. */
static void add_unescaped(struct ff_buf *out, struct ff_span text)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    while (text.len) {
        size_t i = 0;
        while (i < FF_COUNT(entities) && !ff_span_eat(&text, entities[i]))
            i++;
        ff_buf_byte(out, i < FF_COUNT(entities) ? "&<>\"'"[i] : text.ptr[0]);
        text = ff_span_from(text, i == FF_COUNT(entities));
    }
}

static void add_attribute(struct ff_buf *xml, struct ff_span key, struct ff_span value)
{
    if (!may_add(xml, key))
        return;
    struct ff_buf plain = {0};
    add_unescaped(&plain, value);
    ff_buf_byte(xml, ' ');
    ff_buf_span(xml, key);
    ff_buf_text(xml, "=\"");
    ff_escape_xml(xml, ff_buf_view(&plain));
    ff_buf_byte(xml, '"');
    xml->failed |= plain.failed;
    ff_buf_free(&plain);
}

/* From text such as: onclick="go()" rel='help' */
static void add_extras(struct ff_buf *xml, struct ff_span text)
{
    while (text.len) {
        struct ff_span key = ff_span_trim(ff_span_split(&text, '='));
        text = ff_span_trim_start(text);
        char end = ff_span_eat(&text, "\"") ? '"' : ff_span_eat(&text, "'") ? '\'' : ' ';
        add_attribute(xml, key, ff_span_split(&text, end));
    }
}

static bool keep(struct ff_nameattr *table, const struct ff_buf *text, struct ff_span *copy)
{
    *copy = (struct ff_span){ff_arena_copy(&table->arena, ff_buf_view(text)), text->len};
    return copy->ptr && !text->failed;
}

static bool add_line(struct ff_nameattr *table, struct ff_span line)
{
    struct ff_span name = ff_span_split(&line, '\t');
    struct ff_name_attributes found = {0};
    struct ff_buf xml = {0}, title = {0};
    while (line.len) {
        struct ff_span value = ff_span_split(&line, '\t'), key = ff_span_split(&value, '=');
        bool is_link = ff_span_is(key, "href");
        found.is_link |= is_link;
        if (ff_span_is(key, "title"))
            add_unescaped(&title, value);
        else if (ff_span_is(key, "g_extra") || ff_span_is(key, "a_extra"))
            add_extras(&xml, value);
        else
            add_attribute(&xml, is_link ? FF_SPAN("xlink:href") : key, value);
    }
    /* Without a target, the link would open inside the <object> that holds the picture. */
    if (found.is_link)
        add_attribute(&xml, FF_SPAN("target"), FF_SPAN("_top"));
    bool ok = keep(table, &xml, &found.xml) && keep(table, &title, &found.title);
    uint32_t id = ok ? ff_strtab_intern(&table->names, name) : FF_NONE;
    ok = id != FF_NONE && (id < table->attributes.count || FF_PUSH(table->attributes, found));
    if (ok)
        table->attributes.items[id] = found;
    ff_buf_free(&xml);
    ff_buf_free(&title);
    return ok;
}

bool ff_nameattr_read(struct ff_nameattr *table, const char *path, struct ff_error *err)
{
    struct ff_source source;
    if (!ff_source_open(&source, path, NULL, err))
        return false;
    bool ok = true;
    for (struct ff_span line; ok && ff_source_line(&source, &line);) {
        if (ff_span_index(line, '\t') != FF_NOT_FOUND)
            ok = add_line(table, line) || ff_fail_memory(err);
        else if (ff_span_trim(line).len)
            ok = ff_fail(err, "%s:%" PRIu64 ": --nameattr needs a name, a tab and KEY=VALUE", path,
                         source.line);
    }
    if (source.failed)
        *err = source.error;
    ok &= !source.failed;
    ff_source_close(&source);
    return ok;
}

const struct ff_name_attributes *ff_nameattr_find(const struct ff_nameattr *table,
                                                  struct ff_span name)
{
    if (!table->attributes.count)
        return NULL;
    uint32_t id = ff_strtab_find(&table->names, name);
    if (id == FF_NONE && ff_take_kind_suffix(&name))
        id = ff_strtab_find(&table->names, name);
    return id == FF_NONE ? NULL : &table->attributes.items[id];
}

void ff_nameattr_free(struct ff_nameattr *table)
{
    ff_strtab_free(&table->names);
    free(table->attributes.items);
    ff_arena_free(&table->arena);
}
