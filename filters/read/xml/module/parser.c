/* The xml module: libxml2's push parser behind the interface of filters/read/xml/xml.h. */
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <pthread.h>

#include "base/module.h"
#include "filters/read/xml/xml.h"

enum { MAX_DEPTH = 256, MAX_ATTRIBUTES = 64 };

struct parser {
    xmlParserCtxtPtr xml;
    const struct ff_xml_handler *handler;
    void *context;
    struct ff_error *err;
    struct ff_buf text, values, piece;
    size_t depth;
    size_t silent; /* bytes given to libxml2 since it last called back */
    bool failed;
};

static void refuse(struct parser *parser, const char *cause)
{
    if (!parser->failed)
        ff_fail(parser->err, "line %d: %s", xmlSAX2GetLineNumber(parser->xml), cause);
    parser->failed = true;
    xmlStopParser(parser->xml);
}

static struct ff_span span_of(const xmlChar *text)
{
    return ff_span_of(text ? (const char *)text : "");
}

/* With entities left alone, libxml2 hands over an ampersand as "&#38;". `values` has room. */
static struct ff_span unescape(struct ff_buf *values, struct ff_span value)
{
    if (ff_span_index(value, '&') == FF_NOT_FOUND)
        return value;
    size_t start = values->len;
    while (value.len) {
        ff_buf_byte(values, value.ptr[0]);
        if (!ff_span_eat(&value, "&#38;"))
            value = ff_span_from(value, 1);
    }
    return ff_span_from(ff_buf_view(values), start);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int count, int defaulted,
                     const xmlChar **fields)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted;
    struct parser *parser = context;
    struct ff_xml_attribute attributes[MAX_ATTRIBUTES];
    struct ff_xml_element element = {span_of(name), attributes,
                                     (size_t)FF_MIN(count, MAX_ATTRIBUTES),
                                     (uint64_t)xmlSAX2GetLineNumber(parser->xml)};
    size_t room = 1;
    /* Each attribute is a name, a prefix, a URI, and the two ends of its value. */
    for (size_t i = 0; i < element.attribute_count; i++, fields += 5) {
        attributes[i] = (struct ff_xml_attribute){
            span_of(fields[1]), span_of(fields[0]),
            ff_span_between((const char *)fields[3], (const char *)fields[4])};
        room += attributes[i].value.len;
    }
    parser->text.len = parser->values.len = parser->silent = 0;
    if (++parser->depth > MAX_DEPTH) {
        refuse(parser, "elements are nested deeper than the limit of 256");
    } else if (!ff_buf_reserve(&parser->values, room)) {
        refuse(parser, "out of memory");
    } else {
        for (size_t i = 0; i < element.attribute_count; i++)
            attributes[i].value = unescape(&parser->values, attributes[i].value);
        parser->handler->start(parser->context, &element);
    }
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    struct parser *parser = context;
    parser->handler->end(parser->context, span_of(name), ff_buf_view(&parser->text));
    parser->text.len = parser->silent = 0;
    parser->depth--;
}

static void on_text(void *context, const xmlChar *text, int len)
{
    struct parser *parser = context;
    ff_buf_add(&parser->text, text, (size_t)len);
    if (parser->text.failed)
        refuse(parser, "out of memory");
}

static void on_cdata(void *context, const xmlChar *text, int len)
{
    (void)text, (void)len;
    ((struct parser *)context)->silent = 0;
}

/* NOLINTBEGIN(readability-non-const-parameter): libxml2 sets these signatures. */
static void on_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id, xmlChar *content)
{
    (void)name, (void)type, (void)public_id, (void)system_id, (void)content;
    refuse(context, "it declares an XML entity, which no profile needs; remove the declaration");
}

#if LIBXML_VERSION >= 21200
static void on_error(void *context, const xmlError *error)
#else
static void on_error(void *context, xmlError *error)
#endif
{
    struct parser *parser = context;
    if (error->level != XML_ERR_FATAL || parser->failed)
        return;
    parser->failed = true;
    struct ff_span message = ff_span_of(error->message ? error->message : "");
    message = ff_span_split(&message, '\n');
    if (error->code == XML_ERR_DOCUMENT_END && parser->depth)
        message = FF_SPAN("the file ends too soon");
    ff_fail(parser->err, "line %d: broken XML (%.*s)", error->line, FF_SHOW(message));
    ff_way_out(parser->err, "export or copy the file again");
}
/* NOLINTEND(readability-non-const-parameter) */

/* XML forbids control bytes, but other tools copy them from names into their pictures. */
static void feed(struct parser *parser, struct ff_span input)
{
    struct ff_buf *piece = &parser->piece;
    piece->len = 0;
    ff_buf_span(piece, input);
    for (size_t i = 0; i < piece->len; i++)
        if ((unsigned char)piece->data[i] < ' ' && !ff_is_space(piece->data[i]))
            piece->data[i] = '?';
    parser->silent += input.len;
    if (piece->failed)
        refuse(parser, "out of memory");
    else if (parser->silent > FF_MAX_LINE)
        refuse(parser, "a tag or text is longer than the limit of 64 MiB");
    else
        xmlParseChunk(parser->xml, piece->data, (int)piece->len, 0);
}

static bool parse(struct ff_span (*next)(void *input), void *input,
                  const struct ff_xml_handler *handler, void *context, struct ff_error *err)
{
    /* Files are read on several threads at once, and libxml2 must start on one. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    xmlSAXHandler callbacks = {.initialized = XML_SAX2_MAGIC,
                               .startElementNs = on_start,
                               .endElementNs = on_end,
                               .characters = on_text,
                               .ignorableWhitespace = on_text,
                               .cdataBlock = on_cdata,
                               .entityDecl = on_entity,
                               .serror = on_error};
    struct parser parser = {.handler = handler, .context = context, .err = err};
    parser.xml = xmlCreatePushParserCtxt(&callbacks, &parser, NULL, 0, NULL);
    if (!parser.xml)
        return ff_fail_memory(err);
    /* The source has turned UTF-16 into UTF-8, whatever the declaration says. */
    xmlCtxtUseOptions(parser.xml, XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
    for (struct ff_span piece; !parser.failed && (piece = next(input)).len;)
        feed(&parser, piece);
    if (!parser.failed)
        xmlParseChunk(parser.xml, NULL, 0, 1);
    if (!parser.failed && !parser.xml->wellFormed)
        refuse(&parser, "broken XML; export or copy the file again");
    xmlFreeDoc(parser.xml->myDoc);
    xmlFreeParserCtxt(parser.xml);
    ff_buf_free(&parser.text);
    ff_buf_free(&parser.values);
    ff_buf_free(&parser.piece);
    return !parser.failed;
}

FF_EXPORT const struct ff_xml_api ff_module = {parse};
