#include "stacks/chains.h"

#include "base/value.h"

/* A fault is mentioned from this share of the samples on, in per cent. */
enum { NOTABLE_SHARE = 5, MIN_SAMPLES = 5 };

bool ff_is_thread_entry(struct ff_span name)
{
    static const struct ff_span entries[] = {
#define ENTRY(name) {name, sizeof(name) - 1}
        ENTRY("main"),
        ENTRY("_start"),
        ENTRY("_dl_start"),
        ENTRY("_dl_start_user"),
        ENTRY("start_thread"),
        ENTRY("thread_start"),
        ENTRY("clone"),
        ENTRY("clone3"),
        ENTRY("__clone"),
        ENTRY("__clone3"),
        ENTRY("__start_context"),
        ENTRY("__libc_start_main"),
        ENTRY("__libc_start_call_main"),
        ENTRY("runtime.goexit"),
        ENTRY("runtime.goexit.abi0"),
        ENTRY("runtime.mstart"),
        ENTRY("runtime.mstart.abi0"),
        ENTRY("runtime.mcall"),
        ENTRY("runtime.main"),
#undef ENTRY
    };
    for (size_t i = 0; i < FF_COUNT(entries); i++)
        if (ff_span_equal(name, entries[i]))
            return true;
    return false;
}

bool ff_is_c_library(struct ff_span path)
{
    struct ff_span name = ff_span_basename(path);
    return ff_span_starts(name, "libc.") || ff_span_starts(name, "libc-") ||
           ff_span_starts(name, "libpthread") || ff_span_starts(name, "ld-musl");
}

bool ff_fault_is_notable(uint64_t count, uint64_t all)
{
    return count >= MIN_SAMPLES && count * 100 >= all * NOTABLE_SHARE;
}

void ff_add_share_of_stacks(struct ff_buf *text, const char *source, uint64_t count, uint64_t all)
{
    if (source)
        ff_buf_printf(text, "%s: ", source);
    ff_buf_grouped(text, ff_value_of(count));
    ff_buf_text(text, " of ");
    ff_buf_grouped(text, ff_value_of(all));
    ff_buf_printf(text, " stack%s (%ju%%) ", ff_plural(all),
                  (uintmax_t)((count * 100 + all / 2) / FF_MAX(all, 1)));
}

void ff_add_faulty_module(struct ff_buf *text, const char *module, uint64_t count, uint64_t total)
{
    ff_buf_printf(text, ", %s in %s",
                  count == total      ? "all"
                  : count * 2 > total ? "most"
                                      : "many",
                  module);
}
