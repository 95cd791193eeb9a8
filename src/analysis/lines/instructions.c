#include "analysis/lines/instructions.h"

#include "base/module.h"
#include "symbols/code.h"
#include "symbols/recorded.h"

enum { MAX_FUNCTION_BYTES = 4 << 20 };

/* Where a frame's cost goes. `code` counts from 1. */
struct spot {
    uint32_t code, instruction;
};

struct builder {
    struct ff_instruction_costs *costs;
    const struct ff_stack_costs *stacks;
    const struct ff_profile *profile;
    const struct ff_disassembler *disassembler;
    struct ff_map code_ids;
    struct spot *spots; /* by frame */
    bool failed;
    /* Of the code that is being decoded. */
    struct ff_binary *binary;
    struct ff_code_range range;
};

const struct ff_disassembler *ff_disassembler_load(struct ff_error *err)
{
    return ff_module_load("disassembler", "--asm", "libcapstone4", err);
}

/* NULL if the code has no instruction that holds `address`. */
static struct ff_instruction *instruction_at(const struct ff_machine_code *code, uint64_t address)
{
    size_t low = 0, high = code->instructions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct ff_instruction *instruction = &code->instructions.items[middle];
        if (address - instruction->address < instruction->size)
            return instruction;
        if (instruction->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool take_instruction(void *context, const struct ff_decoded *decoded)
{
    struct builder *b = context;
    struct ff_arena *arena = &b->costs->arena;
    struct ff_instruction instruction = {
        .address = decoded->address,
        .size = decoded->size,
        .mnemonic = ff_arena_copy(arena, ff_span_of(decoded->mnemonic)),
        .operands = ff_arena_copy(arena, ff_span_of(decoded->operands)),
        .branch = decoded->branch,
        .target = decoded->target,
        .target_name = FF_SPAN(""),
        .file = FF_SPAN(""),
        .inlined = FF_SPAN("")};
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    uint64_t to_place = b->range.place - b->range.address;
    size_t depth = ff_binary_lookup(b->binary, decoded->address + to_place, found);
    if (depth) {
        instruction.file = found[depth - 1].file;
        instruction.line = found[depth - 1].line;
        instruction.inlined = depth > 1 ? found[depth - 1].name : FF_SPAN("");
    }
    bool leaves = decoded->branch == FF_BRANCH_CALL ||
                  (decoded->branch && decoded->target - b->range.address >= b->range.size);
    if (leaves && ff_binary_lookup(b->binary, decoded->target + to_place, found))
        instruction.target_name = found[0].name;
    struct ff_machine_code *code = &b->costs->codes.items[b->costs->codes.count - 1];
    b->failed |=
        !instruction.mnemonic || !instruction.operands || !FF_PUSH(code->instructions, instruction);
    return !b->failed;
}

static const char *decode(struct builder *b, struct ff_machine_code *code)
{
    if (!b->binary)
        return "the profile has no build id for this binary; --symfs DIR says where it is";
    if (ff_binary_state(b->binary) == FF_BINARY_CHANGED)
        return "the binary is not the one that ran; --symfs DIR says where that is";
    if (!ff_binary_machine(b->binary))
        return "binary not found; --symfs DIR says where it is";
    if (!b->range.size || b->range.size > MAX_FUNCTION_BYTES)
        return "the bounds of the function are not known";
    struct ff_span bytes = ff_binary_code(b->binary, b->range.place, b->range.size);
    if (!bytes.len)
        return "only a debug file was found, and it holds no code";
    if (!b->disassembler->decode(ff_binary_machine(b->binary), bytes, b->range.address,
                                 take_instruction, b))
        return "only x86 and AArch64 code can be disassembled";
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct ff_instruction *from = &code->instructions.items[i];
        struct ff_instruction *to =
            from->branch == FF_BRANCH_JUMP ? instruction_at(code, from->target) : NULL;
        if (to)
            to->is_target = true;
    }
    return NULL;
}

/* Sets `range` to the function around `place`, or to nothing, and returns its name. */
static struct ff_span find_function(struct builder *b, uint64_t place)
{
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    struct ff_code_range segment;
    b->range = (struct ff_code_range){0};
    if (!b->binary || !ff_binary_segment(b->binary, place, &segment))
        return FF_SPAN("");
    bool named = ff_binary_lookup(b->binary, place, found);
    if (named && place - found[0].start < found[0].size)
        b->range = (struct ff_code_range){found[0].start, found[0].size,
                                          found[0].start - segment.place + segment.address};
    else if (!ff_binary_function_bounds(b->binary, place, &b->range))
        b->range = (struct ff_code_range){0};
    return named ? found[0].name : FF_SPAN("");
}

static struct spot locate(struct builder *b, const struct ff_frame *frame)
{
    struct ff_location location = ff_location(b->profile, frame->location);
    struct ff_mapping mapping = ff_mapping(b->profile, location.mapping);
    uint64_t place = ff_mapping_place(mapping, location.address);
    b->binary = ff_mapping_binary(b->costs->symbols, b->profile, mapping);
    struct ff_span symbol = find_function(b, place);
    uint64_t owner =
        (uint64_t)frame->name << 32 | (b->binary ? ff_binary_id(b->binary) : ~mapping.file);
    uint32_t id = ff_map_get(&b->code_ids, owner, b->range.place);
    if (id == FF_NONE) {
        id = (uint32_t)b->costs->codes.count;
        struct ff_machine_code added = {.function = frame->name,
                                        .binary = ff_string(b->profile, mapping.file),
                                        .build_id = ff_string(b->profile, mapping.build_id),
                                        .symbol = symbol};
        if (!FF_PUSH(b->costs->codes, added) ||
            !ff_map_put(&b->code_ids, owner, b->range.place, id)) {
            b->failed = true;
            return (struct spot){0};
        }
        b->costs->codes.items[id].trouble = decode(b, &b->costs->codes.items[id]);
    }
    const struct ff_machine_code *code = &b->costs->codes.items[id];
    const struct ff_instruction *instruction =
        instruction_at(code, place - b->range.place + b->range.address);
    return (struct spot){id + 1, instruction ? (uint32_t)(instruction - code->instructions.items)
                                             : FF_NONE};
}

/* A sample in inlined code is at an instruction of each function that the code was inlined into. */
static void add_self(struct builder *b, ff_node_id leaf)
{
    const struct ff_node *nodes = b->profile->nodes.items;
    uint32_t counted[FF_MAX_INLINE_DEPTH];
    ff_node_id node = leaf;
    for (size_t depth = 0; node && depth < FF_MAX_INLINE_DEPTH;
         depth++, node = nodes[node].parent) {
        struct spot spot = b->spots[nodes[node].frame];
        size_t same = 0;
        for (counted[depth] = spot.code; counted[same] != spot.code;)
            same++;
        if (spot.code && same == depth) {
            struct ff_machine_code *code = &b->costs->codes.items[spot.code - 1];
            ff_add_sides(code->cost.self, b->stacks->costs[leaf].self);
            if (spot.instruction != FF_NONE)
                ff_add_sides(code->instructions.items[spot.instruction].cost.self,
                             b->stacks->costs[leaf].self);
        }
        if (b->profile->frames.items[nodes[node].frame].kind != FF_KIND_INLINED)
            break;
    }
}

static void visit(struct builder *b, const bool *chosen, uint32_t position)
{
    ff_node_id node = b->stacks->preorder[position];
    ff_frame_id id = b->profile->nodes.items[node].frame;
    const struct ff_frame *frame = &b->profile->frames.items[id];
    if (!b->spots[id].code && chosen[frame->name] &&
        ff_location(b->profile, frame->location).address)
        b->spots[id] = locate(b, frame);
    if (ff_larger_side(b->stacks->costs[node].self))
        add_self(b, node);
    if (!b->spots[id].code)
        return;
    struct ff_machine_code *code = &b->costs->codes.items[b->spots[id].code - 1];
    ff_add_total_once(&code->cost, &code->counted_until, b->stacks, position);
    if (b->spots[id].instruction == FF_NONE)
        return;
    struct ff_instruction *instruction = &code->instructions.items[b->spots[id].instruction];
    ff_add_total_once(&instruction->cost, &instruction->counted_until, b->stacks, position);
}

static uint64_t start_of(const struct ff_machine_code *code)
{
    return code->instructions.count ? code->instructions.items[0].address : 0;
}

static int compare_codes(const void *a, const void *b, void *context)
{
    (void)context;
    const struct ff_machine_code *x = a, *y = b;
    int order = FF_ORDER(ff_larger_side(y->cost.total), ff_larger_side(x->cost.total));
    order = order ? order : ff_span_compare(x->binary, y->binary);
    order = order ? order : ff_span_compare(x->build_id, y->build_id);
    return order ? order : FF_ORDER(start_of(x), start_of(y));
}

bool ff_instruction_costs_build(struct ff_instruction_costs *costs,
                                const struct ff_stack_costs *stacks, const bool *chosen,
                                const struct ff_symbol_options *options, struct ff_error *err)
{
    *costs = (struct ff_instruction_costs){.options = *options};
    costs->options.lines = true;
    struct builder b = {.costs = costs,
                        .stacks = stacks,
                        .profile = stacks->profile,
                        .disassembler = ff_disassembler_load(err)};
    if (!b.disassembler)
        return false;
    costs->symbols = ff_symbols_new(&costs->options);
    b.spots = ff_zeroed(b.profile->frames.count, sizeof *b.spots);
    b.failed = !costs->symbols || !b.spots;
    for (uint32_t position = 1; !b.failed && position < b.profile->nodes.count; position++)
        if (ff_larger_side(stacks->costs[stacks->preorder[position]].total))
            visit(&b, chosen, position);
    ff_sort(costs->codes.items, costs->codes.count, sizeof *costs->codes.items, compare_codes,
            NULL);
    ff_map_free(&b.code_ids);
    free(b.spots);
    return !b.failed || ff_fail_memory(err);
}

void ff_instruction_costs_free(struct ff_instruction_costs *costs)
{
    for (size_t i = 0; i < costs->codes.count; i++)
        free(costs->codes.items[i].instructions.items);
    free(costs->codes.items);
    if (costs->symbols)
        ff_symbols_free(costs->symbols);
    ff_arena_free(&costs->arena);
    *costs = (struct ff_instruction_costs){0};
}
