#include "record/command_lines.h"

#include "os/proc.h"
#include "profile/labels.h"
#include "profile/origin.h"
#include "profile/rekey.h"

void ff_buf_command_of(struct ff_buf *buf, pid_t pid)
{
    struct ff_buf arguments = {0};
    if (ff_read_small_file(&arguments, "/proc/%d/cmdline", pid))
        ff_buf_command(buf, ff_buf_view(&arguments), '\0');
    ff_buf_free(&arguments);
}

/* If memory runs out, the process only goes without its label. */
static void remember(struct ff_command_lines *lines, pid_t pid, struct ff_span command)
{
    uint32_t text = ff_strtab_intern(&lines->texts, command);
    if (text != FF_NONE &&
        (ff_map_get(&lines->by_pid, (uint64_t)pid, 0) != FF_NONE || FF_PUSH(lines->pids, pid)))
        ff_map_put(&lines->by_pid, (uint64_t)pid, 0, text);
}

static struct ff_span command_of(const struct ff_command_lines *lines, uint64_t pid)
{
    uint32_t text = ff_map_get(&lines->by_pid, pid, 0);
    return text == FF_NONE ? FF_SPAN("") : lines->texts.texts.items[text];
}

bool ff_command_lines_read(struct ff_command_lines *lines, pid_t pid)
{
    struct ff_buf command = {0};
    ff_buf_command_of(&command, pid);
    remember(lines, pid, ff_buf_view(&command));
    bool found = command.len > 0;
    ff_buf_free(&command);
    return found;
}

struct labelling {
    const struct ff_command_lines *lines;
    struct ff_profile *profile;
    ff_labels_id *results; /* by label set */
};

static bool label_row(void *context, struct ff_row *row)
{
    struct labelling *l = context;
    struct ff_profile *profile = l->profile;
    ff_labels_id *result = &l->results[row->labels];
    if (*result == FF_NONE) {
        ff_str label = ff_label_value(profile, row->labels, FF_SPAN(FF_LABEL_PID));
        uint64_t pid = 0;
        if (label != FF_NONE)
            ff_span_to_u64(ff_string(profile, label), &pid);
        struct ff_span command = command_of(l->lines, pid);
        *result = command.len && !ff_span_equal(command, ff_string(profile, profile->command))
                      ? ff_labels_with(profile, row->labels, FF_SPAN(FF_LABEL_COMMAND), command)
                      : row->labels;
    }
    row->labels = *result;
    return true;
}

void ff_command_lines_label(struct ff_command_lines *lines, struct ff_profile *profile)
{
    if (lines->pids.count > 1) {
        struct labelling labelling = {lines, profile,
                                      ff_unset_ids(profile->label_sets.texts.count + 1)};
        if (ff_profile_allocated(profile, labelling.results))
            ff_profile_edit_rows(profile, label_row, &labelling);
        free(labelling.results);
    }
    struct ff_command_lines running = {0};
    for (size_t i = 0; i < lines->pids.count; i++) {
        pid_t pid = lines->pids.items[i];
        if (ff_proc_is_running(pid))
            remember(&running, pid, command_of(lines, (uint64_t)pid));
    }
    ff_command_lines_free(lines);
    *lines = running;
}

void ff_command_lines_free(struct ff_command_lines *lines)
{
    ff_strtab_free(&lines->texts);
    ff_map_free(&lines->by_pid);
    free(lines->pids.items);
    *lines = (struct ff_command_lines){0};
}
