#include "runtime/jvm/layout.h"

#include <stdio.h>

#include "base/clock.h"

#define TIME_TO_LOAD (2 * FF_SECOND)
enum { MAX_ENTRIES = 20000, MAX_NAMES = 3 };

enum table_symbol {
    FIELDS,
    FIELD_STRIDE,
    FIELD_OWNER,
    FIELD_NAME,
    FIELD_TYPE,
    FIELD_OFFSET,
    FIELD_ADDRESS,
    TYPES,
    TYPE_STRIDE,
    TYPE_NAME,
    TYPE_SIZE,
};

static const char *const table_symbols[FF_HOTSPOT_TABLE_SYMBOLS] = {
    [FIELDS] = "gHotSpotVMStructs",
    [FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
    [FIELD_OWNER] = "gHotSpotVMStructEntryTypeNameOffset",
    [FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
    [FIELD_TYPE] = "gHotSpotVMStructEntryTypeStringOffset",
    [FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
    [FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
    [TYPES] = "gHotSpotVMTypes",
    [TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
    [TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
    [TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

#define FIELD_ROW(name, required, ...) [HS_##name] = {{__VA_ARGS__}, required, 0},
#define SYMBOL_ROW(name, size, ...) [HS_##name] = {{__VA_ARGS__}, false, size},
static const struct {
    const char *names[MAX_NAMES];
    bool required;
    uint8_t symbol_size;
} fields[] = {FF_HOTSPOT_FIELDS(FIELD_ROW) FF_HOTSPOT_SYMBOLS(SYMBOL_ROW)};

#define COUNT_ROW(...) +1 // NOLINT(bugprone-macro-parentheses)
enum { FIRST_SYMBOL = 0 FF_HOTSPOT_FIELDS(COUNT_ROW) };

/* Looks from `first` on. HS_FIELD_COUNT for one that is not needed. */
static size_t field_named(struct ff_span name, size_t first)
{
    for (size_t field = first; field < HS_FIELD_COUNT; field++)
        for (size_t i = 0; i < MAX_NAMES && fields[field].names[i]; i++)
            if (ff_span_is(name, fields[field].names[i]))
                return field;
    return HS_FIELD_COUNT;
}

static bool note_symbol(void *context, const struct ff_elf_symbol *symbol)
{
    struct ff_hotspot_layout *layout = context;
    if (ff_span_is(symbol->name, "_ZN7Threads9create_vmEP14JavaVMInitArgsPb"))
        layout->create_vm = *symbol;
    if (symbol->size > sizeof(uint64_t))
        return true;
    for (size_t i = 0; i < FF_HOTSPOT_TABLE_SYMBOLS; i++)
        if (ff_span_is(symbol->name, table_symbols[i]))
            layout->table_symbols[i] = symbol->value;
    size_t field = field_named(symbol->name, FIRST_SYMBOL);
    if (field < HS_FIELD_COUNT)
        layout->places[field] =
            (struct ff_hotspot_place){symbol->value, fields[field].symbol_size, false};
    return true;
}

struct ff_hotspot_layout *ff_hotspot_layout_new(struct ff_binary *binary, struct ff_error *err)
{
    struct ff_hotspot_layout *layout = calloc(1, sizeof *layout);
    if (!layout) {
        ff_fail_memory(err);
        return NULL;
    }
    ff_binary_each_symbol(binary, "", note_symbol, layout);
    for (size_t i = 0; i < FF_HOTSPOT_TABLE_SYMBOLS; i++)
        if (!layout->table_symbols[i]) {
            ff_fail(err, "Java frames cannot be read: %s is unreadable, or is not HotSpot",
                    ff_binary_path(binary));
            free(layout);
            return NULL;
        }
    return layout;
}

static struct ff_hotspot_place place_of(uint64_t offset, struct ff_span type)
{
    static const struct {
        const char *name;
        uint8_t size;
        bool is_signed;
    } small_types[] = {
        {"bool", 1, false},       {"u2", 2, false},     {"unsigned short", 2, false},
        {"uint16_t", 2, false},   {"int16_t", 2, true}, {"u4", 4, false},
        {"const uint", 4, false}, {"int", 4, true},     {"jint", 4, true},
    };
    for (size_t i = 0; i < FF_COUNT(small_types); i++)
        if (ff_span_is(type, small_types[i].name))
            return (struct ff_hotspot_place){offset, small_types[i].size, small_types[i].is_signed};
    return (struct ff_hotspot_place){offset, sizeof(uint64_t), false};
}

static void read_tables(struct ff_hotspot_layout *layout, struct ff_hotspot_memory *memory,
                        uint64_t load_bias)
{
    uint64_t table[FF_HOTSPOT_TABLE_SYMBOLS];
    for (size_t i = 0; i < FF_HOTSPOT_TABLE_SYMBOLS; i++)
        table[i] = ff_hotspot_number(memory, load_bias + layout->table_symbols[i], 8);
#define WORD(column) ff_hotspot_number(memory, entry + table[column], 8)
#define TEXT(column) ff_hotspot_string(memory, WORD(column)).text
    uint64_t entry = table[FIELDS];
    for (size_t i = 0; i < MAX_ENTRIES && WORD(FIELD_OWNER); i++, entry += table[FIELD_STRIDE]) {
        char name[2 * sizeof(struct ff_hotspot_text) + 2];
        snprintf(name, sizeof name, "%s::%s", TEXT(FIELD_OWNER), TEXT(FIELD_NAME));
        size_t field = field_named(ff_span_of(name), 0);
        uint64_t address = WORD(FIELD_ADDRESS);
        if (field < HS_FIELD_COUNT)
            layout->places[field] = place_of(address ? address - load_bias : WORD(FIELD_OFFSET),
                                             ff_span_of(TEXT(FIELD_TYPE)));
    }
    entry = table[TYPES];
    for (size_t i = 0; i < MAX_ENTRIES && WORD(TYPE_NAME); i++, entry += table[TYPE_STRIDE]) {
        size_t field = field_named(ff_span_of(TEXT(TYPE_NAME)), 0);
        if (field < HS_FIELD_COUNT && WORD(TYPE_SIZE))
            layout->places[field] = place_of(WORD(TYPE_SIZE), FF_SPAN(""));
    }
#undef TEXT
#undef WORD
}

static bool has_started(const struct ff_hotspot_layout *layout, struct ff_hotspot_memory *memory,
                        uint64_t load_bias)
{
    struct ff_hotspot_place interpreter = layout->places[HS_INTERPRETER];
    return interpreter.size && ff_hotspot_number(memory, load_bias + interpreter.offset, 8);
}

enum ff_runtime_attach ff_hotspot_layout_complete(struct ff_hotspot_layout *layout,
                                                  struct ff_hotspot_memory *memory,
                                                  uint64_t load_bias, struct ff_error *err)
{
    if (!layout->places[HS_INTERPRETER].size) {
        read_tables(layout, memory, load_bias);
        layout->first_try = layout->first_try ? layout->first_try : memory->now;
    }
    /* The tables are sure to be whole only once the JVM has started, so they are read again. */
    if (!has_started(layout, memory, load_bias)) {
        if (layout->places[HS_INTERPRETER].size || ff_hotspot_exited(memory) ||
            memory->now - layout->first_try < TIME_TO_LOAD)
            return FF_ATTACH_LATER;
    } else if (!layout->complete) {
        ff_hotspot_memory_since(memory, 0);
        read_tables(layout, memory, load_bias);
        if (ff_hotspot_exited(memory))
            return FF_ATTACH_LATER;
    }
    for (size_t field = 0; field < HS_FIELD_COUNT; field++)
        if (fields[field].required && !layout->places[field].size) {
            ff_fail(err, "it does not describe %s", fields[field].names[0]);
            return FF_ATTACH_FAILED;
        }
    layout->complete = true;
    return FF_ATTACH_DONE;
}
