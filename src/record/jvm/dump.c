#include "record/jvm/dump.h"

#include "runtime/jvm/jvm.h"

ff_str ff_jvm_method_name(struct ff_profile *profile, struct ff_span name)
{
    struct ff_buf text = {0};
    ff_jvm_stable_name(&text, name);
    ff_str id = ff_intern(profile, ff_buf_view(&text));
    ff_profile_allocated(profile, !text.failed);
    ff_buf_free(&text);
    return id;
}

/* From "java.lang.Thread.sleep(java.base@17/Native Method)". */
static ff_frame_id frame_of(struct ff_profile *profile, struct ff_span line)
{
    struct ff_span name = ff_span_split(&line, '(');
    struct ff_buf text = {0};
    size_t method = ff_span_last_index(name, '.');
    for (size_t i = 0; i < name.len; i++)
        ff_buf_byte(&text, (char)(name.ptr[i] == '.' && i != method ? '/' : name.ptr[i]));
    struct ff_frame frame = {
        .name = ff_jvm_method_name(profile, ff_buf_view(&text)),
        .kind = ff_span_has(line, "Native Method") ? FF_KIND_NATIVE : FF_KIND_JIT,
    };
    ff_profile_allocated(profile, !text.failed);
    ff_buf_free(&text);
    return ff_intern_frame(profile, frame);
}

/* "NAME" #1 prio=5 ... nid=0x2a03 ..., where the id is decimal from JDK 19 on. */
static bool parse_header(struct ff_span line, struct ff_thread *thread)
{
    if (!ff_span_eat(&line, "\""))
        return false;
    thread->name = ff_span_head(line, ff_span_last_index(line, '"'));
    line = ff_span_from(line, thread->name.len);
    line = ff_span_from(ff_span_from(line, ff_span_find(line, " nid=")), strlen(" nid="));
    struct ff_span id = ff_span_word(&line);
    uint64_t tid = 0;
    bool ok = ff_span_starts(id, "0x") ? ff_span_hex_to_u64(id, &tid) : ff_span_to_u64(id, &tid);
    thread->tid = (int64_t)tid;
    return ok;
}

bool ff_jvm_dump_next(struct ff_span *dump, struct ff_profile *profile, struct ff_thread *thread,
                      ff_id_list *frames)
{
    frames->count = 0;
    while (dump->len && !frames->count) {
        if (!parse_header(ff_span_split(dump, '\n'), thread))
            continue;
        for (struct ff_span line; (line = ff_span_split(dump, '\n')).len;)
            if (ff_span_eat(&line, "\tat "))
                ff_profile_allocated(profile, FF_PUSH(*frames, frame_of(profile, line)));
    }
    return frames->count;
}
