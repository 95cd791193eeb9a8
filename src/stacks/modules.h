/* Modules: the binaries, JIT maps, kernel and runtimes that code belongs to. */
#ifndef FF_STACKS_MODULES_H
#define FF_STACKS_MODULES_H

#include "runtime/runtime.h"
#include "stacks/stacks.h"
#include "symbols/symbols.h"

#define FF_KERNEL_PATH "[kernel.kallsyms]"

/* What can be wrong with a sample's stack. */
enum ff_stacks_fault {
    FF_FAULT_NONE,
    FF_FAULT_SHORT_COPY,   /* unwinding ran out of copied stack */
    FF_FAULT_CUT,          /* the chain ran out of room */
    FF_FAULT_AT_LIMIT,     /* the chain is as long as the kernel makes them */
    FF_FAULT_AT_BPF_LIMIT, /* or as `perf record --off-cpu` does */
    FF_FAULT_NO_POINTER,   /* the chain of frame pointers broke */
    FF_FAULT_NO_RULE,      /* unwinding found no rule for a frame */
    FF_FAULT_NARROW,       /* a 32-bit process was not unwound */
    FF_FAULT_NO_CHAIN,     /* the event was recorded without call graphs */
    FF_FAULT_UNNAMED,
    FF_FAULT_COUNT
};

enum ff_stacks_module_type {
    FF_MODULE_NOWHERE, /* stands for addresses outside every mapping */
    FF_MODULE_FILE,
    FF_MODULE_JIT,
    FF_MODULE_KERNEL,  /* or a loadable module, which shares the kernel's binary */
    FF_MODULE_KSYMBOL, /* one function that the kernel generated, named by `path` */
    FF_MODULE_RUNTIME, /* the frames that a runtime names; `path` is its name */
};

/* Modules never move. */
struct ff_stacks_module {
    uint32_t id;
    enum ff_stacks_module_type type;
    struct ff_binary *binary; /* NULL for NOWHERE, KSYMBOL and RUNTIME */
    struct ff_span path;
    struct ff_stacks_module *kernel; /* of a loadable module, which advice treats as a part of it */
    uint8_t language; /* a row of ff_languages: whose runtime this is, or who generated this code */
    bool is_jitdump;  /* of type JIT, but not a perf map */
    bool c_library;   /* it is libc or libpthread, where threads start */
    bool has_id;      /* the recording gives its build id */
    bool used;        /* a stack led through it */
    bool watched;     /* a JIT map whose process may still add to it */
    bool unloaded;    /* a JIT map that was closed after its sites were named */
    bool listed;      /* it is in the walker's `jits` */

    /* Where a file was first mapped. It stands in for the segments of one that cannot be read. */
    uint64_t start, end, offset;
    uint64_t first_mapped, last_mapped; /* times of mappings that had no build id of their own */

    bool examined; /* the runtimes have been asked whether they recognise it */
    const struct ff_runtime *runtime;
    void *build; /* from that runtime, or NULL */

    /* The rest belongs to the builder. */
    ff_str name;           /* `path` in the profile, or 0 */
    ff_mapping_id mapping; /* the one last used, or 0 */
    bool grown;            /* a JIT map that has gained lines, so its sites need new names */
    uint64_t faults[FF_FAULT_COUNT];
};

struct ff_stacks_modules {
    struct ff_symbols *symbols;
    struct ff_arena arena;
    FF_ARRAY(struct ff_stacks_module *) all; /* the first is NOWHERE */
    struct ff_map by_binary;
    struct ff_strtab ksymbols; /* and the paths of loadable modules */
    struct ff_map versions;    /* see versions.h */
    /* The build ids that a recording lists, by path. */
    struct ff_strtab paths;
    FF_ARRAY(struct ff_build_id) build_ids;

    struct ff_stacks_module *kernel;
    struct ff_build_id kernel_id;
    struct ff_span anchor;
    uint64_t anchor_address, kernel_end;
    enum ff_kernel_evidence kernel_evidence;
};

/* Those that return a bool or a pointer give false or NULL only if memory ran out. */
bool ff_stacks_modules_init(struct ff_stacks_modules *modules,
                            const struct ff_symbol_options *options);
void ff_stacks_modules_free(struct ff_stacks_modules *modules);

bool ff_stacks_modules_expect(struct ff_stacks_modules *modules, struct ff_span path,
                              struct ff_span build_id);
/* Takes what the kernel's own mmap record says. */
bool ff_stacks_modules_place_kernel(struct ff_stacks_modules *modules,
                                    const struct ff_stacks_mapping *mapping);
struct ff_stacks_module *ff_stacks_kernel_module(struct ff_stacks_modules *modules);
/* As perf gives one: "/lib/modules/.../tun.ko.xz", or "[tun]" if it found no file. */
bool ff_is_kernel_module_path(struct ff_span path);
struct ff_stacks_module *ff_stacks_loadable_module(struct ff_stacks_modules *modules,
                                                   struct ff_span path);
struct ff_stacks_module *ff_stacks_ksymbol_module(struct ff_stacks_modules *modules,
                                                  struct ff_span name);
struct ff_stacks_module *ff_stacks_runtime_module(struct ff_stacks_modules *modules,
                                                  const struct ff_runtime *runtime);
/* If `running`, files are also sought through /proc/PID. */
struct ff_stacks_module *ff_stacks_mapped_module(struct ff_stacks_modules *modules,
                                                 const struct ff_stacks_mapping *mapping,
                                                 int32_t pid, bool running);

#endif
