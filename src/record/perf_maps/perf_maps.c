#include "record/perf_maps/perf_maps.h"

extern const struct ff_perf_map_runtime ff_julia_perf_map, ff_jvm_perf_map, ff_node_perf_map,
    ff_python_perf_map;

static const struct ff_perf_map_runtime *const table[] = {
    &ff_julia_perf_map, &ff_jvm_perf_map, &ff_node_perf_map, &ff_python_perf_map, NULL,
};

_Static_assert(FF_COUNT(table) <= FF_MAX_RUNTIMES, "raise FF_MAX_RUNTIMES");

bool ff_runtimes_prepare(struct ff_runtimes *runtimes, struct ff_recording *recording,
                         struct ff_error *err)
{
    for (size_t i = 0; table[i]; i++) {
        if (!(runtimes->states[i] = calloc(1, table[i]->state_size + 1)))
            return ff_fail_memory(err);
        if (table[i]->prepare && !table[i]->prepare(recording, runtimes->states[i], err))
            return false;
    }
    return true;
}

void ff_runtimes_process(struct ff_runtimes *runtimes, struct ff_recording *recording, pid_t pid)
{
    for (size_t i = 0; table[i]; i++)
        if (table[i]->process)
            table[i]->process(recording, runtimes->states[i], pid);
}

void ff_runtimes_before_names(struct ff_runtimes *runtimes, struct ff_recording *recording)
{
    for (size_t i = 0; table[i]; i++)
        if (table[i]->before_names)
            table[i]->before_names(recording, runtimes->states[i]);
}

bool ff_runtimes_rename_jit(void *runtimes, struct ff_span symbol, struct ff_buf *name,
                            enum ff_kind *kind)
{
    void **states = ((struct ff_runtimes *)runtimes)->states;
    for (size_t i = 0; table[i]; i++)
        if (table[i]->rename_jit && table[i]->rename_jit(states[i], symbol, name, kind))
            return true;
    return false;
}

void ff_runtimes_release(struct ff_runtimes *runtimes, struct ff_recording *recording)
{
    for (size_t i = 0; table[i]; i++) {
        if (runtimes->states[i] && table[i]->release)
            table[i]->release(recording, runtimes->states[i]);
        free(runtimes->states[i]);
        runtimes->states[i] = NULL;
    }
}
