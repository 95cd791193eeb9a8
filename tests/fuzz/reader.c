/* The libFuzzer target of the reader that FF_READER names. Every probe sees each input too, and
 * what is read is written out again. With FF_READER=auto the format is detected. */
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
    static const char *const formats[] = {"folded",     "svg",  "pprof", "jfr",
                                          "speedscope", "json", "html",  "dot"};
    const char *reader = getenv("FF_READER");
    struct ff_settings settings = {
        .read = {.from = reader && strcmp(reader, "auto") != 0 ? reader : NULL, .threads = 1}};
    struct ff_span input = {size ? (const char *)data : "", size};
    for (size_t i = 0; i < ff_reader_count; i++)
        ff_readers[i]->probe(ff_span_head(input, 4096), size <= 4096);

    struct ff_error err = {0};
    struct ff_profile profile;
    struct ff_source source;
    unsigned wants = size % 2 ? FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_LINES | FF_WANT_COLUMNS : 0;
    if (ff_profile_init(&profile, wants, &err) &&
        ff_source_open_memory(&source, input, "input", &err)) {
        if (ff_load_source(&profile, &source, &settings.read, NULL, &err)) {
            write_out(&profile, &settings,
                      wants ? formats[size / 2 % FF_COUNT(formats)] : "folded");
        } else if (!err.kind) {
            fputs("a reader failed without saying why\n", stderr);
            abort();
        }
        ff_source_close(&source);
    }
    ff_profile_free(&profile);
    return 0;
}
