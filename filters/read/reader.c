#include "filters/read/reader.h"

bool ff_probe_line(struct ff_span *head, bool whole, struct ff_span *line)
{
    if (!head->len || (!whole && ff_span_index(*head, '\n') == FF_NOT_FOUND))
        return false;
    *line = ff_span_trim_end(ff_span_split(head, '\n'));
    /* Binary data ends the text: among its strings, a program has lines of any format. */
    if (memmem(line->ptr, line->len, "\0\0\0\0", 4))
        head->len = 0;
    return true;
}

bool ff_read_line(struct ff_read *read, struct ff_span *line)
{
    return !read->profile->failure && !(read->options->strict && read->skips.count) &&
           ff_source_line(read->source, line);
}

void ff_skips_add(struct ff_skips *skips, uint64_t number, struct ff_span line, const char *reason)
{
    if (skips->count++)
        return;
    skips->line = number;
    skips->reason = reason;
    line = ff_span_head(ff_span_trim(line), sizeof skips->text - 1);
    for (size_t i = 0; i < line.len; i++)
        skips->text[i] = (char)(line.ptr[i] && line.ptr[i] != '\t' ? line.ptr[i] : ' ');
    skips->text[line.len] = '\0';
}

void ff_read_skip(struct ff_read *read, struct ff_span line, const char *reason)
{
    ff_skips_add(&read->skips, read->source->line, line, reason);
}
