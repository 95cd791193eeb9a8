/* Placeholders for engines and runtimes that are not written yet. */
#include "record/runtime.h"

static enum ff_fit never(const struct ff_recording *recording, struct ff_error *why)
{
    (void)recording;
    ff_fail(why, "it is not written yet");
    return FF_FIT_IF_ASKED;
}
__attribute__((weak)) const struct ff_engine ff_async_profiler_engine = {
    .name = "async_profiler", .summary = "", .fit = never};
__attribute__((weak))
const struct ff_engine ff_jfr_engine = {.name = "jfr", .summary = "", .fit = never};
__attribute__((weak))
const struct ff_engine ff_malloc_engine = {.name = "malloc", .summary = "", .fit = never};
__attribute__((weak))
const struct ff_engine ff_inspector_engine = {.name = "inspector", .summary = "", .fit = never};
__attribute__((weak)) const struct ff_runtime ff_jvm_runtime = {0};
__attribute__((weak)) const struct ff_runtime ff_node_runtime = {0};
__attribute__((weak)) const struct ff_runtime ff_python_runtime = {0};
