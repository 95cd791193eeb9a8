#include "pipeline/formats.h"
#include "cli/command.h"
#include "cli/console.h"
#include "filters/read/readers.h"

static int run_formats(struct ff_invocation *invocation)
{
    struct ff_buf out = {0};
    ff_buf_text(&out, "Read, detected from the content or named with --from:\n");
    for (size_t i = 0; i < ff_reader_count; i++)
        ff_buf_printf(&out, "  %-13s%s\n", ff_readers[i]->name, ff_readers[i]->summary);
    ff_buf_text(&out, "\nWritten, chosen by the extension of -o or named with --to:\n");
    for (size_t i = 0; i < ff_format_count; i++) {
        struct ff_span extensions = ff_span_of(ff_formats[i].extensions);
        struct ff_span first = ff_span_split(&extensions, '|');
        ff_buf_printf(&out, "  %-13s%-18.*s%s\n", ff_formats[i].name, FF_SHOW(first),
                      ff_formats[i].summary);
    }
    ff_buf_text(&out, "\nAny input may be gzip or zstd. Add .gz or .zst to compress an output.\n");
    return ff_print(&out, invocation->err);
}

const struct ff_command ff_formats_command = {
    .name = "formats",
    .summary = "list the formats that are read and written",
    .usage = "",
    .about = "Lists the names that --from and --to take.",
    .examples = "flamefold formats",
    .run = run_formats,
};
