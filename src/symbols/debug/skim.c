/* The encodings are those of DWARF 5, section 7.5. */
#include "symbols/debug/skim.h"

#include <dwarf.h>

#include "base/cursor.h"

/* An entry is stepped over in moves: some bytes, and then one value of a varying size. */
enum value { END, NUMBER, STRING, BLOCK, BLOCK_1, BLOCK_2, BLOCK_4, SIBLING, FIXED, UNKNOWN };

struct move {
    uint32_t bytes;
    enum value value;
};

/* What an abbreviation says of the entries that use it. */
struct shape {
    uint32_t first_move;
    bool has_children, is_function, is_namespace;
};

struct table {
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    FF_ARRAY(struct shape) shapes; /* by code, less one */
    FF_ARRAY(struct move) moves;
};

/* Of a signed one, only the length counts. */
static inline uint64_t take_leb128(struct ff_cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift = FF_MIN(shift + 7, 63)) {
        uint8_t byte = ff_cursor_byte(cursor);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static inline uint64_t take_fixed(struct ff_cursor *cursor, unsigned size)
{
    return __builtin_bswap64(ff_cursor_big_endian(cursor, size)) >> (64 - 8 * size);
}

static struct move move_over(const struct table *table, uint64_t form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return (struct move){0, FIXED};
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
        return (struct move){1, FIXED};
    case DW_FORM_data2:
    case DW_FORM_ref2:
        return (struct move){2, FIXED};
    case DW_FORM_data4:
    case DW_FORM_ref4:
        return (struct move){4, FIXED};
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
        return (struct move){8, FIXED};
    case DW_FORM_data16:
        return (struct move){16, FIXED};
    case DW_FORM_strx1 ... DW_FORM_strx4:
        return (struct move){(uint32_t)form - DW_FORM_strx1 + 1, FIXED};
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
        return (struct move){(uint32_t)form - DW_FORM_addrx1 + 1, FIXED};
    case DW_FORM_addr:
        return (struct move){table->address_size, FIXED};
    case DW_FORM_ref_addr:
        return (struct move){table->version == 2 ? table->address_size : table->offset_size, FIXED};
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return (struct move){table->offset_size, FIXED};
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
        return (struct move){0, NUMBER};
    case DW_FORM_string:
        return (struct move){0, STRING};
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return (struct move){0, BLOCK};
    case DW_FORM_block1:
        return (struct move){0, BLOCK_1};
    case DW_FORM_block2:
        return (struct move){0, BLOCK_2};
    case DW_FORM_block4:
        return (struct move){0, BLOCK_4};
    default:
        return (struct move){0, UNKNOWN};
    }
}

static bool read_shape(struct table *table, struct ff_cursor *cursor)
{
    uint64_t tag = take_leb128(cursor);
    struct shape shape = {.first_move = (uint32_t)table->moves.count,
                          .has_children = ff_cursor_byte(cursor) == DW_CHILDREN_yes,
                          .is_namespace = tag == DW_TAG_namespace || tag == DW_TAG_module};
    uint32_t bytes = 0;
    for (;;) {
        uint64_t name = take_leb128(cursor), form = take_leb128(cursor);
        if (!name && !form)
            break;
        if (form == DW_FORM_implicit_const)
            take_leb128(cursor);
        shape.is_function |=
            tag == DW_TAG_subprogram && (name == DW_AT_low_pc || name == DW_AT_ranges);
        struct move move = name == DW_AT_sibling && form == DW_FORM_ref4 ? (struct move){0, SIBLING}
                                                                         : move_over(table, form);
        bytes += move.bytes;
        if (move.value == FIXED)
            continue;
        if (move.value == UNKNOWN || !FF_PUSH(table->moves, (struct move){bytes, move.value}))
            return false;
        bytes = 0;
    }
    return FF_PUSH(table->moves, (struct move){bytes, END}) && FF_PUSH(table->shapes, shape);
}

/* Compilers number their abbreviations from 1 on. */
static bool read_table(struct table *table, struct ff_span abbreviations)
{
    struct ff_cursor cursor = ff_cursor_over(abbreviations);
    for (uint64_t code; (code = take_leb128(&cursor));)
        if (code != table->shapes.count + 1 || !read_shape(table, &cursor))
            return false;
    return !cursor.failed;
}

/* Returns the offset of the entry's next sibling, or 0 if it does not say. */
static inline uint64_t step_over(struct ff_cursor *cursor, const struct move *move)
{
    for (uint64_t sibling = 0;; move++) {
        ff_cursor_bytes(cursor, move->bytes);
        if (move->value == END)
            return sibling;
        if (move->value == SIBLING)
            sibling = take_fixed(cursor, 4);
        else if (move->value == NUMBER)
            take_leb128(cursor);
        else if (move->value == STRING)
            ff_cursor_bytes(cursor, strnlen(cursor->at, ff_cursor_left(cursor)) + 1);
        else if (move->value == BLOCK)
            ff_cursor_bytes(cursor, take_leb128(cursor));
        else
            ff_cursor_bytes(cursor, take_fixed(cursor, 1U << (move->value - BLOCK_1)));
    }
}

static bool skim(const struct table *table, struct ff_span unit, Dwarf_Off root,
                 ff_entry_offsets *found)
{
    struct ff_cursor cursor = ff_cursor_over(ff_span_from(unit, root));
    /* The entries that are open: the unit and namespaces, and within those any others. */
    size_t scopes = 0, others = 0;
    do {
        Dwarf_Off offset = (Dwarf_Off)(cursor.at - unit.ptr);
        uint64_t code = take_leb128(&cursor);
        if (code > table->shapes.count || (!code && !scopes))
            return false;
        if (!code) {
            --*(others ? &others : &scopes);
            continue;
        }
        const struct shape *shape = &table->shapes.items[code - 1];
        uint64_t sibling = step_over(&cursor, &table->moves.items[shape->first_move]);
        if (shape->is_function && scopes && !others && !FF_PUSH(*found, offset))
            return false;
        if (!shape->has_children)
            continue;
        if (!scopes || (shape->is_namespace && !others))
            scopes++;
        else if (sibling)
            ff_cursor_bytes(&cursor, sibling - (uint64_t)(cursor.at - unit.ptr));
        else
            others++;
    } while (scopes && !cursor.failed);
    return !cursor.failed;
}

bool ff_skim_functions(Dwarf_Die *root, struct ff_span unit, struct ff_span abbreviations,
                       ff_entry_offsets *found)
{
    struct table table = {0};
    Dwarf_Off start;
    bool ok = dwarf_cu_die(root->cu, &(Dwarf_Die){0}, &table.version, &start, &table.address_size,
                           &table.offset_size, NULL, NULL) &&
              read_table(&table, ff_span_from(abbreviations, start)) &&
              skim(&table, unit, dwarf_dieoffset(root), found);
    free(table.shapes.items);
    free(table.moves.items);
    return ok;
}
