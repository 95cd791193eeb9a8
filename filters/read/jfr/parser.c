/* JFR chunks: their headers, constant pools and events. */
#include "filters/read/jfr/parser.h"

enum { LOOK_AHEAD = 1024, MAX_WAITING = 1 << 18 };

/* The body of the event at `offset`, after its type id. */
static inline struct ff_cursor event_at(const struct ff_jfr_chunk *jfr_chunk, uint64_t offset,
                                        uint64_t *type_id)
{
    struct ff_span rest = ff_span_from(jfr_chunk->bytes, offset);
    struct ff_cursor cursor = ff_cursor_over(rest);
    uint64_t size = ff_jfr_varint(&cursor);
    *type_id = ff_jfr_varint(&cursor);
    if (offset < FF_JFR_HEADER_SIZE || size > rest.len || size < (size_t)(cursor.at - rest.ptr))
        ff_cursor_fail(&cursor);
    else
        cursor.end = rest.ptr + size;
    return cursor;
}

bool ff_jfr_next_event(struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value *event)
{
    size_t offset = event->type ? (size_t)(event->end - jfr_chunk->bytes.ptr) : FF_JFR_HEADER_SIZE;
    while (offset < jfr_chunk->bytes.len && !jfr_chunk->fault) {
        uint64_t id;
        struct ff_cursor body = event_at(jfr_chunk, offset, &id);
        const struct ff_jfr_type *type =
            event->type && event->type->id == id ? event->type : ff_jfr_type_of(jfr_chunk, id);
        if (body.failed) {
            ff_jfr_fault(jfr_chunk, "an event has an impossible size");
        } else if (id > FF_JFR_CHECKPOINT_EVENT && type) {
            *event = (struct ff_jfr_value){type, body.at, body.end, false};
            return true;
        }
        offset = (size_t)(body.end - jfr_chunk->bytes.ptr);
    }
    return false;
}

size_t ff_jfr_skip_like(const struct ff_jfr_chunk *jfr_chunk, struct ff_jfr_value *event,
                        size_t limit)
{
    struct ff_jfr_value last = *event;
    size_t count = 0;
    for (uint64_t id; count < limit; count++) {
        struct ff_cursor body = event_at(jfr_chunk, (size_t)(last.end - jfr_chunk->bytes.ptr), &id);
        if (body.failed || id != last.type->id)
            break;
        ff_prefetch(body.end + LOOK_AHEAD);
        last.at = body.at;
        last.end = body.end;
    }
    *event = last;
    return count;
}

/* Constants wait in a list, so that their map grows seldom and its cache misses overlap. */
struct constant {
    uint64_t type_id, key;
    uint32_t offset;
};
typedef FF_ARRAY(struct constant) constants;

static void index_constants(struct ff_jfr_chunk *jfr_chunk, constants *waiting)
{
    enum { AHEAD = 16 };
    struct ff_map *map = &jfr_chunk->constants;
    const struct constant *all = waiting->items;
    bool ok = ff_map_reserve(map, map->count + waiting->count);
    for (size_t i = 0; ok && i < waiting->count; i++) {
        if (i + AHEAD < waiting->count)
            ff_map_prefetch(map, all[i + AHEAD].type_id, all[i + AHEAD].key);
        ok = ff_map_put(map, all[i].type_id, all[i].key, all[i].offset);
    }
    if (!ok)
        ff_jfr_fault(jfr_chunk, "out of memory");
    waiting->count = 0;
}

static void read_pool(struct ff_jfr_chunk *jfr_chunk, struct ff_cursor *cursor, constants *waiting)
{
    const struct ff_jfr_type *type = ff_jfr_type_of(jfr_chunk, ff_jfr_varint(cursor));
    if (!type) {
        ff_cursor_fail(cursor);
        return;
    }
    for (uint64_t count = ff_jfr_varint(cursor); count && !cursor->failed && !jfr_chunk->fault;
         count--) {
        uint64_t key = ff_jfr_varint(cursor);
        uint32_t offset = (uint32_t)(cursor->at - jfr_chunk->bytes.ptr);
        if (!FF_PUSH(*waiting, (struct constant){type->id, key, offset}))
            ff_jfr_fault(jfr_chunk, "out of memory");
        if (waiting->count == MAX_WAITING)
            index_constants(jfr_chunk, waiting);
        ff_jfr_skip(type, cursor);
    }
}

/* Each checkpoint gives the distance to the next. They cannot overlap, which bounds a loop. */
static void read_checkpoints(struct ff_jfr_chunk *jfr_chunk, uint64_t offset)
{
    size_t room = jfr_chunk->bytes.len;
    constants waiting = {0};
    for (uint64_t distance = 1; distance && !jfr_chunk->fault; offset += distance) {
        uint64_t id;
        struct ff_cursor cursor = event_at(jfr_chunk, offset, &id);
        if (id != FF_JFR_CHECKPOINT_EVENT || ff_cursor_left(&cursor) > room)
            ff_cursor_fail(&cursor);
        room -= ff_cursor_left(&cursor);
        /* Its time and duration come before the distance, and its purpose after. */
        for (int i = 0; i < 3; i++)
            distance = ff_jfr_varint(&cursor);
        ff_cursor_byte(&cursor);
        for (uint64_t pools = ff_jfr_varint(&cursor); pools && !cursor.failed && !jfr_chunk->fault;
             pools--)
            read_pool(jfr_chunk, &cursor, &waiting);
        if (cursor.failed)
            ff_jfr_fault(jfr_chunk, "its constant pools are malformed");
    }
    index_constants(jfr_chunk, &waiting);
    free(waiting.items);
}

void ff_jfr_read_header(struct ff_jfr_chunk *jfr_chunk, struct ff_span bytes)
{
    struct ff_cursor cursor = ff_cursor_over(bytes);
    if (!ff_span_equal(ff_cursor_bytes(&cursor, 4), FF_SPAN(FF_JFR_MAGIC)))
        ff_jfr_fault(jfr_chunk, "it does not start with \"FLR\"");
    uint64_t major = ff_cursor_big_endian(&cursor, 4) >> 16;
    jfr_chunk->size = ff_cursor_big_endian(&cursor, 8);
    jfr_chunk->last_checkpoint = ff_cursor_big_endian(&cursor, 8);
    jfr_chunk->metadata = ff_cursor_big_endian(&cursor, 8);
    uint64_t start = ff_cursor_big_endian(&cursor, 8), duration = ff_cursor_big_endian(&cursor, 8);
    jfr_chunk->start = (int64_t)start;
    jfr_chunk->end = (int64_t)(start + duration);
    jfr_chunk->start_ticks = ff_cursor_big_endian(&cursor, 8);
    jfr_chunk->ticks_per_second = ff_cursor_big_endian(&cursor, 8);
    jfr_chunk->finished = ff_cursor_big_endian(&cursor, 4) >> 24 == 0;
    if (cursor.failed)
        ff_jfr_fault(jfr_chunk, "it is cut off");
    if (major != 1 && major != 2)
        ff_jfr_fault(jfr_chunk,
                     "only versions 1 and 2 are read, as JDK 9 and later and OpenJDK 8 write");
    if (!jfr_chunk->metadata || !jfr_chunk->last_checkpoint)
        ff_jfr_fault(jfr_chunk, "it was never finished; stop or dump the recording first");
    if (jfr_chunk->size > FF_MAX_WHOLE_INPUT)
        ff_jfr_fault(jfr_chunk, "it is larger than the limit of 1 GiB for a chunk");
    if (jfr_chunk->size < FF_JFR_HEADER_SIZE || !jfr_chunk->ticks_per_second || start > INT64_MAX ||
        duration > INT64_MAX - start)
        ff_jfr_fault(jfr_chunk, "its header is malformed");
}

void ff_jfr_index_chunk(struct ff_jfr_chunk *jfr_chunk)
{
    uint64_t id;
    struct ff_cursor metadata = event_at(jfr_chunk, jfr_chunk->metadata, &id);
    if (metadata.failed || id != FF_JFR_METADATA_EVENT)
        ff_jfr_fault(jfr_chunk, "its metadata is not where its header says");
    else
        ff_jfr_read_metadata(jfr_chunk, &metadata);
    read_checkpoints(jfr_chunk, jfr_chunk->last_checkpoint);
}

void ff_jfr_free_chunk(struct ff_jfr_chunk *jfr_chunk)
{
    free(jfr_chunk->types.items);
    free(jfr_chunk->fields.items);
    ff_buf_free(&jfr_chunk->names);
    ff_map_free(&jfr_chunk->type_places);
    ff_map_free(&jfr_chunk->constants);
}
