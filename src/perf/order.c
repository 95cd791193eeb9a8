#include "perf/order.h"

bool ff_perf_order_add(struct ff_perf_order *order, const struct ff_perf_session *session,
                       const struct ff_perf_record *record, bool copy)
{
    size_t count = order->queue.count;
    if (!FF_RESERVE(order->queue, count + 1) || !FF_RESERVE(order->spare, count + 1))
        return false;
    const struct perf_event_attr *attr = ff_perf_attr_of(session, record);
    uint64_t time = attr ? ff_perf_record_time(attr, record) : 0;
    if (time == 0 || time == UINT64_MAX)
        time = count ? order->queue.items[count - 1].time : 0;
    if (copy) {
        void *bytes = malloc(record->size);
        if (!bytes)
            return false;
        order->copied += record->size;
        record = memcpy(bytes, record, record->size);
    }
    order->newest = FF_MAX(order->newest, time);
    order->queue.items[order->queue.count++] = (struct ff_perf_queued){time, record, copy};
    return true;
}

static size_t run_end(const struct ff_perf_queued *items, size_t start, size_t count)
{
    size_t end = FF_MIN(start + 1, count);
    while (end < count && items[end - 1].time <= items[end].time)
        end++;
    return end;
}

/* Each buffer's records are in order already, so merging those runs takes few passes. */
static void sort(struct ff_perf_order *order)
{
    size_t count = order->queue.count;
    while (run_end(order->queue.items, 0, count) < count) {
        struct ff_perf_queued *from = order->queue.items, *to = order->spare.items;
        for (size_t at = 0; at < count;) {
            size_t middle = run_end(from, at, count), end = run_end(from, middle, count);
            for (size_t left = at, right = middle; at < end; at++) {
                bool first = right == end || (left < middle && from[left].time <= from[right].time);
                to[at] = from[first ? left++ : right++];
            }
        }
        size_t capacity = order->queue.capacity;
        order->queue.items = to;
        order->queue.capacity = order->spare.capacity;
        order->spare.items = from;
        order->spare.capacity = capacity;
    }
}

static void release(struct ff_perf_order *order, struct ff_perf_queued item)
{
    if (item.owned) {
        order->copied -= item.record->size;
        free((void *)item.record);
    }
}

/* The fields and call chain of a sample, or its registers and the top of its stack. */
static void prefetch(const struct ff_perf_record *record)
{
    enum { LINE = 64, LINES = 8 };
    for (size_t i = 0; i < LINES; i++)
        ff_prefetch((const char *)record + i * LINE);
}

void ff_perf_order_flush(struct ff_perf_order *order, uint64_t time,
                         void (*take)(void *context, const struct ff_perf_record *record),
                         void *context)
{
    sort(order);
    struct ff_perf_queued *items = order->queue.items;
    size_t done = 0;
    for (; done < order->queue.count && items[done].time <= time; done++) {
        if (done + 2 < order->queue.count)
            prefetch(items[done + 2].record);
        take(context, items[done].record);
        release(order, items[done]);
    }
    order->queue.count -= done;
    if (done)
        memmove(items, items + done, order->queue.count * sizeof *items);
}

void ff_perf_order_round(struct ff_perf_order *order,
                         void (*take)(void *context, const struct ff_perf_record *record),
                         void *context)
{
    ff_perf_order_flush(order, order->round_limit, take, context);
    order->round_limit = order->newest;
}

void ff_perf_order_halve(struct ff_perf_order *order,
                         void (*take)(void *context, const struct ff_perf_record *record),
                         void *context)
{
    sort(order);
    if (order->queue.count)
        ff_perf_order_flush(order, order->queue.items[order->queue.count / 2].time, take, context);
}

void ff_perf_order_free(struct ff_perf_order *order)
{
    for (size_t i = 0; i < order->queue.count; i++)
        release(order, order->queue.items[i]);
    free(order->queue.items);
    free(order->spare.items);
    *order = (struct ff_perf_order){0};
}
