#include "filters/read/xml/xml.h"

#include "base/module.h"

enum { PIECE = 256 << 10 };

struct input {
    struct ff_read *read;
    size_t taken;
};

static struct ff_span next_piece(void *context)
{
    struct input *input = context;
    ff_source_skip(input->read->source, input->taken);
    struct ff_span piece = ff_span_head(ff_source_peek(input->read->source, 1), PIECE);
    input->taken = input->read->profile->failure ? 0 : piece.len;
    return ff_span_head(piece, input->taken);
}

/* The length of the blank lines and the banner, if any, that come before the first tag. */
static size_t banner_length(struct ff_span head)
{
    struct ff_span rest = ff_span_trim_start(head);
    while (rest.len && rest.ptr[0] != '<') {
        ff_span_split(&rest, '\n');
        rest = ff_span_trim_start(rest);
    }
    return head.len - rest.len;
}

bool ff_read_xml(struct ff_read *read, const char *purpose, const struct ff_xml_handler *handler,
                 void *context)
{
    const struct ff_xml_api *api = ff_module_load("xml", purpose, "libxml2", read->err);
    struct input input = {read, banner_length(ff_source_peek(read->source, 4096))};
    bool ok = api && api->parse(next_piece, &input, handler, context, read->err);
    return ff_profile_ok(read->profile, read->err) && ok;
}

struct ff_span ff_xml_value(const struct ff_xml_element *element, const char *name)
{
    struct ff_span local = ff_span_of(name), prefix = FF_SPAN("");
    if (strchr(name, ':'))
        prefix = ff_span_split(&local, ':');
    for (size_t i = 0; i < element->attribute_count; i++)
        if (ff_span_equal(element->attributes[i].name, local) &&
            ff_span_equal(element->attributes[i].prefix, prefix))
            return element->attributes[i].value;
    return FF_SPAN("");
}

bool ff_xml_root_is(struct ff_span head, const char *name)
{
    head = ff_span_from(head, banner_length(head));
    while (ff_span_eat(&head, "<")) {
        if (head.len && head.ptr[0] != '?' && head.ptr[0] != '!')
            return ff_span_eat(&head, name) && head.len &&
                   (ff_is_space(head.ptr[0]) || head.ptr[0] == '>');
        if (ff_span_starts(head, "!--"))
            head = ff_span_from(head, ff_span_find(head, "-->"));
        head = ff_span_from(head, ff_span_index(head, '<'));
    }
    return false;
}
