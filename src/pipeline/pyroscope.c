/* pprof within the limits that a Pyroscope server has by default. Samples are summed. If that is
 * not enough, labels go, and then the smallest frames are folded into their callers. */
#include "filters/transform/transform.h"
#include "filters/write/options.h"
#include "profile/canonical.h"
#include "profile/merge.h"
#include "profile/rekey.h"
#include "profile/writer.h"

enum { MAX_SAMPLES = 16000, MAX_BYTES = 4 << 20 };
#define FIRST_PERCENT 0.0001

extern const struct ff_writer ff_pprof_writer;

/* Canonical rows that differ only in their column are neighbours, and make one sample. */
static size_t count_samples(const struct ff_profile *profile)
{
    const struct ff_row *row = profile->rows.items;
    size_t count = 0;
    for (size_t i = 0; i < profile->rows.count; i++)
        count += !i || row[i].node != row[i - 1].node || row[i].labels != row[i - 1].labels;
    return count;
}

/* Leaves `bytes` empty if the profile does not fit. */
static bool encode(struct ff_write write, struct ff_buf *bytes)
{
    struct ff_export_options export = {.no_timestamps = true, .plain_types = true};
    struct ff_sink sink;
    if (count_samples(write.profile) > MAX_SAMPLES)
        return true;
    if (!ff_sink_open_memory(&sink, bytes, FF_COMPRESS_NONE, write.err))
        return false;
    write.sink = &sink;
    write.options.export = &export;
    if (!ff_pprof_writer.write(&write)) {
        ff_sink_discard(&sink);
        return false;
    }
    bool ok = ff_sink_commit(&sink, write.err);
    if (bytes->len > MAX_BYTES)
        bytes->len = 0;
    return ok;
}

static bool drop_labels(void *context, struct ff_row *row)
{
    (void)context;
    row->labels = 0;
    return true;
}

static bool encode_coarser(struct ff_write write, struct ff_buf *bytes)
{
    struct ff_profile copy = {0};
    struct ff_filter_options filter = {0};
    bool ok = ff_profile_copy(&copy, write.profile, write.err);
    write.profile = &copy;
    if (ok)
        ff_profile_edit_rows(&copy, drop_labels, NULL);
    for (double *percent = &filter.min_percent.value; ok;
         *percent = FF_MAX(*percent * 2, FIRST_PERCENT)) {
        ok = ff_transform(&copy, &filter, NULL, write.err) &&
             ff_profile_canonicalize(&copy, write.err) && encode(write, bytes);
        if (bytes->len)
            break;
        ok = ok && (*percent <= 100 || ff_fail(write.err, "the profile cannot fit into 4 MiB"));
    }
    if (ok)
        ff_note(write.diag, "to fit Pyroscope's 16,000 samples and 4 MiB, left out any labels%s",
                filter.min_percent.value ? " and folded the smallest frames into their callers"
                                         : "");
    ff_profile_free(&copy);
    return ok;
}

static bool write_for_pyroscope(const struct ff_write *write)
{
    struct ff_buf bytes = {0};
    bool ok = encode(*write, &bytes) && (bytes.len || encode_coarser(*write, &bytes));
    if (ok)
        ff_sink_write(write->sink, bytes.data, bytes.len);
    ff_buf_free(&bytes);
    return ok;
}

const struct ff_writer ff_pyroscope_writer = {.shows = FF_SHOWS_PROFILE,
                                              .wants =
                                                  FF_WANT_LABELS | FF_WANT_LINES | FF_WANT_COLUMNS,
                                              .canonical = true,
                                              .write = write_for_pyroscope};
