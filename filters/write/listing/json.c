/* Every line and instruction that has a cost. docs/annotate.md describes the fields. */
#include "codec/json_writer.h"
#include "filters/write/listing/listing.h"

struct writer {
    struct ff_json_writer json;
    const struct ff_listing *listing;
    const struct ff_profile *profile;
    struct ff_buf text;
};

static void put_cost(struct writer *w, const struct ff_code_cost *cost)
{
    ff_json_put_value(&w->json, "self", cost->self[FF_AFTER]);
    ff_json_put_value(&w->json, "total", cost->total[FF_AFTER]);
    if (!w->listing->stacks->is_diff)
        return;
    ff_json_put_value(&w->json, "self_before", cost->self[FF_BEFORE]);
    ff_json_put_value(&w->json, "total_before", cost->total[FF_BEFORE]);
}

static void put_address(struct writer *w, const char *key, uint64_t address)
{
    ff_buf_printf(ff_json_put(&w->json, key), "\"0x%jx\"", (uintmax_t)address);
}

static void put_files(struct writer *w, const struct ff_code_item *code);

static void put_line(struct writer *w, const struct ff_code_item *line,
                     const struct ff_source_file *source)
{
    struct ff_json_writer *json = &w->json;
    ff_json_break(json, "\n      ");
    ff_json_begin(json, NULL, '{');
    ff_json_put_int(json, "line", line->line);
    put_cost(w, &line->cost);
    if (!w->listing->without_text && line->line && line->line <= source->lines.count)
        ff_json_put_string(json, "text", ff_span_head(ff_text_of_line(source, line->line), 4096));
    ff_json_begin(json, "calls", '[');
    FF_EACH_CODE_ITEM (call, w->listing->lines, line) {
        ff_json_begin(json, NULL, '{');
        ff_json_put_string(json, "name", ff_string(w->profile, call->name));
        ff_json_put_bool(json, "inlined", call->kind == FF_CODE_INLINED);
        put_cost(w, &call->cost);
        if (call->kind == FF_CODE_INLINED)
            put_files(w, call);
        ff_json_end(json, '}');
    }
    ff_json_end(json, ']');
    ff_json_end(json, '}');
}

static void put_files(struct writer *w, const struct ff_code_item *code)
{
    struct ff_json_writer *json = &w->json;
    const ff_line_costs *lines = w->listing->lines;
    ff_json_begin(json, "files", '[');
    FF_EACH_CODE_ITEM (file, lines, code) {
        const struct ff_source_file *source =
            ff_source_of(w->listing->sources, w->profile, file->frame);
        if (!source) {
            w->text.failed = true;
            break;
        }
        ff_json_begin(json, NULL, '{');
        ff_json_put_string(json, "file", ff_string(w->profile, file->name));
        if (source->state == FF_SOURCE_FOUND)
            ff_json_put_text(json, "found_at", source->path);
        w->text.len = 0;
        ff_word_source_doubt(&w->text, w->listing->sources, w->profile, file->frame, source,
                             ff_last_line(lines, file));
        if (w->text.len)
            ff_json_put_string(json, "warning", ff_buf_view(&w->text));
        ff_json_begin(json, "lines", '[');
        FF_EACH_CODE_ITEM (line, lines, file)
            put_line(w, line, source);
        ff_json_end(json, ']');
        ff_json_end(json, '}');
    }
    ff_json_end(json, ']');
}

static void put_instruction(struct writer *w, const struct ff_instruction *instruction)
{
    struct ff_json_writer *json = &w->json;
    ff_json_break(json, "\n      ");
    ff_json_begin(json, NULL, '{');
    put_address(w, "address", instruction->address);
    ff_json_put_text(json, "mnemonic", instruction->mnemonic);
    ff_json_put_text(json, "operands", instruction->operands);
    put_cost(w, &instruction->cost);
    if (instruction->branch)
        put_address(w, "target", instruction->target);
    if (instruction->target_name.len)
        ff_json_put_string(json, "target_name", instruction->target_name);
    if (instruction->line) {
        ff_json_put_string(json, "file", instruction->file);
        ff_json_put_int(json, "line", instruction->line);
    }
    ff_json_end(json, '}');
}

static void put_code(struct writer *w, ff_str function)
{
    struct ff_json_writer *json = &w->json;
    ff_json_begin(json, "code", '[');
    for (size_t i = 0; i < w->listing->instructions->codes.count; i++) {
        const struct ff_machine_code *code = &w->listing->instructions->codes.items[i];
        if (code->function != function)
            continue;
        ff_json_begin(json, NULL, '{');
        ff_json_put_string(json, "binary", code->binary);
        ff_json_put_string(json, "build_id", code->build_id);
        ff_json_put_string(json, "symbol", code->symbol);
        put_cost(w, &code->cost);
        if (code->trouble)
            ff_json_put_text(json, "warning", code->trouble);
        ff_json_begin(json, "instructions", '[');
        for (size_t at = 0; at < code->instructions.count; at++)
            put_instruction(w, &code->instructions.items[at]);
        ff_json_end(json, ']');
        ff_json_end(json, '}');
    }
    ff_json_end(json, ']');
}

void ff_write_listing_json(const struct ff_listing_output *output)
{
    const struct ff_listing *listing = output->listing;
    struct writer w = {.json = {.out = output->out, .spaced = true},
                       .listing = listing,
                       .profile = listing->stacks->profile};
    struct ff_json_writer *json = &w.json;
    const struct ff_code_item *root = listing->lines->items;
    ff_json_begin(json, NULL, '{');
    ff_json_break(json, "\n  ");
    ff_json_put_string(json, "event",
                       ff_string(w.profile, w.profile->columns.items[w.profile->primary].name));
    ff_json_put_text(json, "unit", ff_listing_unit(listing));
    ff_json_put_value(json, "total", root->cost.total[FF_AFTER]);
    if (listing->stacks->is_diff)
        ff_json_put_value(json, "total_before", root->cost.total[FF_BEFORE]);
    ff_json_break(json, "\n  ");
    ff_json_begin(json, "functions", '[');
    size_t left = output->shown;
    FF_EACH_CODE_ITEM (function, listing->lines, root) {
        if (!left--)
            break;
        ff_json_break(json, "\n    ");
        ff_json_begin(json, NULL, '{');
        ff_json_put_string(json, "name", ff_string(w.profile, function->name));
        put_cost(&w, &function->cost);
        put_files(&w, function);
        if (listing->instructions)
            put_code(&w, function->name);
        ff_json_end(json, '}');
    }
    ff_json_break(json, "\n  ");
    ff_json_end(json, ']');
    ff_json_break(json, "\n");
    ff_json_end(json, '}');
    ff_buf_byte(output->out, '\n');
    output->out->failed |= w.text.failed;
    ff_buf_free(&w.text);
}
