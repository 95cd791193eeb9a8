/* The types that our JFR files declare. They have the JDK's names and fields, in the JDK's order,
 * since async-profiler's converter reads by position; it allows more fields only at the end of a
 * class or a thread. */
#include <stdio.h>

#include "filters/write/jfr/writer.h"

#define ID(name) FF_JFR_ID_##name

enum form { PLAIN, POOLED, ARRAY };
enum { MAX_FIELDS = 13 };

struct field {
    const char *name, *label;
    enum ff_jfr_id type;
    enum form form;
    enum ff_jfr_id measure; /* an annotation, or 0 */
    const char *unit;
};

struct type {
    uint32_t id;
    const char *name, *label, *category;
    struct field fields[MAX_FIELDS];
};

/* clang-format off */
#define FIELD(name, label, type) {name, label, ID(type), PLAIN, 0, NULL}
#define KEY(name, label, type) {name, label, ID(type), POOLED, 0, NULL}
#define MEASURE(name, label, measure, unit) {name, label, ID(LONG), PLAIN, ID(measure), unit}
#define START MEASURE("startTime", "Start Time", TIMESTAMP, "TICKS")
#define DURATION MEASURE("duration", "Duration", TIMESPAN, "TICKS")
#define EVENT_THREAD KEY("eventThread", "Event Thread", THREAD)
#define STACK KEY("stackTrace", "Stack Trace", STACK_TRACE)

static const struct type types[] = {
    {.id = ID(BOOLEAN), .name = "boolean"},
    {.id = ID(INT), .name = "int"},
    {.id = ID(LONG), .name = "long"},
    {.id = ID(STRING), .name = "java.lang.String"},
    {ID(CLASS_LOADER), "jdk.types.ClassLoader", "Java Class Loader", NULL,
     {KEY("type", "Type", CLASS), KEY("name", "Name", SYMBOL)}},
    {ID(STACK_FRAME), "jdk.types.StackFrame", NULL, NULL,
     {KEY("method", "Java Method", METHOD), FIELD("lineNumber", "Line Number", INT),
      FIELD("bytecodeIndex", "Bytecode Index", INT), KEY("type", "Frame Type", FRAME_TYPE)}},
    {ID(SYMBOL), "jdk.types.Symbol", "Symbol", NULL, {FIELD("string", "String", STRING)}},
    {ID(PACKAGE), "jdk.types.Package", "Package", NULL, {KEY("name", "Name", SYMBOL)}},
    {ID(CLASS), "java.lang.Class", "Java Class", NULL,
     {KEY("classLoader", "Class Loader", CLASS_LOADER), KEY("name", "Name", SYMBOL),
      KEY("package", "Package", PACKAGE), FIELD("modifiers", "Access Modifiers", INT),
      KEY("library", "Library", SYMBOL), KEY("sourceFile", "Source File", SYMBOL),
      FIELD("frameKind", "Frame Kind", INT)}},
    {ID(METHOD), "jdk.types.Method", "Java Method", NULL,
     {KEY("type", "Type", CLASS), KEY("name", "Name", SYMBOL),
      KEY("descriptor", "Descriptor", SYMBOL), FIELD("modifiers", "Access Modifiers", INT),
      FIELD("hidden", "Hidden", BOOLEAN)}},
    {ID(FRAME_TYPE), "jdk.types.FrameType", "Frame type", NULL,
     {FIELD("description", "Description", STRING)}},
    {ID(STACK_TRACE), "jdk.types.StackTrace", "Stacktrace", NULL,
     {FIELD("truncated", "Truncated", BOOLEAN),
      {"frames", "Stack Frames", ID(STACK_FRAME), ARRAY, 0, NULL}}},
    {ID(THREAD_STATE), "jdk.types.ThreadState", "Java Thread State", NULL,
     {FIELD("name", "Name", STRING)}},
    {ID(SAMPLE_LABEL), "flamefold.types.Label", "Sample Label", NULL,
     {KEY("key", "Key", SYMBOL), KEY("value", "Value", SYMBOL), KEY("next", "Next", SAMPLE_LABEL)}},
    {ID(THREAD), "java.lang.Thread", "Thread", NULL,
     {FIELD("osName", "OS Thread Name", STRING), FIELD("osThreadId", "OS Thread Id", LONG),
      FIELD("javaName", "Java Thread Name", STRING), FIELD("javaThreadId", "Java Thread Id", LONG),
      KEY("labels", "Labels", SAMPLE_LABEL)}},

    {.id = ID(CONTENT_TYPE), .name = "jdk.jfr.ContentType"},
    {ID(LABEL), "jdk.jfr.Label", NULL, NULL, {FIELD("value", NULL, STRING)}},
    {ID(CATEGORY), "jdk.jfr.Category", NULL, NULL, {{"value", NULL, ID(STRING), ARRAY, 0, NULL}}},
    {ID(TIMESTAMP), "jdk.jfr.Timestamp", "Timestamp", NULL, {FIELD("value", NULL, STRING)}},
    {ID(TIMESPAN), "jdk.jfr.Timespan", "Timespan", NULL, {FIELD("value", NULL, STRING)}},
    {ID(DATA_AMOUNT), "jdk.jfr.DataAmount", "Data Amount", NULL, {FIELD("value", NULL, STRING)}},

    {ID(COLUMN), "flamefold.Column", "Profile Column", "flamefold",
     {START, FIELD("id", "Event Id", LONG), FIELD("name", "Name", STRING),
      FIELD("unit", "Unit", STRING), FIELD("clock", "Clock", STRING),
      FIELD("period", "Weight of an Event Without One", LONG),
      FIELD("billionths", "Weights Are Billionths", BOOLEAN),
      FIELD("counted", "Each Event Is One Sample", BOOLEAN),
      FIELD("timed", "Times Are Real", BOOLEAN), FIELD("primary", "Primary", BOOLEAN),
      FIELD("oneEvent", "Columns Share Samples", BOOLEAN), FIELD("command", "Command Line", STRING), FIELD("host", "Host", STRING)}},
};

/* In the order of their ids. */
static const struct type events[] = {
    {0, "jdk.ExecutionSample", "Method Profiling Sample", "Java Virtual Machine",
     {START, KEY("sampledThread", "Thread", THREAD), STACK,
      KEY("state", "Thread State", THREAD_STATE)}},
    {0, "jdk.ObjectAllocationSample", "Object Allocation Sample", "Java Application",
     {START, EVENT_THREAD, STACK, KEY("objectClass", "Object Class", CLASS),
      MEASURE("weight", "Sample Weight", DATA_AMOUNT, "BYTES")}},
    {0, "jdk.JavaMonitorEnter", "Java Monitor Blocked", "Java Application",
     {START, DURATION, EVENT_THREAD, STACK, KEY("monitorClass", "Monitor Class", CLASS),
      KEY("previousOwner", "Previous Monitor Owner", THREAD),
      FIELD("address", "Monitor Address", LONG)}},
    {0, "jdk.ThreadPark", "Java Thread Park", "Java Application",
     {START, DURATION, EVENT_THREAD, STACK, KEY("parkedClass", "Class Parked On", CLASS),
      MEASURE("timeout", "Park Timeout", TIMESPAN, "NANOSECONDS"),
      MEASURE("until", "Park Until", TIMESTAMP, "MILLISECONDS_SINCE_EPOCH"),
      FIELD("address", "Address of Object Parked", LONG)}},
    {0, NULL, NULL, "flamefold", {START, EVENT_THREAD, STACK, FIELD("weight", "Sample Weight", LONG)}},
};
/* clang-format on */

struct tree {
    struct ff_strtab strings;
    struct ff_buf bytes;
    bool failed;
};

struct attribute {
    const char *key, *value;
};

static void put_string(struct tree *tree, const char *text)
{
    uint32_t id = ff_strtab_intern(&tree->strings, ff_span_of(text));
    tree->failed |= id == FF_NONE;
    ff_jfr_put(&tree->bytes, id);
}

/* Attributes without a value are left out. Its children must follow. */
static void put_element(struct tree *tree, const char *name, size_t children,
                        const struct attribute attributes[4])
{
    size_t count = 0;
    for (size_t i = 0; i < 4; i++)
        count += attributes[i].value != NULL;
    put_string(tree, name);
    ff_jfr_put(&tree->bytes, count);
    for (size_t i = 0; i < 4; i++) {
        if (attributes[i].value) {
            put_string(tree, attributes[i].key);
            put_string(tree, attributes[i].value);
        }
    }
    ff_jfr_put(&tree->bytes, children);
}

#define ELEMENT(tree, name, children, ...)                                                         \
    put_element(tree, name, children, (struct attribute[4]){__VA_ARGS__})

static const char *decimal(char digits[12], uint32_t number)
{
    snprintf(digits, 12, "%u", number);
    return digits;
}

static void put_annotation(struct tree *tree, enum ff_jfr_id id, const char *value)
{
    char digits[12];
    ELEMENT(tree, "annotation", 0, {"class", decimal(digits, id)},
            {id == ID(CATEGORY) ? "value-0" : "value", value});
}

static void put_field(struct tree *tree, const struct field *field)
{
    char digits[12];
    ELEMENT(tree, "field", !!field->label + !!field->measure, {"name", field->name},
            {"class", decimal(digits, field->type)},
            {"constantPool", field->form == POOLED ? "true" : NULL},
            {"dimension", field->form == ARRAY ? "1" : NULL});
    if (field->label)
        put_annotation(tree, ID(LABEL), field->label);
    if (field->measure)
        put_annotation(tree, field->measure, field->unit);
}

static void put_type(struct tree *tree, const struct type *type)
{
    uint32_t id = type->id;
    size_t fields = 0;
    while (fields < MAX_FIELDS && type->fields[fields].name)
        fields++;
    bool simple = id == ID(SYMBOL) || id == ID(FRAME_TYPE) || id == ID(THREAD_STATE);
    bool measure = id >= ID(TIMESTAMP) && id <= ID(DATA_AMOUNT);
    char digits[12];
    ELEMENT(tree, "class", fields + !!type->label + !!type->category + measure,
            {"name", type->name}, {"id", decimal(digits, id)},
            {"simpleType", simple ? "true" : NULL},
            {"superType", id >= ID(COLUMN)         ? "jdk.jfr.Event"
                          : id >= ID(CONTENT_TYPE) ? "java.lang.annotation.Annotation"
                                                   : NULL});
    for (size_t i = 0; i < fields; i++)
        put_field(tree, &type->fields[i]);
    if (type->label)
        put_annotation(tree, ID(LABEL), type->label);
    if (type->category)
        put_annotation(tree, ID(CATEGORY), type->category);
    if (measure)
        put_annotation(tree, ID(CONTENT_TYPE), NULL);
}

static void put_event_type(struct tree *tree, const struct ff_jfr_out *w, ff_column_id column)
{
    uint32_t id = w->event_ids[column];
    struct type type = events[FF_MIN(id, ID(OTHER)) - ID(EXECUTION)];
    char name[32];
    type.id = id;
    if (id >= ID(OTHER)) {
        snprintf(name, sizeof name, "flamefold.Sample%u", column);
        type.name = name;
        type.label = ff_string(w->profile, w->profile->columns.items[column].name).ptr;
    }
    if (id == ID(EXECUTION) && !w->ticks.columns[column].uniform)
        type.fields[3] = events[ID(OTHER) - ID(EXECUTION)].fields[3];
    put_type(tree, &type);
}

void ff_jfr_put_metadata(struct ff_jfr_out *w, struct ff_buf *out)
{
    struct tree tree = {0};
    size_t count = FF_COUNT(types);
    for (size_t i = 0; i < w->profile->columns.count; i++)
        count += w->event_ids[i] != 0;
    ELEMENT(&tree, "root", 2, {0});
    ELEMENT(&tree, "metadata", count, {0});
    for (size_t i = 0; i < FF_COUNT(types); i++)
        put_type(&tree, &types[i]);
    for (ff_column_id i = 0; i < w->profile->columns.count; i++)
        if (w->event_ids[i])
            put_event_type(&tree, w, i);
    ELEMENT(&tree, "region", 0, {"locale", "en_US"}, {"gmtOffset", "0"});

    /* Each JFR chunk gets a new metadata id: given a repeated id, the JDK keeps the earlier one's
     * clock. */
    const uint64_t head[] = {FF_JFR_METADATA_EVENT, 0, 0, w->jfr_chunk, tree.strings.texts.count};
    for (size_t i = 0; i < FF_COUNT(head); i++)
        ff_jfr_put(&w->body, head[i]);
    for (size_t i = 0; i < tree.strings.texts.count; i++)
        ff_jfr_put_string(&w->body, tree.strings.texts.items[i]);
    ff_buf_span(&w->body, ff_buf_view(&tree.bytes));
    ff_jfr_put_event(out, &w->body);
    w->failed |= tree.failed || tree.bytes.failed;
    ff_strtab_free(&tree.strings);
    ff_buf_free(&tree.bytes);
}
