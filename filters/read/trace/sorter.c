#include "filters/read/trace/sorter.h"

#include "base/clock.h"
#include "codec/protobuf.h"

enum { MAX_UNPACKED = 1 << 16 };

struct ff_packed_batch {
    uint32_t size;
    uint32_t unit; /* of times and lengths: most traces have whole microseconds */
    char bytes[];
};

/* A batch that is being read back. Its place in the list stands in `event.arrival`. */
struct head {
    struct ff_timed event;
    struct ff_cursor rest;
    uint32_t unit;
};

static inline bool precedes(const struct ff_timed *x, const struct ff_timed *y)
{
    return x->time != y->time       ? x->time < y->time
           : x->length != y->length ? x->length > y->length
                                    : x->arrival < y->arrival;
}

static int compare_events(const void *a, const void *b, void *context)
{
    (void)context;
    return precedes(a, b) ? -1 : 1;
}

/* Most events are a few places from where they belong, which suits an insertion sort. */
static void sort_batch(struct ff_timed *events, size_t count)
{
    size_t moves = 0, max_moves = 32 * count;
    for (size_t i = 1; i < count && moves < max_moves; i++) {
        struct ff_timed event = events[i];
        size_t at = i;
        for (; at && precedes(&event, &events[at - 1]); at--)
            events[at] = events[at - 1];
        events[at] = event;
        moves += i - at;
    }
    if (moves >= max_moves)
        ff_sort(events, count, sizeof *events, compare_events, NULL);
}

static void pack(struct ff_sorter *sorter, struct ff_timed_list *list)
{
    struct ff_timed *events = list->batch.items;
    size_t count = list->batch.count;
    if (!count)
        return;
    sort_batch(events, count);
    bool whole = true;
    for (size_t i = 0; whole && i < count; i++)
        whole = events[i].time % FF_MICROSECOND == 0 && events[i].length % FF_MICROSECOND == 0;
    struct ff_buf *bytes = &sorter->scratch;
    bytes->len = 0;
    uint64_t before = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t time = (uint64_t)(whole ? events[i].time / FF_MICROSECOND : events[i].time);
        ff_pb_put_varint(bytes, time - before);
        ff_pb_put_varint(bytes,
                         (uint64_t)(whole ? events[i].length / FF_MICROSECOND : events[i].length));
        ff_pb_put_varint(bytes, events[i].tag);
        before = time;
    }
    free(events);
    memset(&list->batch, 0, sizeof list->batch);
    struct ff_packed_batch *packed = bytes->failed ? NULL : malloc(sizeof *packed + bytes->len);
    if (!packed || !FF_PUSH(list->packed, packed)) {
        free(packed);
        sorter->failed = true;
        return;
    }
    packed->size = (uint32_t)bytes->len;
    packed->unit = whole ? FF_MICROSECOND : 1;
    memcpy(packed->bytes, bytes->data, bytes->len);
}

void ff_sorter_add(struct ff_sorter *sorter, struct ff_timed_list *list, struct ff_timed event)
{
    event.arrival = (uint32_t)list->batch.count;
    sorter->failed |=
        !(list->batch.count || FF_PUSH(sorter->unpacked, list)) || !FF_PUSH(list->batch, event);
    list->count++;
    if (++sorter->count < MAX_UNPACKED)
        return;
    while (sorter->unpacked.count)
        pack(sorter, sorter->unpacked.items[--sorter->unpacked.count]);
    sorter->count = 0;
}

static bool advance(struct head *head)
{
    if (!ff_cursor_left(&head->rest))
        return false;
    head->event.time =
        (int64_t)((uint64_t)head->event.time + ff_pb_varint(&head->rest) * head->unit);
    head->event.length = (int64_t)(ff_pb_varint(&head->rest) * head->unit);
    head->event.tag = (uint32_t)ff_pb_varint(&head->rest);
    return true;
}

static void sift_down(struct head *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(&heap[child + 1].event, &heap[child].event);
        if (precedes(&heap[at].event, &heap[child].event))
            return;
        struct head lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

void ff_sorter_drain(struct ff_sorter *sorter, struct ff_timed_list *list,
                     void (*visit)(void *context, struct ff_timed event), void *context)
{
    pack(sorter, list);
    struct head *heap = ff_zeroed(list->packed.count, sizeof *heap);
    sorter->failed |= !heap;
    size_t count = heap ? list->packed.count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct ff_packed_batch *packed = list->packed.items[i];
        heap[i] = (struct head){{.arrival = (uint32_t)i},
                                ff_cursor_over((struct ff_span){packed->bytes, packed->size}),
                                packed->unit};
        advance(&heap[i]);
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);
    while (count) {
        visit(context, heap[0].event);
        if (!advance(&heap[0])) {
            free(list->packed.items[heap[0].event.arrival]);
            list->packed.items[heap[0].event.arrival] = NULL;
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    free(heap);
    ff_timed_list_free(list);
}

void ff_timed_list_free(struct ff_timed_list *list)
{
    for (size_t i = 0; i < list->packed.count; i++)
        free(list->packed.items[i]);
    free(list->packed.items);
    free(list->batch.items);
    *list = (struct ff_timed_list){0};
}

void ff_sorter_free(struct ff_sorter *sorter)
{
    free(sorter->unpacked.items);
    ff_buf_free(&sorter->scratch);
}
