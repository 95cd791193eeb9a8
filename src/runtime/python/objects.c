#include "runtime/python/objects.h"

#include "base/unicode.h"
#include "os/process.h"

enum { MAX_CHARACTERS = 1024, MAX_BYTES = 4 << 20, MAX_ATTRIBUTES = 64 };

static bool read_all(struct ff_python_heap *heap, uint64_t address, void *into, size_t size)
{
    return address && ff_process_read(heap->tid, address, into, size) == size;
}

bool ff_python_read_header(struct ff_python_heap *heap, uint64_t address, uint32_t last,
                           struct ff_python_header *header)
{
    return read_all(heap, address, header->bytes, last + sizeof(uint64_t));
}

uint64_t ff_python_word(struct ff_python_heap *heap, uint64_t address)
{
    uint64_t word;
    return read_all(heap, address, &word, sizeof word) ? word : 0;
}

/* Types are known by name and not by symbol, since a program that embeds Python may have its own
 * copies of them. */
bool ff_python_is(struct ff_python_heap *heap, const struct ff_python_header *header,
                  enum ff_python_type type)
{
    static const char *const names[] = {
        [FF_PYTHON_CODE] = "code", [FF_PYTHON_TEXT] = "str", [FF_PYTHON_BYTES] = "bytes"};
    uint64_t address = ff_python_field(header, heap->layout.object_type);
    char name[8];
    size_t size = strlen(names[type]) + 1;
    if (!heap->types[type] &&
        read_all(heap, ff_python_word(heap, address + heap->layout.object_size + 8), name, size) &&
        memcmp(name, names[type], size) == 0)
        heap->types[type] = address;
    return address && address == heap->types[type];
}

bool ff_python_text(struct ff_python_heap *heap, uint64_t object, struct ff_buf *out)
{
    const struct ff_python_layout *layout = &heap->layout;
    struct ff_python_header header;
    uint32_t last = FF_MAX(layout->text_state, FF_MAX(layout->text_length, layout->object_type));
    if (!ff_python_read_header(heap, object, last, &header) ||
        !ff_python_is(heap, &header, FF_PYTHON_TEXT))
        return false;
    /* After the bits for interning come three for a character's size, then "compact" and "ASCII".
     */
    unsigned interning_bits = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
    uint64_t state = ff_python_field(&header, layout->text_state) >> interning_bits;
    uint64_t length = ff_python_field(&header, layout->text_length), width = state & 7;
    if (!(state & 8) || length > MAX_CHARACTERS || (width != 1 && width != 2 && width != 4))
        return false;
    uint64_t data = layout->text_ascii_data + (state & 16 ? 0 : layout->minor < 12 ? 24 : 16);
    char characters[MAX_CHARACTERS * 4];
    if (length && !read_all(heap, object + data, characters, length * width))
        return false;
    for (size_t i = 0; i < length; i++) {
        uint32_t character = 0;
        memcpy(&character, characters + i * width, width);
        bool valid = character <= 0x10ffff && (character < 0xd800 || character > 0xdfff);
        ff_buf_utf8(out, valid ? character : FF_REPLACEMENT_CHARACTER);
    }
    return !out->failed;
}

bool ff_python_bytes(struct ff_python_heap *heap, uint64_t object, struct ff_buf *out)
{
    const struct ff_python_layout *layout = &heap->layout;
    struct ff_python_header header;
    if (!ff_python_read_header(heap, object, FF_MAX(layout->object_size, layout->object_type),
                               &header) ||
        !ff_python_is(heap, &header, FF_PYTHON_BYTES))
        return false;
    uint64_t size = ff_python_field(&header, layout->object_size);
    if (size > MAX_BYTES)
        return false;
    char part[4096];
    for (uint64_t at = 0; at < size; at += sizeof part) {
        size_t len = FF_MIN(size - at, sizeof part);
        if (!read_all(heap, object + layout->bytes_data + at, part, len))
            return false;
        ff_buf_add(out, part, len);
    }
    return !out->failed;
}

/* An instance's attributes: a table of keys, which holds the values too unless it is shared. */
struct attributes {
    uint64_t keys, values;
};

static struct attributes attributes_of(struct ff_python_heap *heap, uint64_t object)
{
    enum {
        BASIC_SIZE = 32,
        DICT_OFFSET = 288,
        DICT_KEYS = 32,
        DICT_VALUES = 40,
        MANAGED_DICT = 24,
        MANAGED_VALUES = 32
    };
    const struct ff_python_layout *layout = &heap->layout;
    unsigned minor = layout->minor, values_header = minor >= 13 ? 8 : 0;
    uint64_t type = ff_python_word(heap, object + layout->object_type);
    uint64_t dict =
        ff_python_word(heap, minor < 11 ? object + ff_python_word(heap, type + DICT_OFFSET)
                                        : object - MANAGED_DICT);
    if (dict && !(dict & 1)) {
        uint64_t values = ff_python_word(heap, dict + DICT_VALUES);
        return (struct attributes){ff_python_word(heap, dict + DICT_KEYS),
                                   values ? values + values_header : 0};
    }
    if (minor < 11)
        return (struct attributes){0};
    /* Until someone asks for __dict__ there is none, and the class holds the keys. */
    uint64_t values = minor == 11   ? ff_python_word(heap, object - MANAGED_VALUES)
                      : minor == 12 ? dict + 1
                                    : object + ff_python_word(heap, type + BASIC_SIZE);
    return (struct attributes){ff_python_word(heap, type + layout->type_shared_keys),
                               values + values_header};
}

/* Each entry ends in a key and a value. A table of indices lies before the first. */
struct entries {
    uint64_t first, size, count;
};

static struct entries entries_of(struct ff_python_heap *heap, uint64_t keys)
{
    uint64_t words[5];
    if (!read_all(heap, keys, words, sizeof words))
        return (struct entries){0};
    if (heap->layout.minor < 11)
        return (struct entries){keys + 40 + words[1] * (words[1] > UINT8_MAX ? 2 : 1), 24,
                                words[4]};
    bool has_hashes = (words[1] >> 16 & 0xff) == 0;
    return (struct entries){keys + 32 + (UINT64_C(1) << (words[1] >> 8 & 63)), has_hashes ? 24 : 16,
                            words[3]};
}

uint64_t ff_python_attribute(struct ff_python_heap *heap, uint64_t object, const char *name)
{
    /* Without the GIL objects have other headers, and the kernel knows the threads' names. */
    if (heap->layout.free_threaded)
        return 0;
    struct attributes attributes = attributes_of(heap, object);
    struct entries entries = entries_of(heap, attributes.keys);
    struct ff_buf key = {0};
    uint64_t value = 0;
    for (uint64_t i = 0; !value && i < FF_MIN(entries.count, MAX_ATTRIBUTES); i++) {
        uint64_t end = entries.first + (i + 1) * entries.size;
        key.len = 0;
        if (ff_python_text(heap, ff_python_word(heap, end - 16), &key) &&
            ff_span_is(ff_buf_view(&key), name))
            value = ff_python_word(heap, attributes.values ? attributes.values + 8 * i : end - 8);
    }
    ff_buf_free(&key);
    return value;
}
