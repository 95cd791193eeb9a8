/* Follows the instructions to a return, keeping count of what they take from the stack. */
#include "unwind/lookahead.h"

#include "symbols/code.h"

enum {
    MAX_INSTRUCTIONS = 16 << 10, /* an unrolled matrix product has thousands */
    MAX_TARGETS = 512,
    MAX_PENDING = 48,
    MAX_PROLOGUE = 16, /* instructions */
    LONGEST_FUNCTION = 8 << 10,
    LONGEST_INSTRUCTION = 16,
    NO_SLOT = INT32_MIN,
};

/* One way through the code. Slots and stack pointers count from `base` as it was at the start. */
struct path {
    uint64_t place;
    unsigned base;
    int32_t sp, sp_at_call; /* the latter is the highest at any call, or NO_SLOT */
    bool sp_lost;
    int32_t loaded_from[FF_REG_COUNT], first_stored_at[FF_REG_COUNT];
    int32_t points_at[FF_REG_COUNT]; /* NO_SLOT unless it was set from SP on the way */
};

struct search {
    const struct ff_arch *arch;
    struct ff_binary *binary;
    struct path pending[MAX_PENDING];
    uint64_t targets[MAX_TARGETS]; /* of the jumps that have been followed */
    size_t pending_count, target_count, budget;
};

static struct ff_instruction decode_at(const struct ff_arch *arch, struct ff_binary *binary,
                                       uint64_t place)
{
    return arch->decode(ff_binary_code(binary, place, LONGEST_INSTRUCTION));
}

static struct path start_at(uint64_t place, bool interrupted)
{
    struct path path = {.place = place, .base = FF_REG_SP, .sp_at_call = interrupted ? NO_SLOT : 0};
    for (size_t i = 0; i < FF_REG_COUNT; i++)
        path.loaded_from[i] = path.first_stored_at[i] = path.points_at[i] = NO_SLOT;
    return path;
}

/* False if the frame has outgrown any stack. */
static bool execute(struct path *path, const struct ff_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->moved_count && !path->sp_lost; i++) {
        unsigned which = instruction->moved[i];
        int32_t slot = path->sp + (int32_t)instruction->slot + (int32_t)i * FF_ARCH_WORD;
        /* What was both saved and restored on the way is still in its register. */
        if (!instruction->stores)
            path->loaded_from[which] = slot == path->first_stored_at[which] ? NO_SLOT : slot;
        else if (path->first_stored_at[which] == NO_SLOT)
            path->first_stored_at[which] = slot;
    }
    unsigned copy = instruction->sets_fp                ? FF_REG_FP
                    : instruction->flow == FF_FLOW_NEXT ? instruction->keeper
                                                        : 0;
    if (copy && !path->sp_lost && llabs(instruction->slot) <= UINT16_MAX)
        path->points_at[copy] = path->sp + (int32_t)instruction->slot;
    int64_t sp = path->sp + instruction->sp_change;
    path->sp = (int32_t)sp;
    path->place += instruction->size;
    return (uint64_t)llabs(sp) < FF_LARGEST_STACK;
}

/* Assembly that aligns its stack, such as OpenBLAS's, keeps the old SP in a register that calls
 * preserve. If that was set before the path began, the frame is found from it. */
static void restore_sp(const struct ff_arch *arch, struct path *path, unsigned keeper)
{
    path->sp_lost = !(arch->preserved & FF_REG_BIT(keeper)) || path->loaded_from[keeper] != NO_SLOT;
    if (path->sp_lost)
        return;
    if (path->points_at[keeper] == NO_SLOT) {
        *path = start_at(path->place, true);
        path->base = keeper;
    } else {
        path->sp = path->points_at[keeper];
    }
}

static bool is_new_target(struct search *search, uint64_t place)
{
    for (size_t i = 0; i < search->target_count; i++)
        if (search->targets[i] == place)
            return false;
    if (search->target_count == MAX_TARGETS)
        return false;
    search->targets[search->target_count++] = place;
    return true;
}

/* Returns the flow of the instruction that ends the path. */
static unsigned follow(struct search *search, struct path *path)
{
    for (; search->budget; search->budget--) {
        struct ff_instruction next = decode_at(search->arch, search->binary, path->place);
        uint64_t target = path->place + (uint64_t)next.target;
        if (next.flow == FF_FLOW_NEEDS_FP && path->points_at[FF_REG_FP] == NO_SLOT)
            return next.flow;
        if (next.flow == FF_FLOW_NEEDS_FP) {
            path->sp = path->points_at[FF_REG_FP];
            path->sp_lost = false;
        }
        if (next.flow == FF_FLOW_NEEDS_KEEPER)
            restore_sp(search->arch, path, next.keeper);
        if (!execute(path, &next))
            break;
        switch (next.flow) {
        case FF_FLOW_NEXT:
        case FF_FLOW_NEEDS_KEEPER:
        case FF_FLOW_NEEDS_FP:
            break;
        case FF_FLOW_LOSES_SP:
            path->sp_lost = true;
            break;
        case FF_FLOW_CALLS:
            path->sp_at_call = FF_MAX(path->sp_at_call, path->sp);
            break;
        case FF_FLOW_BRANCHES:
            if (search->pending_count + 1 < MAX_PENDING && is_new_target(search, target)) {
                search->pending[search->pending_count] = *path;
                search->pending[search->pending_count++].place = target;
            }
            break;
        case FF_FLOW_JUMPS:
            if (!is_new_target(search, target))
                return FF_FLOW_STOPS;
            path->place = target;
            break;
        default:
            return path->sp_lost ? FF_FLOW_STOPS : next.flow;
        }
    }
    return FF_FLOW_STOPS;
}

/* `slots` says where each register lies, and `cfa` where the frame ends, both from `base`. */
static bool make_rule(const struct ff_arch *arch, unsigned base, const int32_t *slots, int32_t cfa,
                      struct ff_rule *rule)
{
    if (cfa < 0 || cfa > UINT16_MAX)
        return false;
    memset(rule, 0, sizeof *rule);
    rule->kind = FF_RULE_INFERRED;
    rule->cfa_register = (uint8_t)base;
    rule->cfa_offset = cfa;
    for (unsigned which = 0; which < FF_REG_COUNT; which++) {
        if (slots[which] < 0 || slots[which] > cfa - FF_ARCH_WORD)
            continue;
        if (which == FF_REG_LINK) {
            rule->return_below = (uint16_t)(cfa - slots[which]);
        } else if (arch->preserved & FF_REG_BIT(which) && rule->saved_count < FF_MAX_SAVED) {
            rule->saved[rule->saved_count] = (uint8_t)which;
            rule->saved_below[rule->saved_count++] = (uint16_t)(cfa - slots[which]);
        }
    }
    return true;
}

/* For a function that never returns, where instructions have one size and so can be read backwards:
 * replays the prologue that saved the link register. */
static bool read_prologue(const struct ff_arch *arch, struct ff_binary *binary, uint64_t place,
                          struct ff_rule *rule)
{
    size_t size = arch->longest_call;
    uint64_t start = place;
    for (bool found = false; !found;) {
        if (start < size || place - start > LONGEST_FUNCTION)
            return false;
        struct ff_instruction at = decode_at(arch, binary, start -= size);
        found = at.stores && memchr(at.moved, FF_REG_LINK, at.moved_count);
    }
    for (size_t i = 0;
         i < MAX_PROLOGUE && decode_at(arch, binary, start - size).flow == FF_FLOW_NEXT; i++)
        start -= size;
    struct path path = start_at(start, true);
    while (path.place < place) {
        struct ff_instruction next = decode_at(arch, binary, path.place);
        if (next.flow != FF_FLOW_NEXT || !execute(&path, &next))
            break;
    }
    for (size_t i = 0; i < FF_REG_COUNT; i++)
        if (path.first_stored_at[i] != NO_SLOT)
            path.first_stored_at[i] -= path.sp;
    return make_rule(arch, FF_REG_SP, path.first_stored_at, -path.sp, rule);
}

static bool follows_epilogue(const struct ff_arch *arch, struct ff_binary *binary, uint64_t place)
{
    for (unsigned size = 1; size <= arch->longest_call; size++) {
        struct ff_instruction last = decode_at(arch, binary, place - size);
        if (last.size == size && last.sp_change > 0)
            return true;
    }
    return false;
}

static bool is_within(struct ff_binary *binary, uint64_t place, struct ff_span code)
{
    struct ff_span around = ff_binary_code(binary, place - (code.len - 1), 2 * code.len - 1);
    return around.len && memmem(around.ptr, around.len, code.ptr, code.len);
}

void ff_look_ahead(const struct ff_arch *arch, struct ff_binary *binary, uint64_t place,
                   bool interrupted, struct ff_rule *rule)
{
    bool ends_signal = is_within(binary, place, arch->signal_return);
    if (ends_signal || is_within(binary, place, arch->thread_exit)) {
        rule->kind = ends_signal ? FF_RULE_SIGNAL : FF_RULE_OUTERMOST;
        return;
    }
    struct search search = {.arch = arch, .binary = binary, .budget = MAX_INSTRUCTIONS};
    search.pending[search.pending_count++] = start_at(place, interrupted);
    bool is_leaving = interrupted && follows_epilogue(arch, binary, place);
    while (search.pending_count) {
        struct path path = search.pending[--search.pending_count];
        unsigned end = follow(&search, &path);
        if (end == FF_FLOW_NEEDS_FP) {
            memset(rule, 0, sizeof *rule);
            return;
        }
        /* A jump that has removed nothing may be a switch, whose first case then follows it. That
         * is tried last, since all of the function may lie behind it. */
        if (end == FF_FLOW_JUMPS_INDIRECTLY && path.sp <= 0 && !is_leaving &&
            is_new_target(&search, path.place)) {
            memmove(search.pending + 1, search.pending, search.pending_count++ * sizeof path);
            search.pending[0] = path;
        }
        /* A function that makes a call has a frame to remove. So a path that removes none has run
         * past a call that never returns, into the next function. */
        if (end == FF_FLOW_STOPS || path.sp <= path.sp_at_call)
            continue;
        int32_t cfa = path.sp + (int32_t)arch->call_pushes;
        if (end == FF_FLOW_RETURNS && make_rule(arch, path.base, path.loaded_from, cfa, rule))
            return;
        /* That may be a tail call or a switch. Failing a return, the one that removes most wins. */
        if (end == FF_FLOW_JUMPS_INDIRECTLY && (!rule->kind || cfa > rule->cfa_offset))
            make_rule(arch, path.base, path.loaded_from, cfa, rule);
    }
    if (!rule->kind && (arch->call_pushes || !read_prologue(arch, binary, place, rule)))
        rule->kind = FF_RULE_ENDLESS;
}

uint64_t ff_place_with_same_rule(const struct ff_arch *arch, struct ff_binary *binary,
                                 uint64_t place)
{
    if (is_within(binary, place, arch->signal_return) ||
        is_within(binary, place, arch->thread_exit))
        return place;
    for (uint64_t at = place; at - place < LONGEST_FUNCTION;) {
        struct ff_instruction next = decode_at(arch, binary, at);
        if (next.flow == FF_FLOW_BRANCHES)
            return follows_epilogue(arch, binary, at) == follows_epilogue(arch, binary, place)
                       ? at
                       : place;
        if (next.flow != FF_FLOW_NEXT || next.sp_change || next.moved_count || next.sets_fp ||
            next.keeper)
            break;
        at += next.size;
    }
    return place;
}

bool ff_sets_fp_soon(const struct ff_arch *arch, struct ff_binary *binary, uint64_t place)
{
    for (size_t i = 0; i < MAX_PROLOGUE; i++) {
        struct ff_instruction next = decode_at(arch, binary, place);
        if (next.sets_fp || next.flow != FF_FLOW_NEXT)
            return next.sets_fp;
        place += next.size;
    }
    return false;
}
