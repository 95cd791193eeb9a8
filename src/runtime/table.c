#include "runtime/runtime.h"

extern const struct ff_runtime ff_jvm_runtime, ff_node_runtime, ff_python_runtime;

const struct ff_runtime *const ff_runtime_table[] = {
    &ff_jvm_runtime,
    &ff_node_runtime,
    &ff_python_runtime,
    NULL,
};
