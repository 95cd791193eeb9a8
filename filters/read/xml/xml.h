/* Streaming XML, through the `xml` module. It opens no file or address, and knows no entities but
 * the predefined ones. */
#ifndef FF_READ_XML_XML_H
#define FF_READ_XML_XML_H

#include "filters/read/reader.h"

/* Names come without their namespace prefix. Spans last until the callback returns. */
struct ff_xml_attribute {
    struct ff_span prefix, name, value;
};

struct ff_xml_element {
    struct ff_span name;
    const struct ff_xml_attribute *attributes;
    size_t attribute_count;
    uint64_t line;
};

struct ff_xml_handler {
    void (*start)(void *context, const struct ff_xml_element *element);
    /* `text` is what stands between the last tag and this one, outside CDATA sections. */
    void (*end)(void *context, struct ff_span name, struct ff_span text);
};

/* The module's table. `next` returns some more input, or nothing at the end or to stop. */
struct ff_xml_api {
    bool (*parse)(struct ff_span (*next)(void *input), void *input,
                  const struct ff_xml_handler *handler, void *context, struct ff_error *err);
};

/* `purpose`, such as "reading SVG", goes into the error if the module is missing. */
bool ff_read_xml(struct ff_read *read, const char *purpose, const struct ff_xml_handler *handler,
                 void *context);
/* The value of an attribute with no prefix, or of "prefix:name"; empty if it is absent. */
struct ff_span ff_xml_value(const struct ff_xml_element *element, const char *name);
/* For probes: whether `head` is XML whose first element has this name. */
bool ff_xml_root_is(struct ff_span head, const char *name);

/* Replaces what `buf` holds with `text`, which lasts only as long as the handler's call. */
static inline void ff_xml_keep(struct ff_buf *buf, struct ff_span text)
{
    buf->len = 0;
    ff_buf_span(buf, text);
}

#endif
