#include "render/color/palette_map.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/io/sink.h"
#include "base/io/source.h"

#define PATH "palette.map"

ff_color ff_palette_map_color(struct ff_palette_map *map, struct ff_span name, ff_color fresh)
{
    if (map->failed || ff_span_index(name, '\n') != FF_NOT_FOUND)
        return fresh;
    uint32_t id = ff_strtab_intern(&map->names, name);
    if (id < map->colors.count)
        return map->colors.items[id];
    map->changed = true;
    map->failed = id == FF_NONE || !FF_PUSH(map->colors, fresh);
    return fresh;
}

/* A name may hold "->" too, but a colour does not. */
static bool read_line(struct ff_palette_map *map, struct ff_span line)
{
    size_t arrow = ff_span_last_index(line, '>');
    struct ff_span name = ff_span_head(line, arrow);
    ff_color color;
    if (arrow == FF_NOT_FOUND || !ff_span_eat_end(&name, "-") ||
        !ff_color_parse(ff_span_trim(ff_span_from(line, arrow + 1)), &color))
        return false;
    ff_palette_map_color(map, name, color);
    return true;
}

bool ff_palette_map_read(struct ff_palette_map *map, struct ff_error *err)
{
    struct ff_source source;
    if (access(PATH, F_OK) != 0)
        return true;
    if (!ff_source_open(&source, PATH, NULL, err))
        return false;
    bool ok = true;
    for (struct ff_span line; ok && ff_source_line(&source, &line);)
        if (ff_span_trim(line).len && !read_line(map, line))
            ok = ff_fail(err, PATH ":%" PRIu64 ": expected NAME->rgb(R,G,B)", source.line) ||
                 ff_way_out(err, "mend or delete the line");
    if (source.failed)
        *err = source.error;
    ok &= !source.failed;
    ff_source_close(&source);
    map->changed = false;
    return ok;
}

static int compare_names(const void *a, const void *b, void *context)
{
    const struct ff_span *names = context;
    return ff_span_compare(names[*(const uint32_t *)a], names[*(const uint32_t *)b]);
}

bool ff_palette_map_write(const struct ff_palette_map *map, struct ff_error *err)
{
    if (!map->changed)
        return true;
    size_t count = map->colors.count;
    uint32_t *order = map->failed ? NULL : ff_zeroed(count, sizeof *order);
    if (!order)
        return ff_fail_memory(err);
    for (uint32_t id = 0; id < count; id++)
        order[id] = id;
    ff_sort(order, count, sizeof *order, compare_names, map->names.texts.items);
    struct ff_sink sink;
    bool ok = ff_sink_open(&sink, PATH, FF_COMPRESS_NONE, err);
    for (size_t i = 0; ok && i < count; i++) {
        ff_color color = map->colors.items[order[i]];
        ff_buf_span(&sink.buf, map->names.texts.items[order[i]]);
        ff_buf_printf(&sink.buf, "->rgb(%u,%u,%u)\n", color >> 16, color >> 8 & 0xff, color & 0xff);
    }
    free(order);
    return ok && ff_sink_commit(&sink, err);
}

void ff_palette_map_free(struct ff_palette_map *map)
{
    ff_strtab_free(&map->names);
    free(map->colors.items);
}
