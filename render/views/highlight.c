#include "render/views/highlight.h"

#include "base/percent.h"
#include "base/regex.h"
#include "render/scene/backend.h"

/* How far the fill of other boxes moves toward the page's. */
#define FADE 0.62

struct search {
    struct ff_regex *regex;
    struct ff_map verdicts; /* by the address and length of a name, which are its identity here */
};

static bool matches(struct search *search, struct ff_span name)
{
    uint32_t verdict = ff_map_get(&search->verdicts, (uintptr_t)name.ptr, name.len);
    if (verdict == FF_NONE) {
        verdict = ff_regex_matches(search->regex, name);
        ff_map_put(&search->verdicts, (uintptr_t)name.ptr, name.len, verdict);
    }
    return verdict;
}

struct share {
    ff_value matched, total;
};

/* Nested matches count once. Sums by side; a plain profile has only FF_SIDE_NONE. */
static bool measure(struct search *search, const struct ff_profile *profile, struct share *shares)
{
    bool *under = ff_zeroed(profile->nodes.count, sizeof *under);
    for (size_t id = 1; under && id < profile->nodes.count; id++) {
        const struct ff_node *node = &profile->nodes.items[id];
        under[id] = under[node->parent] || matches(search, ff_frame_name(profile, node->frame));
    }
    for (size_t i = 0; under && i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        enum ff_side side = profile->columns.items[row->column].side;
        if (!side && row->column != profile->primary)
            continue;
        shares[side].total += row->weight;
        shares[side].matched += under[row->node] ? row->weight : 0;
    }
    bool ok = under != NULL;
    free(under);
    return ok;
}

static void add_share(struct ff_buf *text, struct share share, const char *after)
{
    ff_buf_percent(text, (double)share.matched, (double)share.total);
    ff_buf_text(text, after);
}

static void state_share(struct ff_scene *scene, const struct ff_profile *profile,
                        const struct share *shares)
{
    struct ff_buf text = {0};
    ff_buf_printf(&text, "Matching \u201c%s\u201d: ", scene->options->highlight);
    if (ff_profile_is_diff(profile)) {
        add_share(&text, shares[FF_SIDE_BEFORE], " before, ");
        add_share(&text, shares[FF_SIDE_AFTER], " after");
    } else {
        add_share(&text, shares[FF_SIDE_NONE], ", ");
        ff_scene_quantity(scene, &text, shares[FF_SIDE_NONE].matched,
                          scene->unit ? scene->unit : "");
    }
    scene->highlight = ff_scene_keep(scene, ff_buf_view(&text));
    scene->failed |= text.failed;
    ff_buf_free(&text);
}

/* A match that is not drawn shows in the band, the mark or the box that stands for it. */
static void find_matches(struct search *search, const struct ff_scene *scene,
                         struct ff_panel *panel)
{
    struct ff_box *stand_in = NULL;
    for (size_t i = 0; i < panel->boxes.count; i++) {
        struct ff_box *box = &panel->boxes.items[i];
        stand_in = box->state == FF_BOX_HIDDEN && stand_in ? stand_in : box;
        if ((!box->depth && !scene->timed) || !matches(search, box->name))
            continue;
        box->style |= FF_MATCHED;
        stand_in->style |= FF_MATCHED;
        if (box->band && box->band <= panel->bands.count)
            panel->bands.items[box->band - 1].style |= FF_MATCHED;
    }
}

/* The fills of a diff have a meaning, so there a match keeps its own and gets an outline. */
static void recolor(const struct ff_scene *scene, struct ff_box *boxes, size_t count, bool is_diff)
{
    for (struct ff_box *box = boxes; box < boxes + count; box++) {
        if (!(box->style & FF_MATCHED))
            box->fill = ff_color_mix(box->fill, scene->theme.background, FADE);
        else if (is_diff)
            box->style |= FF_OUTLINED;
        else if (box->style & FF_BAND)
            box->fill = ff_color_mix(FF_MATCH_COLOR, scene->theme.background, 0.4);
        else
            box->fill = FF_MATCH_COLOR;
    }
}

/* The legend must show the colours as they are drawn. */
static void fade_legend(struct ff_scene *scene)
{
    for (size_t i = 0; i < scene->legend.count; i++) {
        ff_color *color = (ff_color *)scene->legend.items[i].colors;
        if (color)
            *color = ff_color_mix(*color, scene->theme.background, FADE);
    }
}

bool ff_highlight(struct ff_scene *scene, const struct ff_write *write)
{
    const char *pattern = scene->options->highlight;
    if (!pattern)
        return true;
    struct search search = {
        .regex = ff_regex_new(ff_span_of(pattern), write->options.fixed_strings, write->err)};
    struct share shares[FF_SIDE_AFTER + 1] = {0};
    bool is_diff = ff_profile_is_diff(write->profile);
    bool ok =
        search.regex && (measure(&search, write->profile, shares) || ff_fail_memory(write->err));
    bool found = shares[FF_SIDE_NONE].matched || shares[FF_SIDE_BEFORE].matched ||
                 shares[FF_SIDE_AFTER].matched;
    for (struct ff_panel *panel = scene->panels; ok && found && panel; panel = panel->next) {
        find_matches(&search, scene, panel);
        recolor(scene, panel->boxes.items, panel->boxes.count, is_diff);
        recolor(scene, panel->bands.items, panel->bands.count, is_diff);
    }
    ok = ok && ff_regex_ok(search.regex, write->err);
    if (ok)
        state_share(scene, write->profile, shares);
    if (ok && found && !is_diff)
        fade_legend(scene);
    if (ok && !found)
        ff_warn(write->diag, "--highlight '%s' matches no frame", pattern);
    ff_regex_free(search.regex);
    ff_map_free(&search.verdicts);
    return ok;
}
