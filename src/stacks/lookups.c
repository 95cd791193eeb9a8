#include "stacks/lookups.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "stacks/batch.h"
#include "symbols/ranges.h"

size_t ff_stacks_look_up(const struct ff_stacks_site *site, struct ff_symbol *found)
{
    struct ff_binary *binary = site->module->binary;
    if (site->module->type == FF_MODULE_KSYMBOL) {
        found[0] = (struct ff_symbol){
            .name = site->module->path, .file = FF_SPAN(""), .module = FF_SPAN("[bpf]")};
        return 1;
    }
    size_t count = binary ? ff_binary_lookup(binary, site->place - site->returns, found) : 0;
    /* Signal handlers and coroutines "return" to the first byte of a function. */
    return binary && !count && site->returns ? ff_binary_lookup(binary, site->place, found) : count;
}

struct work {
    const struct ff_stacks_site *sites;
    ff_stacks_lookups *lookups;
    atomic_size_t next;
};

static int largest_first(const void *left, const void *right, void *context)
{
    const struct ff_stacks_lookup *a = left, *b = right;
    (void)context;
    return FF_ORDER(b->sites.count, a->sites.count);
}

/* Tables mostly lie in the order of the code, and are cheapest to read in that order. */
static void sort_by_place(struct ff_stacks_lookup *lookup, const struct ff_stacks_site *sites)
{
    struct ff_ranges places = {0};
    uint32_t *ids = lookup->sites.items;
    for (size_t i = 0; i < lookup->sites.count && sites[ids[i]].module->type == FF_MODULE_FILE; i++)
        ff_ranges_add(&places, sites[ids[i]].place, 0, ids[i]);
    if (places.count == lookup->sites.count && ff_ranges_sort(&places))
        for (size_t i = 0; i < places.count; i++)
            ids[i] = places.items[i].id;
    ff_ranges_free(&places);
}

static void look_up_modules(void *context, unsigned index)
{
    struct work *work = context;
    (void)index;
    for (size_t next; (next = atomic_fetch_add(&work->next, 1)) < work->lookups->count;) {
        struct ff_stacks_lookup own = work->lookups->items[next];
        sort_by_place(&own, work->sites);
        while (own.counts.count < own.sites.count && FF_RESERVE(own.counts, own.sites.count) &&
               FF_RESERVE(own.symbols, own.symbols.count + FF_MAX_INLINE_DEPTH)) {
            size_t count = ff_stacks_look_up(&work->sites[own.sites.items[own.counts.count]],
                                             own.symbols.items + own.symbols.count);
            own.counts.items[own.counts.count++] = (uint8_t)count;
            own.symbols.count += count;
        }
        work->lookups->items[next] = own;
    }
}

void ff_stacks_look_up_all(ff_stacks_lookups *lookups, const struct ff_stacks_site *sites,
                           size_t count, long threads)
{
    struct ff_map by_module = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t module = sites[i].module->id, at = ff_map_get(&by_module, module, 0);
        if (at == FF_NONE) {
            at = (uint32_t)lookups->count;
            if (!FF_PUSH(*lookups, (struct ff_stacks_lookup){0}) ||
                !ff_map_put(&by_module, module, 0, at))
                break;
        }
        if (at >= lookups->count || !FF_PUSH(lookups->items[at].sites, (uint32_t)i))
            break;
    }
    ff_map_free(&by_module);
    ff_sort(lookups->items, lookups->count, sizeof *lookups->items, largest_first, NULL);
    ff_parallel((unsigned)FF_MIN(ff_thread_count(threads), lookups->count), look_up_modules,
                &(struct work){.sites = sites, .lookups = lookups});
}

void ff_stacks_lookups_free(ff_stacks_lookups *lookups)
{
    for (size_t i = 0; i < lookups->count; i++) {
        free(lookups->items[i].sites.items);
        free(lookups->items[i].counts.items);
        free(lookups->items[i].symbols.items);
    }
    free(lookups->items);
    *lookups = (ff_stacks_lookups){0};
}
