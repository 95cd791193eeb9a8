/* A flame graph SVG, read back into stacks. Ours give each box's depth and exact weight. Those of
 * flamegraph.pl and inferno give a place, and a weight in the hover text. */
#include "filters/read/xml/svg.h"

#include "filters/read/xml/xml.h"
#include "profile/kind.h"

struct parser {
    struct ff_read *read;
    FF_ARRAY(struct ff_svg_box) boxes;
    FF_ARRAY(uint32_t) path; /* ours: the latest box at each depth */
    struct ff_buf label, name, unit, event, view;
    struct ff_svg_box box; /* the one being read */
    uint64_t line, depth;
    bool in_own_box, named, placed, exact, is_diff;
};

static bool number_of(const struct ff_xml_element *element, const char *name, ff_value *number)
{
    struct ff_span text = ff_xml_value(element, name);
    ff_span_eat_end(&text, "%");
    return ff_value_parse(text, number) == FF_VALUE_OK;
}

static void decode_percents(struct ff_buf *name, struct ff_span text)
{
    name->len = 0;
    while (text.len) {
        uint64_t byte;
        bool coded = text.len >= 3 && text.ptr[0] == '%' &&
                     ff_span_hex_to_u64((struct ff_span){text.ptr + 1, 2}, &byte);
        ff_buf_byte(name, (char)(coded ? byte : (uint64_t)text.ptr[0]));
        text = ff_span_from(text, coded ? 3 : 1);
    }
}

static void add_box(struct parser *parser, struct ff_span name)
{
    struct ff_profile *profile = parser->read->profile;
    struct ff_span bare = name;
    parser->box.frame = name.len ? ff_named_frame(profile, name, ff_take_kind_suffix(&bare)) : 0;
    ff_profile_allocated(profile,
                         parser->boxes.count < FF_NONE && FF_PUSH(parser->boxes, parser->box));
}

static void add_own_box(struct parser *parser, struct ff_span title)
{
    struct ff_span name = ff_buf_view(&parser->name);
    if (!parser->named) {
        name = ff_span_split(&title, '\n');
        for (size_t at = name.len; at-- > 1 && !parser->named;) {
            parser->named = name.ptr[at] == '(' && name.ptr[at - 1] == ' ';
            name.len = parser->named ? at - 1 : name.len;
        }
    }
    parser->in_own_box = false;
    if (parser->depth > parser->path.count) {
        ff_skips_add(&parser->read->skips, parser->line, name, "a box that rests on no other");
        return;
    }
    parser->path.count = parser->depth;
    parser->box.parent = parser->depth ? parser->path.items[parser->depth - 1] : FF_NONE;
    if (parser->depth && parser->boxes.items[parser->box.parent].callees <= FF_VALUE_MAX)
        parser->boxes.items[parser->box.parent].callees += parser->box.total;
    uint32_t id = (uint32_t)parser->boxes.count;
    add_box(parser, parser->depth ? name : FF_SPAN(""));
    if (!parser->read->profile->failure)
        ff_profile_allocated(parser->read->profile, FF_PUSH(parser->path, id));
}

/* "NAME (1,234 samples, 12.50%)", and in a differential graph "; +1.00%" before the end. The unit
 * may hold brackets of its own. */
static bool parse_label(struct parser *parser, struct ff_span *label, ff_value *total)
{
    size_t open = label->len, depth = 0;
    if (!ff_span_ends(*label, "%)"))
        return false;
    do {
        open--;
        depth += (size_t)(label->ptr[open] == ')') - (size_t)(label->ptr[open] == '(');
    } while (depth && open);
    struct ff_span facts = ff_span_from(*label, open + 1);
    /* The first differential graphs: "-2 sample weight, 2 samples, 0.65%". */
    if (ff_span_has(facts, " sample weight, "))
        facts = ff_span_from(facts, ff_span_find(facts, ", ") + 2);
    struct ff_span count = ff_span_word(&facts);
    parser->name.len = 0;
    for (size_t i = 0; i < count.len; i++)
        if (count.ptr[i] != ',')
            ff_buf_byte(&parser->name, count.ptr[i]);
    if (depth || ff_value_parse(ff_buf_view(&parser->name), total) != FF_VALUE_OK)
        return false;
    parser->is_diff |= ff_span_has(facts, "%; ");
    ff_xml_keep(&parser->unit, ff_span_trim(ff_span_head(facts, ff_span_last_index(facts, ','))));
    bool is_root = ff_span_ends(facts, " 100%)") &&
                   (ff_span_starts(*label, "all (") || ff_span_starts(*label, "all samples ("));
    label->len = is_root || !open ? 0 : open - 1;
    return true;
}

static void add_placed_box(struct parser *parser)
{
    struct ff_span label = ff_span_trim(ff_buf_view(&parser->label));
    /* A title from --nameattr hides the weight, but the box's callees still rest on it. */
    if (!parse_label(parser, &label, &parser->box.total)) {
        parser->box.total = 0;
        ff_skips_add(&parser->read->skips, parser->line, label,
                     "a box with no weight in its title");
    }
    add_box(parser, label);
    parser->label.len = 0;
    parser->placed = false;
}

/* Before 2013 the hover text was only in a script's argument: s('NAME (1 samples, 0.1%)'). */
static void take_hover_call(struct parser *parser, const struct ff_xml_element *element)
{
    struct ff_span call = ff_xml_value(element, "onmouseover");
    if (ff_span_eat(&call, "s('") && ff_span_eat_end(&call, "')"))
        ff_xml_keep(&parser->label, call);
}

static void start_group(struct parser *parser, const struct ff_xml_element *element)
{
    parser->label.len = 0;
    parser->placed = false;
    parser->line = element->line;
    parser->box = (struct ff_svg_box){0};
    if (!parser->exact) {
        take_hover_call(parser, element);
        return;
    }
    parser->in_own_box = ff_span_to_u64(ff_xml_value(element, "data-d"), &parser->depth) &&
                         number_of(element, "data-w", &parser->box.total);
    decode_percents(&parser->name, ff_xml_value(element, "data-n"));
    parser->named = parser->name.len;
}

static void start_rect(struct parser *parser, const struct ff_xml_element *element)
{
    struct ff_svg_box *box = &parser->box;
    ff_value width = 0;
    /* inferno also gives the place in samples, unrounded. */
    parser->placed =
        ((number_of(element, "fg:x", &box->left) && number_of(element, "fg:w", &width)) ||
         (number_of(element, "x", &box->left) && number_of(element, "width", &width))) &&
        number_of(element, "y", &box->y);
    box->right = box->left + width;
    take_hover_call(parser, element);
    if (parser->placed && parser->label.len && ff_xml_value(element, "onmouseover").len)
        add_placed_box(parser);
}

static void on_start(void *context, const struct ff_xml_element *element)
{
    struct parser *parser = context;
    if (ff_span_is(element->name, "g") || ff_span_is(element->name, "a")) {
        start_group(parser, element);
    } else if (ff_span_is(element->name, "rect") && !parser->exact) {
        start_rect(parser, element);
    } else if (ff_span_is(element->name, "svg") && ff_xml_value(element, "data-flamefold").len) {
        parser->exact = true;
        ff_xml_keep(&parser->view, ff_xml_value(element, "data-flamefold"));
        ff_xml_keep(&parser->unit, ff_xml_value(element, "data-unit"));
        ff_xml_keep(&parser->event, ff_xml_value(element, "data-event"));
    }
}

static void on_end(void *context, struct ff_span name, struct ff_span text)
{
    struct parser *parser = context;
    if (ff_span_is(name, "title") && parser->in_own_box)
        add_own_box(parser, text);
    else if (ff_span_is(name, "title"))
        ff_xml_keep(&parser->label, text);
    else if ((ff_span_is(name, "g") || ff_span_is(name, "a")) && parser->placed &&
             parser->label.len)
        add_placed_box(parser);
}

/* Folded text has no unit, and is drawn as "samples" whatever it counts. */
static const char *unit_of(struct parser *parser)
{
    const char *unit = ff_buf_string(&parser->unit);
    return parser->exact || strcmp(unit, "samples") != 0 ? unit : "";
}

static void add_stacks(struct parser *parser)
{
    struct ff_profile *profile = parser->read->profile;
    ff_column_id column = ff_column(profile, ff_buf_view(&parser->event), unit_of(parser), false);
    for (size_t i = 0; i < parser->boxes.count; i++) {
        struct ff_svg_box *box = &parser->boxes.items[i];
        box->node = box->parent == FF_NONE ? FF_ROOT : parser->boxes.items[box->parent].node;
        if (box->frame || box->parent != FF_NONE)
            box->node = ff_child(profile, box->node, box->frame);
        if (box->total <= box->callees)
            continue;
        /* What the root has beyond its callees has no caller to go to. */
        ff_node_id node = box->node;
        if (node == FF_ROOT)
            node = ff_child(profile, node,
                            ff_named_frame(profile, FF_SPAN("[not drawn]"), FF_KIND_SYNTHETIC));
        ff_add(profile, ff_row(profile, node, 0, column), box->total - box->callees, 0);
    }
}

static bool rebuild(struct parser *parser)
{
    struct ff_read *read = parser->read;
    if (parser->exact && strcmp(ff_buf_string(&parser->view), "flame") != 0)
        return ff_fail(read->err,
                       "this picture is a %.*s, and only plain flame graphs can be read back",
                       FF_SHOW(ff_buf_view(&parser->view))) ||
               ff_way_out(read->err, "use the profile that it was drawn from");
    size_t loose = parser->exact ? 0 : ff_svg_stack_boxes(parser->boxes.items, parser->boxes.count);
    add_stacks(parser);
    if (!read->profile->rows.count)
        return read->options->allow_empty ||
               ff_fail(read->err, "no samples: an SVG picture, but no flame graph with weights");
    if (loose)
        ff_warn(read->diag, "%s: %zu box%s on no other, and became the start of a stack",
                read->source->name, loose, loose == 1 ? " rests" : "es rest");
    /* Rounded labels may add a little. */
    ff_value root = parser->boxes.items[0].total;
    if (!parser->exact && !parser->boxes.items[0].frame &&
        read->profile->columns.items[0].total > root + root / 100)
        ff_warn(read->diag, "%s: the boxes weigh more than the root does; theirs is the total used",
                read->source->name);
    ff_warn(read->diag,
            "%s: frames too narrow to be drawn were pruned from the picture and are gone; their "
            "weight goes to their callers%s",
            read->source->name,
            parser->is_diff ? "; of this differential graph, only the widths are read" : "");
    return true;
}

static bool read_svg(struct ff_read *read)
{
    static const struct ff_xml_handler handler = {on_start, on_end};
    struct parser parser = {.read = read};
    bool ok = ff_read_xml(read, "reading SVG", &handler, &parser) && rebuild(&parser);
    struct ff_buf *texts[] = {&parser.label, &parser.name, &parser.unit, &parser.event,
                              &parser.view};
    for (size_t i = 0; i < FF_COUNT(texts); i++) {
        ff_profile_allocated(read->profile, !texts[i]->failed);
        ff_buf_free(texts[i]);
    }
    free(parser.boxes.items);
    free(parser.path.items);
    return ok;
}

static enum ff_match looks_like_svg(struct ff_span head, bool whole)
{
    (void)whole;
    return ff_xml_root_is(head, "svg") ? FF_MATCH_CERTAIN : FF_MATCH_NO;
}

const struct ff_reader ff_svg_reader = {
    .name = "svg",
    .summary = "flame graphs drawn by flamefold, flamegraph.pl or inferno",
    .probe = looks_like_svg,
    .read = read_svg,
};
