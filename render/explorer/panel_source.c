#include "analysis/lines/listing.h"
#include "render/explorer/panels.h"
#include "render/options.h"

/* A page carries the source of at most this many functions for an event. */
enum { MAX_FUNCTIONS = 1000 };

struct lister {
    struct ff_stack_costs stacks;
    ff_line_costs lines;
    struct ff_sources sources;
};

static struct ff_sources sources_for(const struct ff_profile *profile,
                                     const struct ff_write_options *options)
{
    bool dated = profile->timeline.clock == FF_CLOCK_WALL &&
                 profile->timeline.start <= profile->timeline.end;
    return (struct ff_sources){.directories = &options->draw->source_dirs,
                               .recorded = dated ? profile->timeline.end : 0};
}

static void add_row(struct ff_json_writer *json, const struct ff_listing *listing,
                    const struct ff_listing_row *row, const char *unit, struct ff_buf *cell)
{
    ff_json_begin(json, NULL, '[');
    ff_json_put_text(json, NULL, ff_listing_kind_name(row->kind));
    ff_json_put_int(json, NULL, row->depth);
    ff_json_put_text(json, NULL, row->label);
    ff_json_put_text(json, NULL, row->text);
    ff_buf_fixed(ff_json_put(json, NULL), row->heat, 3);
    ff_json_put_string(json, NULL, ff_string(listing->stacks->profile, row->callee));
    for (size_t i = 0; row->cost && i < ff_listing_cell_count(listing); i++) {
        ff_listing_cell(listing, row, i, unit, cell);
        ff_json_put_string(json, NULL, ff_buf_view(cell));
    }
    ff_json_end(json, ']');
}

/* With no function, the listing has no rows. */
static bool add_listing(struct ff_json_writer *json, struct lister *lister, ff_column_id column,
                        const struct ff_code_item *function, struct ff_error *err)
{
    const struct ff_profile *profile = lister->stacks.profile;
    struct ff_listing listing = {.stacks = &lister->stacks,
                                 .lines = &lister->lines,
                                 .sources = &lister->sources,
                                 .context = FF_DEFAULT_CONTEXT};
    struct ff_buf cell = {0};
    bool ok = !function || ff_listing_add(&listing, function);
    ff_json_begin(json, NULL, '{');
    ff_json_put_string(json, "name", ff_string(profile, function ? function->name : 0));
    ff_json_begin(json, "headings", '[');
    for (size_t i = 0; i < ff_listing_cell_count(&listing); i++)
        ff_json_put_text(json, NULL, ff_listing_heading(&listing, i));
    ff_json_end(json, ']');
    ff_json_begin(json, "rows", '[');
    for (size_t i = 0; ok && i < listing.rows.count; i++)
        add_row(json, &listing, &listing.rows.items[i], ff_column_unit(profile, column), &cell);
    ff_json_end(json, ']');
    ff_json_end(json, '}');
    ok = ok && !cell.failed;
    ff_buf_free(&cell);
    ff_listing_free(&listing);
    return ok || ff_fail_memory(err);
}

static void forget_costs(struct lister *lister)
{
    free(lister->lines.items);
    lister->lines = (ff_line_costs){0};
    ff_stack_costs_free(&lister->stacks);
}

bool ff_panel_source(struct ff_json_writer *json, const struct ff_profile *profile,
                     struct ff_span function, const struct ff_write_options *options,
                     struct ff_error *err)
{
    struct lister lister = {.sources = sources_for(profile, options)};
    bool ok = ff_stack_costs_init(&lister.stacks, profile, profile->primary, options->diff, err) &&
              ff_line_costs_of(&lister.lines, &lister.stacks, function, err);
    uint32_t found = ok ? lister.lines.items[0].first_child : 0;
    ok = ok && add_listing(json, &lister, profile->primary,
                           found ? &lister.lines.items[found] : NULL, err);
    forget_costs(&lister);
    ff_sources_free(&lister.sources);
    return ok;
}

bool ff_panel_sources(struct ff_json_writer *json, const struct ff_profile *profile,
                      const struct ff_write_options *options, struct ff_error *err)
{
    struct lister lister = {.sources = sources_for(profile, options)};
    bool ok = true;
    ff_json_begin(json, "listings", '[');
    for (ff_column_id id = 0; ok && id < profile->columns.count; id++) {
        ff_json_begin(json, NULL, '[');
        if (id == profile->primary || !ff_profile_is_diff(profile)) {
            ok = ff_stack_costs_init(&lister.stacks, profile, id, options->diff, err) &&
                 ff_line_costs_build(&lister.lines, &lister.stacks, NULL, true, err);
            uint32_t next = ok ? lister.lines.items[0].first_child : 0;
            for (size_t count = 0; ok && next && count < MAX_FUNCTIONS; count++) {
                ok = add_listing(json, &lister, id, &lister.lines.items[next], err);
                next = lister.lines.items[next].next;
            }
            forget_costs(&lister);
        }
        ff_json_end(json, ']');
    }
    ff_json_end(json, ']');
    ff_sources_free(&lister.sources);
    return ok;
}
