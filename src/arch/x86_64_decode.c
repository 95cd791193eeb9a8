/* The length of an x86-64 instruction, and what it does to the stack. Capstone would tell, but it
 * is a module, and unwinding must work without those. */
#include "arch/x86_64_decode.h"

/* What follows each opcode, 32 to a row.
 *   .  nothing        m  a ModRM byte         x  invalid, a trap, or not used by programs
 *   1  one byte       b  ModRM and one byte   z  four bytes, or two after the prefix 66
 *   4  four bytes     Z  ModRM and z          8  an address      v  z, or eight bytes after REX.W
 */
static const char one_byte[] = "mmmm1zxxmmmm1zxxmmmm1zxxmmmm1zxx"
                               "mmmm1zxxmmmm1zxxmmmm1zxxmmmm1zxx"
                               "xxxxxxxxxxxxxxxx................"
                               "xxxmxxxxzZ1b....1111111111111111"
                               "bZxbmmmmmmmmmmmx..........x....."
                               "8888....1z......11111111vvvvvvvv"
                               "bbx.xxbZx.xxx1xxmmmmxxx.mmmmmmmm"
                               "1111xxxx44x1xxxxxxxxx.mm......mm";
static const char after_0f[] = "mmmmx.xxxxxxxmxxmmmmmmmmmmmmmmmm"
                               "xxxxxxxxmmmmmmmmx.x.xxxxxxxxxxxx"
                               "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmmbbbbmmm.xxxxmmmm"
                               "4444444444444444mmmmmmmmmmmmmmmm"
                               "xx.mbmxxxxxmbmmmmmmmmmmmmxbmmmmm"
                               "mmbmbbbm........mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmx";

/* Opcodes from here up are those after 0F; VECTOR stands for all that cannot touch the stack. */
enum { ESCAPED = 0x100, VECTOR = 0x200, LONGEST = 15 };
enum { REX_B = 1, REX_R = 4, REX_W = 8, DIRECT = 3, NUMBER_OF_RSP = 4, NUMBER_OF_RBP = 5 };

static const uint8_t by_number[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                    R8,  R9,  R10, R11, R12, R13, R14, R15};

struct parts {
    struct ff_span rest;
    bool cut, narrow;
    unsigned rex, opcode;
    unsigned mod, reg, rm; /* of ModRM, with REX's bits. After a SIB byte, `rm` is its base. */
    bool has_modrm, indexed;
    int64_t displacement, immediate;
};

static int64_t take(struct parts *parts, size_t size)
{
    uint64_t value = 0;
    parts->cut |= parts->rest.len < size;
    if (parts->cut || !size)
        return 0;
    memcpy(&value, parts->rest.ptr, size);
    parts->rest = ff_span_from(parts->rest, size);
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static unsigned take_byte(struct parts *parts)
{
    return (uint8_t)take(parts, 1);
}

/* Returns the opcode's letter in the tables. */
static char take_opcode(struct parts *parts)
{
    unsigned byte = take_byte(parts), map = 1;
    for (; byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", (char)byte);
         byte = take_byte(parts))
        parts->narrow |= byte == 0x66;
    if ((byte & 0xf0) == 0x40) {
        parts->rex = byte;
        byte = take_byte(parts);
    }
    parts->opcode = byte;
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) { /* VEX and EVEX */
        map = byte == 0xc5 ? 1 : take_byte(parts) & 7;
        take(parts, byte == 0x62 ? 2 : 1);
        byte = take_byte(parts);
        parts->opcode = VECTOR;
        return map == 3 || (map == 1 && after_0f[byte] == 'b') ? 'b'
               : map == 1 && byte == 0x77                      ? '.'
                                                               : 'm';
    }
    if (byte != 0x0f)
        return one_byte[byte];
    byte = take_byte(parts);
    parts->opcode = ESCAPED + byte;
    if (byte != 0x38 && byte != 0x3a)
        return after_0f[byte];
    take_byte(parts);
    return byte == 0x38 ? 'm' : 'b';
}

static void take_modrm(struct parts *parts)
{
    unsigned byte = take_byte(parts), base = byte & 7;
    parts->has_modrm = true;
    parts->mod = byte >> 6;
    parts->reg = (byte >> 3 & 7) | (parts->rex & REX_R ? 8 : 0);
    if (parts->mod != DIRECT && base == NUMBER_OF_RSP) {
        unsigned sib = take_byte(parts);
        parts->indexed = (sib >> 3 & 7) != NUMBER_OF_RSP;
        base = sib & 7;
    }
    parts->rm = base | (parts->rex & REX_B ? 8 : 0);
    bool wide = parts->mod == 2 || (!parts->mod && base == NUMBER_OF_RBP);
    parts->displacement = take(parts, wide ? 4 : parts->mod == 1);
}

static bool split(struct parts *parts)
{
    char form = take_opcode(parts);
    if (form == 'm' || form == 'b' || form == 'Z')
        take_modrm(parts);
    if ((parts->opcode == 0xf6 || parts->opcode == 0xf7) && (parts->reg & 7) < 2) /* test */
        form = parts->opcode == 0xf6 ? 'b' : 'Z';
    bool wide = parts->rex & REX_W;
    size_t size = form == '1' || form == 'b'             ? 1
                  : form == '8' || (form == 'v' && wide) ? 8
                  : form == '4'                          ? 4
                  : strchr("zZv", form)                  ? (parts->narrow && !wide ? 2 : 4)
                                                         : 0;
    parts->immediate = take(parts, size);
    return form != 'x' && !parts->cut;
}

/* One register is set to another plus `found->slot`. */
static void decode_copy(unsigned to, unsigned from, struct ff_instruction *found)
{
    if (to == NUMBER_OF_RSP) {
        found->sp_change = found->slot;
        if (from == NUMBER_OF_RBP) {
            found->flow = FF_FLOW_NEEDS_FP;
        } else if (from != NUMBER_OF_RSP) {
            found->flow = FF_FLOW_NEEDS_KEEPER;
            found->keeper = by_number[from];
        }
    } else if (from == NUMBER_OF_RSP) {
        found->sets_fp = to == NUMBER_OF_RBP;
        found->keeper = found->sets_fp ? 0 : by_number[to];
    }
}

/* Arithmetic and moves that change RSP, copy it, or move a register to or from the stack. */
static void decode_sp_use(const struct parts *parts, struct ff_instruction *found)
{
    enum { ADD = 0, SUB = 5, CMP = 7, LEA = 0x8d };
    unsigned opcode = parts->opcode, operation = parts->reg & 7;
    bool direct = parts->mod == DIRECT, is_move = opcode == 0x89 || opcode == 0x8b;
    if (opcode == 0x81 || opcode == 0x83) {
        if (!direct || parts->rm != NUMBER_OF_RSP || operation == CMP)
            return;
        if (operation == ADD || operation == SUB)
            found->sp_change = operation == ADD ? parts->immediate : -parts->immediate;
        else
            found->flow = FF_FLOW_LOSES_SP;
    } else if (opcode < 0x38 || is_move || opcode == LEA) {
        bool to_reg = opcode & 2 || opcode == LEA;
        unsigned to = to_reg ? parts->reg : parts->rm, from = to_reg ? parts->rm : parts->reg;
        bool copies = opcode == LEA ? !parts->indexed : is_move && direct;
        found->slot = parts->displacement;
        if (copies) {
            decode_copy(to, from, found);
        } else if (to == NUMBER_OF_RSP && (to_reg || direct)) {
            found->flow = FF_FLOW_LOSES_SP;
        } else if (is_move && parts->rm == NUMBER_OF_RSP && !parts->indexed) {
            found->stores = !to_reg;
            found->moved[found->moved_count++] = by_number[parts->reg];
        }
    }
}

static void decode_push_or_pop(const struct parts *parts, struct ff_instruction *found)
{
    found->stores = parts->opcode < 0x58;
    found->sp_change = found->stores ? -FF_ARCH_WORD : FF_ARCH_WORD;
    found->slot = found->stores ? -FF_ARCH_WORD : 0;
    found->moved_count = 1;
    found->moved[0] = by_number[(parts->opcode & 7) | (parts->rex & REX_B ? 8 : 0)];
}

struct ff_instruction ff_x86_64_decode(struct ff_span code)
{
    struct parts parts = {.rest = ff_span_head(code, LONGEST)};
    if (!split(&parts))
        return (struct ff_instruction){.flow = FF_FLOW_STOPS};
    struct ff_instruction found = {.flow = FF_FLOW_NEXT,
                                   .size = (unsigned)(parts.rest.ptr - code.ptr)};
    switch (parts.opcode) {
    case 0x50 ... 0x5f:
        decode_push_or_pop(&parts, &found);
        break;
    case 0x68: /* push of a constant, or of the flags */
    case 0x6a:
    case 0x9c:
        found.sp_change = -FF_ARCH_WORD;
        break;
    case 0x9d:
        found.sp_change = FF_ARCH_WORD;
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case ESCAPED + 0x80 ... ESCAPED + 0x8f:
    case 0xe8:
    case 0xe9:
    case 0xeb:
        found.flow = parts.opcode == 0xe8                           ? FF_FLOW_CALLS
                     : parts.opcode == 0xe9 || parts.opcode == 0xeb ? FF_FLOW_JUMPS
                                                                    : FF_FLOW_BRANCHES;
        found.target = found.size + parts.immediate;
        break;
    case 0xc3:
        found.flow = FF_FLOW_RETURNS;
        break;
    case 0xc9: /* leave */
        found.flow = FF_FLOW_NEEDS_FP;
        found.sp_change = FF_ARCH_WORD;
        found.moved[found.moved_count++] = RBP;
        break;
    case 0xff:
        if ((parts.reg & 7) == 2 || (parts.reg & 7) == 4)
            found.flow = (parts.reg & 7) == 2 ? FF_FLOW_CALLS : FF_FLOW_JUMPS_INDIRECTLY;
        found.sp_change = (parts.reg & 7) == 6 ? -FF_ARCH_WORD : 0;
        break;
    default:
        if (parts.has_modrm && parts.rex & REX_W)
            decode_sp_use(&parts, &found);
    }
    return found;
}
