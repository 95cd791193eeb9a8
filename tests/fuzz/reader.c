/* The libFuzzer target of the reader that FF_READER names. Some of what is read is written out
 * again. With FF_READER=auto the format is detected. */
#include <stdio.h>

#include "filters/read/readers.h"
#include "pipeline/emit.h"
#include "pipeline/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_out(struct ff_profile *profile, const struct ff_settings *settings,
                      const char *format)
{
    struct ff_error err = {0};
    struct ff_buf out = {0};
    struct ff_plan plan;
    if (ff_plan_memory(&plan, settings, format, &out, &err))
        ff_emit(profile, &plan, settings, NULL, &err);
    ff_plan_free(&plan);
    ff_buf_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {"folded", "svg",  "pprof", "jfr",    "speedscope",
                                          "json",   "html", "dot",   "firefox"};
    const char *reader = getenv("FF_READER");
    struct ff_settings settings = {
        .read = {.from = reader && strcmp(reader, "auto") != 0 ? reader : NULL,
                 .threads = size % 3 ? 1 : 2}};
    struct ff_span input = {size ? (const char *)data : "", size};
    struct ff_error err = {0};
    const struct ff_reader *own = settings.read.from ? ff_reader_named(reader, &err) : NULL;
    if (own)
        own->probe(ff_span_head(input, 4096), size <= 4096);

    struct ff_profile profile;
    struct ff_source source;
    unsigned wants = size % 2 ? FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_LINES | FF_WANT_COLUMNS : 0;
    if (ff_profile_init(&profile, wants, &err) &&
        ff_source_open_memory(&source, input, "input", &err)) {
        if (ff_load_source(&profile, &source, &settings.read, NULL, &err)) {
            /* Writing costs many times what reading does. */
            if (ff_hash(input.ptr, size) % 8 == 0)
                write_out(&profile, &settings, formats[size / 2 % FF_COUNT(formats)]);
        } else if (!err.kind) {
            fputs("a reader failed without saying why\n", stderr);
            abort();
        }
        ff_source_close(&source);
    }
    ff_profile_free(&profile);
    return 0;
}
