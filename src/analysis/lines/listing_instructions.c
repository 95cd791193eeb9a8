/* The rows of a listing that show machine code. */
#include <stdio.h>

#include "analysis/lines/listing.h"

enum { INSTRUCTIONS_PER_LINE = 3, MAX_LOOP_INSTRUCTIONS = 100 };

static void mark(bool *shown, size_t count, size_t at, size_t around)
{
    for (size_t i = at > around ? at - around : 0; i < count && i - FF_MIN(i, at) <= around; i++)
        shown[i] = true;
}

/* Shows each cost, the neighbours of those that matter, and the whole of a short loop round them.
 */
static void choose(const struct ff_listing *listing, const struct ff_machine_code *code,
                   bool *shown)
{
    const struct ff_instruction *all = code->instructions.items;
    size_t count = code->instructions.count, last_hot = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        shown[i] |= listing->full || ff_larger_side(all[i].cost.total);
        if (!listing->full && ff_listing_matters(listing, &all[i].cost)) {
            mark(shown, count, i, (size_t)listing->context * INSTRUCTIONS_PER_LINE);
            last_hot = i;
        }
        if (all[i].branch != FF_BRANCH_JUMP || last_hot == SIZE_MAX)
            continue;
        size_t top = i;
        while (top && i - top < MAX_LOOP_INSTRUCTIONS && all[top].address > all[i].target)
            top--;
        if (all[top].address == all[i].target && top <= last_hot)
            memset(shown + top, true, i - top + 1);
    }
}

static void add_origin(struct ff_listing *listing, const struct ff_instruction *instruction)
{
    ff_buf_span(&listing->text, ff_span_basename(instruction->file));
    ff_buf_printf(&listing->text, ":%u", instruction->line);
    if (instruction->inlined.len) {
        ff_buf_text(&listing->text, " in ");
        ff_listing_callee(listing, instruction->inlined);
    }
    const struct ff_source_file *source = ff_source_at(listing->sources, instruction->file);
    listing->text.failed |= !source;
    if (source && !listing->without_text && ff_text_of_line(source, instruction->line).len) {
        ff_buf_text(&listing->text, "  ");
        ff_listing_source_text(listing, ff_span_trim(ff_text_of_line(source, instruction->line)));
    }
    ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_ORIGIN});
}

static void add_instruction(struct ff_listing *listing, const struct ff_instruction *instruction)
{
    char label[24];
    snprintf(label, sizeof label, "%jx", (uintmax_t)instruction->address);
    ff_buf_text(&listing->text, instruction->is_target ? "\u25b8 " : "  ");
    if (*instruction->operands)
        ff_buf_printf(&listing->text, "%-7s %s", instruction->mnemonic, instruction->operands);
    else
        ff_buf_text(&listing->text, instruction->mnemonic);
    if (instruction->target_name.len) {
        ff_buf_text(&listing->text, " <");
        ff_listing_callee(listing, instruction->target_name);
        ff_buf_byte(&listing->text, '>');
    } else if (instruction->branch == FF_BRANCH_JUMP) {
        ff_buf_text(&listing->text,
                    instruction->target > instruction->address ? " \u2193" : " \u2191");
    }
    ff_listing_end_row(
        listing, (struct ff_listing_row){
                     .kind = FF_LISTING_INSTRUCTION,
                     .label = label,
                     .cost = ff_larger_side(instruction->cost.total) ? &instruction->cost : NULL});
}

static void add_code(struct ff_listing *listing, const struct ff_machine_code *code)
{
    ff_buf_text(&listing->text, code->symbol.len ? "instructions of " : "instructions");
    ff_listing_callee(listing, code->symbol);
    ff_buf_printf(&listing->text, " in %s", code->binary.ptr);
    ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_PLACE});
    if (code->trouble) {
        ff_buf_text(&listing->text, code->trouble);
        ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_DOUBT});
    }
    bool *shown = ff_zeroed(code->instructions.count, sizeof *shown);
    if (!shown) {
        listing->text.failed = true;
        return;
    }
    choose(listing, code, shown);
    const struct ff_instruction *previous = NULL;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const struct ff_instruction *instruction = &code->instructions.items[i];
        if (!shown[i] && (!i || shown[i - 1]))
            ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_GAP});
        if (!shown[i])
            continue;
        if (instruction->line && (!previous || previous->line != instruction->line ||
                                  !ff_span_equal(previous->file, instruction->file)))
            add_origin(listing, instruction);
        add_instruction(listing, instruction);
        previous = instruction;
    }
    free(shown);
}

void ff_listing_add_instructions(struct ff_listing *listing, const struct ff_code_item *function)
{
    size_t found = 0, small = 0;
    for (size_t i = 0; i < listing->instructions->codes.count; i++) {
        const struct ff_machine_code *code = &listing->instructions->codes.items[i];
        if (code->function != function->name)
            continue;
        if (!found++ || ff_listing_matters(listing, &code->cost))
            add_code(listing, code);
        else
            small++;
    }
    if (!found)
        ff_buf_text(&listing->text,
                    "no instructions: the profile has no addresses in a binary for this function");
    else if (small)
        ff_buf_printf(&listing->text, "%zu more cop%s under 1%%; --full shows all", small,
                      small == 1 ? "y" : "ies");
    if (listing->text.len)
        ff_listing_end_row(listing, (struct ff_listing_row){.kind = FF_LISTING_DOUBT});
}
