/* A JFR chunk's metadata: a tree of elements with attributes, which declares its types. */
#include "filters/read/jfr/parser.h"
#include "filters/read/units.h"

enum { MAX_ELEMENT_DEPTH = 16, MAX_TYPES = 1 << 16, MAX_FIELDS = 1024 };
enum element { OTHER, CLASS, FIELD };

struct metadata {
    struct ff_jfr_chunk *jfr_chunk;
    struct ff_cursor *cursor;
    FF_ARRAY(size_t) string_ends; /* in jfr_chunk->names */
};

struct attributes {
    struct ff_span name, value;
    uint64_t id, type_id;
    bool array, pooled;
};

static bool allocated(struct ff_jfr_chunk *jfr_chunk, bool ok)
{
    if (!ok)
        ff_jfr_fault(jfr_chunk, "out of memory");
    return ok;
}

static struct ff_span take_string(struct metadata *m)
{
    uint64_t index = ff_jfr_varint(m->cursor);
    if (index >= m->string_ends.count) {
        ff_cursor_fail(m->cursor);
        return FF_SPAN("");
    }
    return ff_span_from(
        ff_span_head(ff_buf_view(&m->jfr_chunk->names), m->string_ends.items[index]),
        index ? m->string_ends.items[index - 1] : 0);
}

static struct attributes take_attributes(struct metadata *m)
{
    struct attributes found = {.name = FF_SPAN(""), .value = FF_SPAN("")};
    for (uint64_t count = ff_jfr_varint(m->cursor); count && !m->cursor->failed; count--) {
        struct ff_span key = take_string(m), value = take_string(m);
        if (ff_span_is(key, "name"))
            found.name = value;
        else if (ff_span_is(key, "value"))
            found.value = value;
        else if (ff_span_is(key, "id"))
            ff_span_to_u64(ff_span_head(value, 24), &found.id);
        else if (ff_span_is(key, "class"))
            ff_span_to_u64(ff_span_head(value, 24), &found.type_id);
        else if (ff_span_is(key, "dimension"))
            found.array = !ff_span_is(value, "0");
        else if (ff_span_is(key, "constantPool"))
            found.pooled = !ff_span_is(value, "false");
    }
    return found;
}

static enum ff_jfr_encoding encoding_of(struct ff_span name)
{
    static const struct {
        const char *name;
        enum ff_jfr_encoding encoding;
    } primitives[] = {
        {"boolean", FF_JFR_BYTE}, {"byte", FF_JFR_BYTE},     {"char", FF_JFR_INT},
        {"short", FF_JFR_INT},    {"int", FF_JFR_INT},       {"long", FF_JFR_LONG},
        {"float", FF_JFR_FLOAT},  {"double", FF_JFR_DOUBLE}, {"java.lang.String", FF_JFR_STRING},
    };
    for (size_t i = 0; i < FF_COUNT(primitives); i++)
        if (ff_span_is(name, primitives[i].name))
            return primitives[i].encoding;
    return FF_JFR_STRUCT;
}

static enum element take_element(struct metadata *m, enum element parent)
{
    struct ff_jfr_chunk *jfr_chunk = m->jfr_chunk;
    struct ff_span element = take_string(m);
    struct attributes found = take_attributes(m);
    if (ff_span_is(element, "class")) {
        struct ff_jfr_type type = {
            .id = found.id, .name = found.name, .encoding = encoding_of(found.name)};
        if (jfr_chunk->types.count == MAX_TYPES)
            ff_jfr_fault(jfr_chunk, "it has more types than the limit of 65,536");
        allocated(jfr_chunk, FF_PUSH(jfr_chunk->types, type) &&
                                 ff_map_put(&jfr_chunk->type_places, type.id, 0,
                                            (uint32_t)jfr_chunk->types.count - 1));
        return CLASS;
    }
    if (parent == CLASS && ff_span_is(element, "field")) {
        struct ff_jfr_field field = {.name = found.name,
                                     .type_id = found.type_id,
                                     .array = found.array,
                                     .pooled = found.pooled};
        if (allocated(jfr_chunk, FF_PUSH(jfr_chunk->fields, field)) &&
            ++jfr_chunk->types.items[jfr_chunk->types.count - 1].field_count > MAX_FIELDS)
            ff_jfr_fault(jfr_chunk, "a type has more fields than the limit of 1,024");
        return FIELD;
    }
    /* The annotation of a time span names its unit. */
    struct ff_unit unit = ff_base_unit(parent == FIELD ? found.value : FF_SPAN(""));
    if (unit.name && strcmp(unit.name, "nanoseconds") == 0 && found.value.len > 6 &&
        found.value.ptr[1] < 'a')
        jfr_chunk->fields.items[jfr_chunk->fields.count - 1].unit = (int64_t)unit.scale;
    return OTHER;
}

static void take_elements(struct metadata *m)
{
    struct {
        enum element element;
        uint64_t children;
    } open[MAX_ELEMENT_DEPTH] = {{OTHER, 1}};
    for (size_t depth = 1; depth && !m->cursor->failed && !m->jfr_chunk->fault;) {
        if (!open[depth - 1].children--) {
            depth--;
        } else if (depth == MAX_ELEMENT_DEPTH) {
            ff_cursor_fail(m->cursor);
        } else {
            open[depth].element = take_element(m, open[depth - 1].element);
            open[depth++].children = ff_jfr_varint(m->cursor);
        }
    }
}

static void link_types(struct ff_jfr_chunk *jfr_chunk)
{
    size_t next = 0;
    for (size_t i = 0; i < jfr_chunk->types.count; i++) {
        struct ff_jfr_type *type = &jfr_chunk->types.items[i];
        type->fields = type->field_count ? &jfr_chunk->fields.items[next] : NULL;
        next += type->field_count;
    }
    for (size_t i = 0; i < jfr_chunk->fields.count; i++) {
        struct ff_jfr_field *field = &jfr_chunk->fields.items[i];
        field->type = ff_jfr_type_of(jfr_chunk, field->type_id);
        if (!field->type)
            ff_jfr_fault(jfr_chunk, "a field has a type that the metadata does not declare");
        else
            field->varint =
                !field->array && (field->pooled || field->type->encoding == FF_JFR_INT ||
                                  field->type->encoding == FF_JFR_LONG);
    }
    for (size_t i = 0; i < jfr_chunk->types.count; i++) {
        struct ff_jfr_type *type = &jfr_chunk->types.items[i];
        type->only_varints = type->encoding == FF_JFR_STRUCT && type->field_count &&
                             type->field_count < FF_JFR_NO_FIELD;
        for (size_t place = 0; type->only_varints && place < type->field_count; place++)
            type->only_varints = type->fields[place].varint;
    }
}

void ff_jfr_read_metadata(struct ff_jfr_chunk *jfr_chunk, struct ff_cursor *cursor)
{
    struct metadata m = {.jfr_chunk = jfr_chunk, .cursor = cursor};
    /* Its time, duration and id. */
    for (int i = 0; i < 3; i++)
        ff_jfr_varint(cursor);
    for (uint64_t count = ff_jfr_varint(cursor); count && !cursor->failed && !jfr_chunk->fault;
         count--) {
        ff_jfr_take_string(cursor, &jfr_chunk->names);
        allocated(jfr_chunk,
                  !jfr_chunk->names.failed && FF_PUSH(m.string_ends, jfr_chunk->names.len));
    }
    take_elements(&m);
    if (cursor->failed)
        ff_jfr_fault(jfr_chunk, "its metadata is malformed");
    if (!jfr_chunk->fault)
        link_types(jfr_chunk);
    free(m.string_ends.items);
}

const struct ff_jfr_type *ff_jfr_type_named(const struct ff_jfr_chunk *jfr_chunk, const char *name)
{
    for (size_t i = 0; i < jfr_chunk->types.count; i++)
        if (ff_span_is(jfr_chunk->types.items[i].name, name))
            return &jfr_chunk->types.items[i];
    return NULL;
}
