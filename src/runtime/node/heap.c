#include "runtime/node/heap.h"

#include <errno.h>

#include "base/unicode.h"
#include "os/process.h"

enum {
    FIRST_NONSTRING_TYPE = 128,
    FIRST_RECEIVER_TYPE = 1024, /* from here on, maps are made and collected as the program runs */
    MAX_BYTES = 4 << 20,
    MAX_NAME = 1024,
    MAX_STRING_PARTS = 256,
};

/* The low bits of a string's type. */
enum { SEQUENTIAL = 0, CONS = 1, EXTERNAL = 2, SLICED = 3, THIN = 5, SHAPE_MASK = 7 };
enum { ONE_BYTE = 8, UNCACHED = 16 };
enum { STRING_LENGTH = 12, STRING_FIRST = 16, STRING_SECOND = 24 };

static size_t read_some(struct ff_v8_heap *heap, uint64_t address, void *into, size_t size)
{
    errno = 0;
    size_t got = heap->exited ? 0 : ff_process_read(heap->pid, address, into, size);
    heap->exited |= !got && errno == ESRCH;
    return got;
}

bool ff_v8_read(struct ff_v8_heap *heap, uint64_t address, void *into, size_t size)
{
    return !size || read_some(heap, address, into, size) == size;
}

uint64_t ff_v8_read_field(struct ff_v8_heap *heap, uint64_t pointer, int64_t offset)
{
    uint64_t word;
    bool read = ff_v8_is_pointer(pointer) &&
                ff_v8_read(heap, pointer - 1 + (uint64_t)offset, &word, sizeof word);
    return read ? word : 0;
}

static int32_t read_type(struct ff_v8_heap *heap, uint64_t map, uint64_t *own_map)
{
    uint64_t words[2];
    if (!ff_v8_is_pointer(map) || !ff_v8_read(heap, map - 1, words, sizeof words))
        return FF_V8_NO_TYPE;
    *own_map = words[0];
    return (uint16_t)(words[1] >> (FF_V8_MAP_TYPE - FF_V8_WORD) * 8);
}

int32_t ff_v8_type_of_map(struct ff_v8_heap *heap, uint64_t map)
{
    uint32_t known = ff_map_get(&heap->types, map, 0);
    if (known != FF_NONE)
        return (int32_t)known;
    uint64_t meta_map = 0, ignored;
    int32_t type = read_type(heap, map, &meta_map);
    if (type == FF_V8_NO_TYPE || read_type(heap, meta_map, &ignored) != heap->layout->type.map)
        return FF_V8_NO_TYPE;
    if (type < FIRST_RECEIVER_TYPE)
        ff_map_put(&heap->types, map, 0, (uint32_t)type);
    return type;
}

int32_t ff_v8_load(struct ff_v8_heap *heap, uint64_t pointer, struct ff_v8_object *object)
{
    *object = (struct ff_v8_object){.pointer = pointer, .type = FF_V8_NO_TYPE};
    if (ff_v8_is_pointer(pointer) &&
        read_some(heap, pointer - 1, object->words, sizeof object->words) >= FF_V8_WORD)
        object->type = ff_v8_type_of_map(heap, object->words[0]);
    return object->type;
}

uint64_t ff_v8_element(struct ff_v8_heap *heap, const struct ff_v8_object *array, int32_t index)
{
    uint64_t length = ff_v8_field(array, FF_V8_ARRAY_LENGTH);
    if (!ff_v8_is_smi(length) || index < 0 || index >= ff_v8_smi(length))
        return 0;
    int64_t offset = FF_V8_ARRAY_DATA + (int64_t)index * FF_V8_WORD;
    return offset < (int64_t)sizeof array->words ? ff_v8_field(array, (int32_t)offset)
                                                 : ff_v8_read_field(heap, array->pointer, offset);
}

bool ff_v8_read_bytes(struct ff_v8_heap *heap, uint64_t pointer, struct ff_buf *bytes)
{
    struct ff_v8_object array;
    int32_t type = ff_v8_load(heap, pointer, &array);
    uint32_t size = (uint32_t)ff_v8_smi(ff_v8_field(&array, FF_V8_ARRAY_LENGTH));
    bytes->len = 0;
    if ((type != heap->layout->type.byte_array && type != heap->layout->type.trusted_byte_array) ||
        size > MAX_BYTES || !ff_buf_reserve(bytes, size) ||
        !ff_v8_read(heap, pointer - 1 + FF_V8_ARRAY_DATA, bytes->data, size))
        return false;
    bytes->len = size;
    return true;
}

int32_t ff_v8_string_length(const struct ff_v8_object *object)
{
    bool is_string = object->type >= 0 && object->type < FIRST_NONSTRING_TYPE;
    return is_string ? (int32_t)(ff_v8_field32(object, STRING_LENGTH) & INT32_MAX) : -1;
}

static bool read_flat(struct ff_v8_heap *heap, const struct ff_v8_object *string, uint32_t from,
                      uint32_t count, uint16_t *units)
{
    bool external = (string->type & SHAPE_MASK) == EXTERNAL;
    if (external ? string->type & UNCACHED : (string->type & SHAPE_MASK) != SEQUENTIAL)
        return false;
    uint64_t text =
        external ? ff_v8_field(string, STRING_SECOND) : string->pointer - 1 + STRING_FIRST;
    if (!(string->type & ONE_BYTE))
        return ff_v8_read(heap, text + from * sizeof *units, units, count * sizeof *units);
    if (!ff_v8_read(heap, text + from, units, count))
        return false;
    for (uint32_t i = count; i--;)
        units[i] = ((const uint8_t *)units)[i];
    return true;
}

/* Reads what lies in one flat part of the string, and returns how much that is; 0 on failure. */
static uint32_t read_part(struct ff_v8_heap *heap, uint64_t pointer, uint32_t from, uint32_t count,
                          uint16_t *units)
{
    for (int depth = 0; depth < MAX_STRING_PARTS; depth++) {
        struct ff_v8_object string, first;
        ff_v8_load(heap, pointer, &string);
        int32_t length = ff_v8_string_length(&string), shape = string.type & SHAPE_MASK;
        if (length <= (int64_t)from)
            return 0;
        count = FF_MIN(count, (uint32_t)length - from);
        pointer = ff_v8_field(&string, STRING_FIRST);
        if (shape == SLICED) {
            from += (uint32_t)ff_v8_smi(ff_v8_field(&string, STRING_SECOND));
        } else if (shape == CONS) {
            ff_v8_load(heap, pointer, &first);
            int32_t before = ff_v8_string_length(&first);
            if (before >= 0 && from >= (uint32_t)before) {
                from -= (uint32_t)before;
                pointer = ff_v8_field(&string, STRING_SECOND);
            }
        } else if (shape != THIN) {
            return read_flat(heap, &string, from, count, units) ? count : 0;
        }
    }
    return 0;
}

bool ff_v8_read_units(struct ff_v8_heap *heap, uint64_t string, uint32_t from, uint32_t count,
                      uint16_t *units)
{
    for (uint32_t done = 0, parts = 0, got; done < count; done += got)
        if (++parts > MAX_STRING_PARTS ||
            !(got = read_part(heap, string, from + done, count - done, units + done)))
            return false;
    return true;
}

bool ff_v8_append_string(struct ff_v8_heap *heap, uint64_t value, struct ff_buf *text)
{
    struct ff_v8_object string;
    uint16_t units[MAX_NAME];
    if (ff_v8_is_smi(value))
        return true;
    if (ff_v8_load(heap, value, &string) == FF_V8_NO_TYPE)
        return false;
    uint32_t count = (uint32_t)FF_MIN(FF_MAX(ff_v8_string_length(&string), 0), MAX_NAME), i = 0;
    if (!ff_v8_read_units(heap, value, 0, count, units))
        return false;
    for (; i < count && units[i] < 0x80; i++)
        ff_buf_byte(text, (char)units[i]);
    struct ff_span rest = {(const char *)(units + i), (count - i) * sizeof *units};
    return !rest.len || ff_buf_take_utf16(text, &rest, "UTF-16LE", false);
}
