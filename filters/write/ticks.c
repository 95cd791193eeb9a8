#include "filters/write/ticks.h"

#include "base/clock.h"
#include "base/gcd.h"

/* The maximum number of events made from summed samples. Weights that are not sample counts get
 * only enough events to show their proportions. */
enum { MAX_EVENTS = 2000000, FEWEST_EVENTS = 1000, EVENTS_A_ROW = 10 };
/* Over all columns, events may outnumber MAX_EVENTS and the samples at hand by this factor. */
enum { MAX_GROWTH = 8 };
#define BILLIONTH (FF_VALUE_ONE / 1000000000)

bool ff_ticks_open(struct ff_ticks *ticks, const struct ff_write *write)
{
    *ticks = (struct ff_ticks){
        .write = write,
        .columns = ff_zeroed(write->profile->columns.count, sizeof *ticks->columns),
        .row_events = ff_zeroed(write->profile->rows.count, sizeof *ticks->row_events)};
    return ticks->columns && ticks->row_events;
}

static void plan_column(struct ff_ticks *ticks, ff_column_id id)
{
    const struct ff_profile *profile = ticks->write->profile;
    const struct ff_column *source = &profile->columns.items[id];
    struct ff_tick_column *column = &ticks->columns[id];
    bool timed = ff_writes_time(ticks->write), whole = true;
    uint64_t divisor = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct ff_row *row = &profile->rows.items[i];
        if (row->column == id) {
            whole &= row->weight % FF_VALUE_ONE == 0;
            divisor = ff_gcd((uint64_t)(row->weight / FF_VALUE_ONE), divisor);
        }
    }
    column->billionths = column->fractions && !whole && source->total / BILLIONTH < INT64_MAX;
    if (!whole && !column->billionths)
        ff_note(ticks->write->diag, "%s output rounds weights to whole numbers",
                ticks->write->format);
    column->counted = source->counted && source->count <= MAX_EVENTS + profile->log.count;
    if (source->counted && !column->counted)
        ff_note(ticks->write->diag, "%s output keeps the weights but not the number of %ju samples",
                ticks->write->format, (uintmax_t)source->count);
    if (column->counted || !column->by_number || (timed && !source->counted))
        return;
    uint64_t total = (uint64_t)(source->total / (column->billionths ? BILLIONTH : FF_VALUE_ONE));
    bool counts = !source->unit || strcmp(ff_column_unit(profile, id), "samples") == 0;
    uint64_t enough = FF_MIN(FEWEST_EVENTS + EVENTS_A_ROW * profile->rows.count, MAX_EVENTS);
    column->quantum = whole && counts && total <= MAX_EVENTS && divisor < 1000 ? 1
                      : whole && divisor > 1 && total / divisor <= MAX_EVENTS  ? divisor
                                                                               : total / enough + 1;
}

/* Moves on to the next entry that makes events. */
static bool advance(struct ff_ticks *ticks)
{
    for (struct ff_entry entry; ff_entries_next(&ticks->entries, &entry);) {
        struct ff_tick_column *column = &ticks->columns[entry.row->column];
        if (!column->wanted || (!entry.weight && !entry.count))
            continue;
        uint64_t weight = (uint64_t)ff_round_carrying(
            column->billionths ? entry.weight * 1000000000 : entry.weight, &column->carry);
        uint64_t events = column->counted   ? entry.count
                          : column->quantum ? (weight + column->quantum / 2) / column->quantum
                                            : 1;
        ticks->current = (struct ff_tick){entry.row, entry.time, weight};
        ticks->left = FF_MAX(events, 1);
        return true;
    }
    return false;
}

static uint64_t survey(struct ff_ticks *ticks)
{
    uint64_t all = 0;
    while (advance(ticks)) {
        struct ff_tick_column *column = &ticks->columns[ticks->current.row->column];
        uint64_t each = ticks->current.weight / ticks->left;
        column->uniform = ticks->current.weight % ticks->left == 0 &&
                          (!column->events || (column->uniform && column->period == each));
        column->period = each;
        column->events += ticks->left;
        ticks->row_events[ticks->current.row - ticks->write->profile->rows.items] += ticks->left;
        all += ticks->left;
    }
    for (size_t i = 0; i < ticks->write->profile->columns.count; i++)
        ticks->columns[i].carry = 0;
    ticks->left = 0;
    return all;
}

bool ff_ticks_start(struct ff_ticks *ticks)
{
    const struct ff_profile *profile = ticks->write->profile;
    for (ff_column_id id = 0; id < profile->columns.count; id++)
        if (ticks->columns[id].wanted)
            plan_column(ticks, id);
    if (!ff_entries_open(&ticks->entries, ticks->write))
        return ff_fail_memory(ticks->write->err);
    int64_t events = (int64_t)survey(ticks);
    uint64_t limit = MAX_GROWTH * (MAX_EVENTS + profile->log.count + profile->rows.count);
    if ((uint64_t)events > limit)
        return ff_fail(ticks->write->err,
                       "%s output would hold %jd events; the limit for this profile is %ju",
                       ticks->write->format, (intmax_t)events, (uintmax_t)limit) ||
               ff_way_out(ticks->write->err, "write pprof (.pb.gz), which keeps counts as numbers");
    ff_entries_close(&ticks->entries);
    const struct ff_timeline *timeline = &profile->timeline;
    bool known = timeline->clock >= FF_CLOCK_RELATIVE && timeline->start <= timeline->end;
    ticks->start = known ? timeline->start : 0;
    ticks->end = known ? timeline->end : events * FF_MILLISECOND;
    ticks->step = (ticks->end - ticks->start) / FF_MAX(events, 1);
    if (events && !ticks->entries.timed)
        ff_note(
            ticks->write->diag,
            "%s output needs a time for each sample; these have none, so they are spaced evenly",
            ticks->write->format);
    return ff_entries_open(&ticks->entries, ticks->write) || ff_fail_memory(ticks->write->err);
}

bool ff_ticks_next(struct ff_ticks *ticks, struct ff_tick *tick)
{
    if (!ticks->left && !advance(ticks))
        return false;
    *tick = ticks->current;
    tick->weight /= ticks->left--;
    ticks->current.weight -= tick->weight;
    if (!ticks->entries.timed)
        tick->time = ticks->start + ticks->step * (int64_t)ticks->made++;
    return true;
}

void ff_ticks_close(struct ff_ticks *ticks)
{
    ff_entries_close(&ticks->entries);
    free(ticks->columns);
    free(ticks->row_events);
}
