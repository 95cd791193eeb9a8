#include "runtime/python/code.h"

#include "base/cursor.h"
#include "runtime/python/names.h"

/* An object's header is at least a cell long, so no cell holds the bytecode of two. */
enum { CELL = 32, MAX_INDEXED_BYTECODE = 64 << 10, MAX_CODES = 1 << 16 };

static bool read_texts(struct ff_python_codes *codes, struct ff_python_heap *heap,
                       const struct ff_python_header *header, struct ff_python_code *code)
{
    const struct ff_python_layout *layout = &heap->layout;
    struct ff_buf *text = &codes->text, file = {0};
    text->len = 0;
    bool ok = ff_python_text(heap, ff_python_field(header, layout->code_name), text) &&
              ff_python_text(heap, ff_python_field(header, layout->code_file), &file);
    ff_python_add_file(text, ff_buf_view(&file));
    size_t name_end = text->len;
    ff_buf_span(text, ff_buf_view(&file));
    ff_buf_free(&file);
    size_t file_end = text->len;
    if (!ff_python_bytes(heap, ff_python_field(header, layout->code_lines), text))
        text->len = file_end;
    char *copy = ok && !text->failed ? malloc(text->len) : NULL;
    if (!copy)
        return false;
    memcpy(copy, text->data, text->len);
    code->name = (struct ff_span){copy, name_end};
    code->file = (struct ff_span){copy + name_end, file_end - name_end};
    code->lines = (struct ff_span){copy + file_end, text->len - file_end};
    return true;
}

static void find_bytecode(struct ff_python_heap *heap, const struct ff_python_header *header,
                          struct ff_python_code *code)
{
    const struct ff_python_layout *layout = &heap->layout;
    if (layout->minor >= 11) {
        code->bytecode = code->address + layout->code_bytecode;
        code->bytecode_size = 2 * ff_python_field(header, layout->object_size);
    } else {
        uint64_t bytes = ff_python_field(header, layout->code_bytecode);
        code->bytecode = bytes + layout->bytes_data;
        code->bytecode_size = ff_python_word(heap, bytes + layout->object_size);
    }
}

uint32_t ff_python_code_at(struct ff_python_codes *codes, struct ff_python_heap *heap,
                           uint64_t address)
{
    const struct ff_python_layout *layout = &heap->layout;
    const uint32_t offsets[] = {layout->object_type,
                                layout->code_name,
                                layout->code_file,
                                layout->code_lines,
                                layout->code_first_line,
                                layout->object_size,
                                layout->minor < 11 ? layout->code_bytecode : 0};
    uint32_t last = 0;
    for (size_t i = 0; i < FF_COUNT(offsets); i++)
        last = FF_MAX(last, offsets[i]);
    struct ff_python_header header;
    if (!ff_python_read_header(heap, address, last, &header) ||
        !ff_python_is(heap, &header, FF_PYTHON_CODE))
        return FF_NONE;
    struct ff_python_code code = {.address = address,
                                  .first_line =
                                      (uint32_t)ff_python_field(&header, layout->code_first_line)};
    /* Each module's body is freed once it has run, and the next one often gets its address. */
    const uint64_t marks[] = {address,
                              code.first_line,
                              ff_python_field(&header, layout->code_name),
                              ff_python_field(&header, layout->code_file),
                              ff_python_field(&header, layout->code_lines),
                              ff_python_field(&header, layout->object_size)};
    code.identity = ff_hash(marks, sizeof marks);
    uint32_t id = ff_map_get(&codes->by_address, address, 0);
    if (id != FF_NONE && codes->all.items[id].identity == code.identity)
        return id;
    id = (uint32_t)codes->all.count;
    find_bytecode(heap, &header, &code);
    if (!FF_RESERVE(codes->all, id + 1) || !read_texts(codes, heap, &header, &code))
        return FF_NONE;
    codes->all.items[codes->all.count++] = code;
    /* If memory runs out for these, the object is only read again. */
    ff_map_put(&codes->by_address, address, 0, id);
    uint64_t end = code.bytecode + FF_MIN(code.bytecode_size, MAX_INDEXED_BYTECODE);
    for (uint64_t cell = code.bytecode / CELL; cell <= end / CELL; cell++)
        ff_map_put(&codes->by_bytecode, cell, 0, id);
    return id;
}

uint32_t ff_python_code_around(const struct ff_python_codes *codes, uint64_t address)
{
    uint32_t id = ff_map_get(&codes->by_bytecode, address / CELL, 0);
    return id != FF_NONE &&
                   address - codes->all.items[id].bytecode < codes->all.items[id].bytecode_size
               ? id
               : FF_NONE;
}

/* Before 3.10: pairs of steps, in bytes and then in lines, to where the next line starts. */
static int64_t line_from_starts(struct ff_cursor table, int64_t line, uint64_t offset)
{
    for (uint64_t at = 0; ff_cursor_left(&table) >= 2 && (at += ff_cursor_byte(&table)) <= offset;)
        line += (int8_t)ff_cursor_byte(&table);
    return line;
}

/* 3.10: pairs of a range's length and its step in lines, where -128 means no line. */
static int64_t line_from_ranges(struct ff_cursor table, int64_t line, uint64_t offset)
{
    for (uint64_t end = 0; ff_cursor_left(&table) >= 2;) {
        end += ff_cursor_byte(&table);
        int8_t step = (int8_t)ff_cursor_byte(&table);
        line += step == INT8_MIN ? 0 : step;
        if (offset < end)
            return step == INT8_MIN ? 0 : line;
    }
    return 0;
}

/* Six bits a byte, lowest first, with the sign in the lowest bit. */
static int64_t signed_number(struct ff_cursor *table)
{
    uint64_t value = 0;
    uint8_t byte = 64;
    for (unsigned shift = 0; byte & 64 && shift < 36; shift += 6) {
        byte = ff_cursor_byte(table);
        value |= (uint64_t)(byte & 63) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: an entry starts with the only byte that has its top bit set, which gives its form and
 * how many two-byte units it covers. The columns that follow are passed over. */
static int64_t line_from_locations(struct ff_cursor table, int64_t line, uint64_t offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LINE = 15 };
    for (uint64_t end = 0; ff_cursor_left(&table);) {
        uint8_t byte = ff_cursor_byte(&table);
        if (!(byte & 128))
            continue;
        int form = byte >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_number(&table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        end += 2 * ((byte & 7U) + 1);
        if (offset < end)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t ff_python_line(const struct ff_python_code *code, unsigned minor, uint64_t offset)
{
    if (offset >= code->bytecode_size)
        return 0;
    struct ff_cursor table = ff_cursor_over(code->lines);
    int64_t line = minor < 10    ? line_from_starts(table, code->first_line, offset)
                   : minor == 10 ? line_from_ranges(table, code->first_line, offset)
                                 : line_from_locations(table, code->first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

void ff_python_codes_trim(struct ff_python_codes *codes)
{
    if (codes->all.count > MAX_CODES)
        ff_python_codes_free(codes);
}

void ff_python_codes_free(struct ff_python_codes *codes)
{
    for (size_t i = 0; i < codes->all.count; i++)
        free((void *)codes->all.items[i].name.ptr);
    free(codes->all.items);
    ff_map_free(&codes->by_address);
    ff_map_free(&codes->by_bytecode);
    ff_buf_free(&codes->text);
    *codes = (struct ff_python_codes){0};
}
