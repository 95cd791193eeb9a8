#include "profile/labels.h"

#include <stdio.h>

enum { MAX_LABELS = 256 };

struct ff_labels ff_labels(const struct ff_profile *profile, ff_labels_id set)
{
    struct ff_span bytes = profile->label_sets.texts.items[set];
    return (struct ff_labels){(const void *)bytes.ptr, bytes.len / sizeof(struct ff_label)};
}

ff_labels_id ff_labels_with(struct ff_profile *profile, ff_labels_id set, struct ff_span key,
                            struct ff_span value)
{
    struct ff_labels old = ff_labels(profile, set);
    if (old.count == MAX_LABELS) {
        profile->failure = "more labels on one sample than the limit of 256";
        return set;
    }
    struct ff_label items[MAX_LABELS], label = {ff_intern(profile, key), ff_intern(profile, value)};
    size_t from = 0, count = 0;
    while (from < old.count && ff_span_compare(ff_string(profile, old.items[from].key), key) < 0)
        items[count++] = old.items[from++];
    items[count++] = label;
    for (; from < old.count; from++)
        if (old.items[from].key != label.key)
            items[count++] = old.items[from];
    profile->had_labels = true;
    struct ff_span bytes = {(const char *)items, count * sizeof *items};
    ff_labels_id id = ff_strtab_intern(&profile->label_sets, bytes);
    return ff_profile_allocated(profile, id != FF_NONE) ? id : 0;
}

ff_labels_id ff_labels_with_number(struct ff_profile *profile, ff_labels_id set, const char *key,
                                   int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%jd", (intmax_t)value);
    return ff_labels_with(profile, set, ff_span_of(key), ff_span_of(digits));
}

ff_str ff_label_value(const struct ff_profile *profile, ff_labels_id set, struct ff_span key)
{
    struct ff_labels labels = ff_labels(profile, set);
    for (size_t i = 0; i < labels.count; i++)
        if (ff_span_equal(ff_string(profile, labels.items[i].key), key))
            return labels.items[i].value;
    return FF_NONE;
}

ff_labels_id ff_thread_labels(struct ff_profile *profile, struct ff_thread thread)
{
    ff_labels_id set = 0;
    profile->had_labels = true;
    if (!(profile->wants & FF_WANT_LABELS))
        return set;
    if (thread.name.len)
        set = ff_labels_with(profile, set, FF_SPAN(FF_LABEL_THREAD), thread.name);
    if (thread.pid != FF_NO_ID)
        set = ff_labels_with_number(profile, set, FF_LABEL_PID, thread.pid);
    if (thread.tid != FF_NO_ID)
        set = ff_labels_with_number(profile, set, FF_LABEL_TID, thread.tid);
    return set;
}

static void add_id(struct ff_buf *name, char separator, int64_t id)
{
    ff_buf_byte(name, separator);
    if (id == FF_NO_ID)
        ff_buf_byte(name, '?');
    else
        ff_buf_i64(name, id);
}

ff_frame_id ff_thread_frame(struct ff_profile *profile, struct ff_thread thread, bool pid, bool tid)
{
    struct ff_buf name = {0};
    for (size_t i = 0; i < thread.name.len; i++) {
        char c = thread.name.ptr[i];
        ff_buf_byte(&name, (char)(c == ' ' ? '_' : c == ';' ? ':' : c));
    }
    if (!thread.name.len)
        ff_buf_text(&name, "[unknown]");
    if (pid || tid)
        add_id(&name, '-', thread.pid);
    if (tid)
        add_id(&name, '/', thread.tid);
    ff_profile_allocated(profile, !name.failed);
    ff_frame_id frame = ff_named_frame(profile, ff_buf_view(&name), FF_KIND_PROCESS);
    ff_buf_free(&name);
    return frame;
}
