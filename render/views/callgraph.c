/* The weighted call graph, as DOT or drawn by Graphviz. */
#include <math.h>

#include "analysis/call_graph.h"
#include "analysis/names/shorten.h"
#include "analysis/statistics.h"
#include "analysis/wording.h"
#include "base/escape.h"
#include "base/percent.h"
#include "profile/event_unit.h"
#include "profile/kind.h"
#include "profile/writer.h"
#include "render/color/diff_colors.h"
#include "render/views/graphviz.h"
#include "render/views/heading.h"

enum { DEFAULT_NODES = 60, LINE_COLUMNS = 26, OVERHANG = 8, NAME_LINES = 3, MAX_TEXT_BYTES = 1000 };
#define LEAST_SELF_SHARE 0.001
#define LEAST_FONT 11.0
#define MAX_FONT 20.0

struct drawing {
    const struct ff_write *write;
    const struct ff_comparison *comparison; /* or NULL */
    struct ff_call_graph graph;
    struct ff_theme theme;
    const char *unit;
    double whole, heaviest_self;
    struct ff_buf *out;
    struct ff_buf text; /* not yet escaped */
    struct ff_neighbours neighbours;
    struct ff_buf label;
};

static double size_of(const struct ff_change *change)
{
    return fmax(change->before, change->after);
}

/* Moves `text` into the quoted string being written. Graphviz refuses very long strings. */
static void flush(struct drawing *d, const char *then)
{
    ff_escape_dot(d->out, ff_span_head(ff_buf_view(&d->text), MAX_TEXT_BYTES));
    ff_buf_text(d->out, then);
    d->text.len = 0;
}

static void add_color(struct drawing *d, const char *attribute, ff_color color)
{
    ff_buf_printf(d->out, " %s=\"", attribute);
    ff_buf_color(d->out, color);
    ff_buf_byte(d->out, '"');
}

static void add_number(struct drawing *d, const char *attribute, double number)
{
    ff_buf_printf(d->out, " %s=", attribute);
    ff_buf_fixed(d->out, number, 1);
}

static struct ff_span name_of(const struct drawing *d, uint32_t node)
{
    struct ff_span name = ff_frame_name(d->write->profile, d->graph.nodes.items[node].frame);
    ff_take_kind_suffix(&name);
    return name;
}

/* Removes and returns a line's worth of a name, ending after punctuation where there is some. */
static struct ff_span take_line(struct ff_span *name)
{
    struct ff_span rest = *name;
    const char *pause = NULL;
    for (unsigned columns = 0; rest.len && columns < LINE_COLUMNS;) {
        char byte = rest.ptr[0];
        columns += FF_MAX(ff_character_columns(ff_utf8_next(&rest)), 1);
        bool breaks = byte == '_' || (!ff_is_word(byte) && rest.len && ff_is_word(rest.ptr[0]));
        if (breaks && columns > LINE_COLUMNS / 3)
            pause = rest.ptr;
    }
    /* A line may run over a little to finish its word. */
    size_t over = 0;
    while (over < rest.len && over <= OVERHANG && ff_is_word(rest.ptr[over]))
        over++;
    bool finish = over <= OVERHANG && (!pause || over == rest.len);
    const char *end = finish ? rest.ptr + over : pause ? pause : rest.ptr;
    struct ff_span line = ff_span_between(name->ptr, end);
    *name = ff_span_from(*name, line.len);
    return line;
}

static size_t count_lines(struct ff_span text)
{
    size_t lines = 0;
    for (; text.len; lines++)
        take_line(&text);
    return lines;
}

/* Lines end early at punctuation, so the room for a name is found by trying. */
static void add_name(struct drawing *d, struct ff_span name)
{
    size_t room = (size_t)NAME_LINES * LINE_COLUMNS;
    do {
        ff_shorten(&d->neighbours, name, ff_columns(room), &d->label);
        room -= OVERHANG;
    } while (room > LINE_COLUMNS && count_lines(ff_buf_view(&d->label)) > NAME_LINES);
    for (struct ff_span rest = ff_buf_view(&d->label); rest.len;) {
        ff_buf_span(&d->text, take_line(&rest));
        flush(d, "\\n");
    }
}

/* Boxes are small, so abbreviate large numbers and leave out the unit "samples". */
static void word_briefly(struct drawing *d, const struct ff_change *cost)
{
    static const char *const prefixes[] = {"", " k", " M", " G", " T", " P", " E"};
    bool scaled = ff_unit_has_scale(d->unit);
    double amount = cost->after - cost->before;
    size_t prefix = 0;
    while (!scaled && d->whole >= 1e7 && fabs(amount) >= 1000 && prefix + 1 < FF_COUNT(prefixes)) {
        amount /= 1000;
        prefix++;
    }
    (d->comparison ? ff_word_difference : ff_word_amount)(&d->text, scaled ? d->unit : "", amount);
    ff_buf_text(&d->text, prefixes[prefix]);
}

static void word_cost(struct drawing *d, const struct ff_change *cost)
{
    word_briefly(d, cost);
    ff_buf_text(&d->text, " (");
    if (d->comparison)
        ff_word_relative(&d->text, cost);
    else
        ff_buf_percent(&d->text, cost->after, d->whole);
    ff_buf_byte(&d->text, ')');
}

static void word_in_full(struct drawing *d, const char *lead, const struct ff_change *cost)
{
    ff_buf_text(&d->text, lead);
    if (d->comparison)
        ff_word_change(&d->text, d->comparison, cost);
    else
        ff_word_amount(&d->text, d->unit, cost->after);
}

static int step_of(const struct drawing *d, const struct ff_change *cost, double before)
{
    return ff_change_is_shown(d->comparison, cost)
               ? ff_change_step(cost->after - cost->before, before)
               : 0;
}

static ff_color fill_of(const struct drawing *d, const struct ff_call_node *node)
{
    const struct ff_diff_options *options = d->write->options.diff;
    if (d->comparison) {
        const struct ff_change *cost = options->delta == FF_DELTA_SELF ? &node->self : &node->total;
        return ff_change_color(&d->theme, step_of(d, cost, node->total.before), options->negate);
    }
    double heat = sqrt(node->total.after / d->whole);
    return d->theme.dark ? ff_oklch(0.3 + 0.2 * heat, 0.01 + 0.14 * heat, 75 - 40 * heat)
                         : ff_oklch(0.98 - 0.22 * heat, 0.005 + 0.15 * heat, 95 - 55 * heat);
}

static void write_node(struct drawing *d, uint32_t id)
{
    const struct ff_call_node *node = &d->graph.nodes.items[id];
    ff_buf_printf(d->out, "  n%u [label=\"", id + 1);
    add_name(d, name_of(d, id));
    bool leaf = node->self.before == node->total.before && node->self.after == node->total.after;
    if (leaf || node->self.significant || size_of(&node->self) >= d->whole * LEAST_SELF_SHARE) {
        ff_buf_text(&d->text, "self ");
        word_cost(d, &node->self);
        flush(d, leaf ? "" : "\\n");
    }
    if (!leaf) {
        ff_buf_text(&d->text, "total ");
        word_cost(d, &node->total);
    }
    flush(d, "\" tooltip=\"");
    ff_buf_span(&d->text, name_of(d, id));
    flush(d, "\\n");
    word_in_full(d, "Total: ", &node->total);
    flush(d, "\\n");
    word_in_full(d, "Self: ", &node->self);
    flush(d, "\"");
    double share = d->heaviest_self > 0 ? size_of(&node->self) / d->heaviest_self : 0;
    add_number(d, "fontsize", LEAST_FONT + (MAX_FONT - LEAST_FONT) * sqrt(share));
    ff_color fill = fill_of(d, node);
    add_color(d, "fillcolor", fill);
    add_color(d, "color", ff_color_mix(fill, d->theme.text, 0.22));
    add_color(d, "fontcolor", ff_ink_on(fill));
    ff_buf_text(d->out, "];\n");
}

static ff_color stroke_of(const struct drawing *d, const struct ff_change *weight)
{
    ff_color quiet = ff_color_mix(d->theme.muted, d->theme.background, 0.35);
    if (!d->comparison)
        return ff_color_mix(quiet, ff_oklch(d->theme.dark ? 0.7 : 0.58, 0.17, 38),
                            sqrt(weight->after / d->whole));
    /* The palest fill colours are too faint to draw edges in. */
    int step = step_of(d, weight, weight->before), strong = FF_MAX(abs(step), 3);
    return step ? ff_change_color(&d->theme, step > 0 ? strong : -strong,
                                  d->write->options.diff->negate)
                : quiet;
}

static void write_edge(struct drawing *d, const struct ff_call_edge *edge)
{
    const struct ff_change *weight = &edge->weight;
    double share = size_of(weight) / d->whole;
    ff_buf_printf(d->out, "  n%u -> n%u [label=\" ", edge->caller + 1, edge->callee + 1);
    if (!d->comparison || ff_change_is_shown(d->comparison, weight))
        word_briefly(d, weight);
    flush(d, "\" tooltip=\"");
    ff_buf_span(&d->text, name_of(d, edge->caller));
    flush(d, edge->indirect ? " \u2192 \u2026 \u2192 " : " \u2192 ");
    ff_buf_span(&d->text, name_of(d, edge->callee));
    flush(d, "\\n");
    word_in_full(d, "", weight);
    flush(d, "\"");
    add_number(d, "penwidth", 0.8 + 4.5 * pow(share, 0.7));
    ff_buf_printf(d->out, " weight=%d", 1 + (int)(share * 100));
    add_color(d, "color", stroke_of(d, weight));
    ff_buf_text(d->out, edge->indirect ? " style=dashed];\n" : "];\n");
}

/* Moves `text` into the caption, which is one of Graphviz's HTML-like labels. */
static void flush_line(struct drawing *d, const char *then)
{
    struct ff_span rest = ff_span_head(ff_buf_view(&d->text), MAX_TEXT_BYTES);
    /* Graphviz treats a backslash as an escape in HTML-like labels too. */
    for (size_t at; (at = ff_span_index(rest, '\\')) != FF_NOT_FOUND;
         rest = ff_span_from(rest, at + 1)) {
        ff_escape_xml(d->out, ff_span_head(rest, at));
        ff_buf_text(d->out, "\\\\");
    }
    ff_escape_xml(d->out, rest);
    /* These labels have no line spacing, so a space in a larger font separates the lines. */
    ff_buf_printf(d->out, "%s<font point-size=\"17\"> </font><br align=\"left\"/>", then);
    d->text.len = 0;
}

static void describe_input(struct drawing *d)
{
    const struct ff_profile *profile = d->write->profile;
    if (!d->comparison) {
        struct ff_span event = ff_string(profile, profile->columns.items[profile->primary].name);
        ff_buf_span(&d->text, ff_string(profile, profile->source));
        ff_buf_text(&d->text, profile->source ? ": " : "");
        ff_word_amount(&d->text, d->unit, d->whole);
        if (ff_event_adds_to_unit(event, d->unit))
            ff_buf_printf(&d->text, " of %.*s", FF_SHOW(event));
        flush_line(d, "");
        return;
    }
    for (int side = 0; side < 2; side++) {
        ff_buf_text(&d->text, side ? "After: " : "Before: ");
        size_t lead = d->text.len;
        ff_word_side_name(&d->text, d->comparison, side);
        ff_buf_text(&d->text, d->text.len > lead ? ", " : "");
        ff_word_side_total(&d->text, d->comparison, side);
        flush_line(d, "");
    }
    ff_buf_text(&d->text, "Overall: ");
    ff_word_overall(&d->text, d->comparison);
    flush_line(d, ".");
    ff_word_method(&d->text, d->comparison);
    flush_line(d, "");
}

static void explain(struct drawing *d)
{
    bool negate = d->write->options.diff->negate, dashed = false;
    for (size_t i = 0; i < d->graph.edges.count; i++)
        dashed |= d->graph.edges.items[i].indirect;
    ff_buf_printf(&d->text, "Showing %zu of %zu function%s.", d->graph.nodes.count,
                  d->graph.functions, ff_plural(d->graph.functions));
    flush_line(d, dashed ? " Dashed calls pass through the others." : "");
    if (d->comparison)
        ff_buf_printf(&d->text, "Red %s, blue %s, grey %s.", negate ? "shrank" : "grew",
                      negate ? "grew" : "shrank",
                      d->comparison->judged ? "is within noise" : "did not change");
    else
        ff_buf_text(&d->text, "Colour shows total cost.");
    flush_line(d, " Text size shows self cost.");
}

static void write_caption(struct drawing *d)
{
    const struct ff_draw_options *draw = d->write->options.draw;
    ff_buf_text(d->out, "  label=<<font point-size=\"18\"");
    add_color(d, "color", d->theme.text);
    ff_buf_text(d->out, "><b>");
    if (draw->title && *draw->title)
        ff_buf_text(&d->text, draw->title);
    else if (!d->comparison)
        ff_buf_recording_title(&d->text, d->write->profile, NULL);
    if (!d->text.len)
        ff_buf_text(&d->text, d->comparison ? "Differential Call Graph" : "Call Graph");
    flush_line(d, "</b></font>");
    if (draw->subtitle && *draw->subtitle) {
        ff_buf_text(&d->text, draw->subtitle);
        flush_line(d, "");
    }
    describe_input(d);
    explain(d);
    ff_buf_text(d->out, " <br/>>;\n");
}

static void write_graph(struct drawing *d)
{
    const struct ff_draw_options *draw = d->write->options.draw;
    ff_buf_text(d->out, "digraph calls {\n  graph [labelloc=t labeljust=l fontsize=12 pad=0.25 "
                        "nodesep=0.22 ranksep=0.3 tooltip=\" \"");
    add_color(d, "bgcolor", d->theme.background);
    add_color(d, "fontcolor", d->theme.muted);
    if (strcmp(d->write->format, "png") == 0)
        add_number(d, "dpi", 72 * (draw->scale.given ? draw->scale.value : 1));
    ff_buf_text(d->out, "];\n  node [shape=box style=\"filled,rounded\" margin=\"0.14,0.08\"];\n"
                        "  edge [fontsize=10 arrowsize=0.7");
    add_color(d, "fontcolor", d->theme.muted);
    ff_buf_text(d->out, "];\n");
    static const char *const kinds[] = {"graph", "node", "edge"};
    for (size_t i = 0; i < FF_COUNT(kinds); i++) {
        ff_buf_printf(d->out, "  %s [fontname=\"", kinds[i]);
        ff_buf_text(&d->text, draw->fonttype ? draw->fonttype : "sans-serif");
        flush(d, "\"];\n");
    }
    write_caption(d);
    for (uint32_t i = 0; i < d->graph.nodes.count; i++) {
        d->heaviest_self = fmax(d->heaviest_self, size_of(&d->graph.nodes.items[i].self));
        ff_neighbours_add(&d->neighbours, name_of(d, i));
    }
    for (uint32_t i = 0; i < d->graph.nodes.count; i++)
        write_node(d, i);
    for (size_t i = 0; i < d->graph.edges.count; i++)
        write_edge(d, &d->graph.edges.items[i]);
    ff_buf_text(d->out, "}\n");
}

static bool draw_graph(const struct ff_write *write, const struct ff_comparison *comparison)
{
    const struct ff_profile *profile = write->profile;
    struct ff_buf dot = {0};
    struct drawing d = {write, comparison, .out = &dot};
    d.unit = comparison ? comparison->unit : ff_column_unit(profile, profile->primary);
    d.whole = comparison ? fmax(comparison->side[0].total, comparison->side[1].total)
                         : ff_value_to_double(profile->columns.items[profile->primary].total);
    ff_theme_init(&d.theme, write->options.draw);
    long nodes = write->options.diff->nodes;
    if (!ff_call_graph_build(&d.graph, profile, comparison, nodes ? (size_t)nodes : DEFAULT_NODES,
                             write->err))
        return false;
    write_graph(&d);
    bool ok = (!dot.failed && !d.text.failed && !d.label.failed) || ff_fail_memory(write->err);
    if (ok && strcmp(write->format, "dot") == 0)
        ff_sink_write(write->sink, dot.data, dot.len);
    else if (ok)
        ok = ff_run_dot(ff_buf_view(&dot), write->format, &write->sink->buf, write->err);
    ff_call_graph_free(&d.graph);
    ff_neighbours_free(&d.neighbours);
    ff_buf_free(&d.label);
    ff_buf_free(&d.text);
    ff_buf_free(&dot);
    return ok;
}

static bool write_callgraph(const struct ff_write *write)
{
    if (!ff_draw_check(write->options.draw, write->err))
        return false;
    if (!ff_profile_is_diff(write->profile))
        return draw_graph(write, NULL);
    struct ff_comparison comparison;
    bool ok = ff_comparison_init(&comparison, write->profile, write->options.diff, write->err) &&
              draw_graph(write, &comparison);
    ff_comparison_free(&comparison);
    return ok;
}

const struct ff_writer ff_callgraph_writer = {
    .view = FF_VIEW_CALLGRAPH, .by_function = true, .write = write_callgraph};
