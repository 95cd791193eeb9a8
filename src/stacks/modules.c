#include "stacks/modules.h"

#include "os/process.h"
#include "stacks/chains.h"
#include "stacks/languages.h"
#include "stacks/versions.h"
#include "symbols/jitdump/jitdump.h"

/* `key` tells modules of one type apart, and `path` must last. */
static struct ff_stacks_module *intern(struct ff_stacks_modules *modules,
                                       enum ff_stacks_module_type type, uint64_t key,
                                       struct ff_span path)
{
    uint32_t id = ff_map_get(&modules->by_binary, type, key);
    if (id != FF_NONE)
        return modules->all.items[id];
    id = (uint32_t)modules->all.count;
    struct ff_stacks_module *module = ff_arena_alloc(&modules->arena, sizeof *module);
    if (!module)
        return NULL;
    *module =
        (struct ff_stacks_module){.id = id,
                                  .type = type,
                                  .path = path,
                                  .language = type == FF_MODULE_FILE ? ff_language_of(path) : 0,
                                  .c_library = ff_is_c_library(path)};
    return FF_PUSH(modules->all, module) && ff_map_put(&modules->by_binary, type, key, id) ? module
                                                                                           : NULL;
}

static struct ff_stacks_module *module_of(struct ff_stacks_modules *modules,
                                          enum ff_stacks_module_type type, struct ff_binary *binary)
{
    if (!binary)
        return NULL;
    struct ff_stacks_module *module =
        intern(modules, type, ff_binary_id(binary), ff_span_of(ff_binary_path(binary)));
    if (module && !module->binary)
        module->binary = binary;
    return module;
}

bool ff_stacks_modules_init(struct ff_stacks_modules *modules,
                            const struct ff_symbol_options *options)
{
    *modules =
        (struct ff_stacks_modules){.symbols = ff_symbols_new(options), .anchor = FF_SPAN("")};
    return modules->symbols && intern(modules, FF_MODULE_NOWHERE, 0, FF_SPAN(""));
}

void ff_stacks_modules_free(struct ff_stacks_modules *modules)
{
    for (size_t i = 0; i < modules->all.count; i++) {
        const struct ff_stacks_module *module = modules->all.items[i];
        if (module->build)
            module->runtime->free_build(module->build);
    }
    if (modules->symbols)
        ff_symbols_free(modules->symbols);
    ff_arena_free(&modules->arena);
    free(modules->all.items);
    ff_map_free(&modules->by_binary);
    ff_map_free(&modules->versions);
    ff_strtab_free(&modules->ksymbols);
    ff_strtab_free(&modules->paths);
    free(modules->build_ids.items);
}

static struct ff_build_id build_id_of(struct ff_span bytes)
{
    struct ff_build_id id = {.len = (uint8_t)FF_MIN(bytes.len, sizeof id.bytes)};
    if (id.len)
        memcpy(id.bytes, bytes.ptr, id.len);
    return id;
}

bool ff_stacks_modules_expect(struct ff_stacks_modules *modules, struct ff_span path,
                              struct ff_span build_id)
{
    if (ff_span_is(path, FF_KERNEL_PATH) || ff_span_starts(ff_span_basename(path), "vmlinux")) {
        modules->kernel_id = build_id_of(build_id);
        return true;
    }
    if (!FF_RESERVE(modules->build_ids, modules->paths.texts.count + 1))
        return false;
    uint32_t id = ff_strtab_intern(&modules->paths, path);
    if (id != FF_NONE)
        modules->build_ids.items[id] = build_id_of(build_id);
    return id != FF_NONE;
}

bool ff_stacks_modules_place_kernel(struct ff_stacks_modules *modules,
                                    const struct ff_stacks_mapping *mapping)
{
    /* The record is named for a symbol, and has that symbol's address as its offset. */
    struct ff_span anchor = mapping->path;
    if (modules->kernel || !ff_span_eat(&anchor, FF_KERNEL_PATH))
        return true;
    if (mapping->build_id.len)
        modules->kernel_id = build_id_of(mapping->build_id);
    if (!mapping->offset)
        return true;
    anchor.ptr = ff_arena_copy(&modules->arena, anchor);
    if (!anchor.ptr)
        return false;
    modules->anchor = anchor;
    modules->anchor_address = mapping->offset;
    modules->kernel_end = mapping->end;
    return true;
}

struct ff_stacks_module *ff_stacks_kernel_module(struct ff_stacks_modules *modules)
{
    if (!modules->kernel) {
        const struct ff_build_id *id = modules->kernel_id.len ? &modules->kernel_id : NULL;
        modules->kernel = module_of(
            modules, FF_MODULE_KERNEL,
            ff_symbols_kernel(modules->symbols, id, modules->anchor, modules->anchor_address));
        if (modules->kernel && !id)
            ff_kernel_doubt(modules->kernel->binary, modules->kernel_evidence, modules->kernel_end);
    }
    return modules->kernel;
}

bool ff_is_kernel_module_path(struct ff_span path)
{
    return ff_span_starts(path, "[") || ff_span_has(ff_span_basename(path), ".ko");
}

struct ff_stacks_module *ff_stacks_loadable_module(struct ff_stacks_modules *modules,
                                                   struct ff_span path)
{
    uint32_t id = ff_strtab_intern(&modules->ksymbols, path);
    /* The keys below 2^32 are the ids of binaries. */
    return id == FF_NONE ? NULL
                         : intern(modules, FF_MODULE_KERNEL, UINT64_C(1) << 32 | id,
                                  modules->ksymbols.texts.items[id]);
}

/* The vDSO is a part of the kernel, so ours will not do for another kernel's. */
static bool is_other_kernel(struct ff_stacks_modules *modules)
{
    if (modules->kernel_evidence != FF_KERNEL_UNKNOWN)
        return modules->kernel_evidence == FF_KERNEL_OTHER;
    const struct ff_stacks_module *kernel =
        modules->anchor.len ? ff_stacks_kernel_module(modules) : NULL;
    return !kernel || ff_binary_state(kernel->binary) != FF_BINARY_NAMED;
}

struct ff_stacks_module *ff_stacks_ksymbol_module(struct ff_stacks_modules *modules,
                                                  struct ff_span name)
{
    uint32_t id = ff_strtab_intern(&modules->ksymbols, name);
    return id == FF_NONE
               ? NULL
               : intern(modules, FF_MODULE_KSYMBOL, id, modules->ksymbols.texts.items[id]);
}

struct ff_stacks_module *ff_stacks_runtime_module(struct ff_stacks_modules *modules,
                                                  const struct ff_runtime *runtime)
{
    return intern(modules, FF_MODULE_RUNTIME, (uintptr_t)runtime, ff_span_of(runtime->name));
}

/* Memory that code was generated into. Some runtimes map theirs twice, through a memfd. */
static bool is_anonymous(struct ff_span path)
{
    static const char *const names[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                        "[anon",  "[heap]",    "[stack"};
    for (size_t i = 0; i < FF_COUNT(names) && path.len; i++)
        if (ff_span_starts(path, names[i]))
            return true;
    return !path.len || (ff_span_starts(path, "/memfd:") &&
                         (ff_span_has(path, "doublemapper") || ff_span_has(path, "jit") ||
                          ff_span_has(path, "vmem") || ff_span_has(path, "julia-codegen")));
}

static struct ff_stacks_module *jitdump_module(struct ff_stacks_modules *modules,
                                               const struct ff_stacks_mapping *mapping, int32_t pid,
                                               const char *root)
{
    struct ff_binary_spec spec = {.path = mapping->path, .inode = mapping->inode, .root = root};
    struct ff_jitdump_mapping how = {pid, mapping->time, mapping->other_clock};
    /* It may be open already under the name that it had. */
    ff_span_eat_end(&spec.path, " (deleted)");
    struct ff_stacks_module *module =
        module_of(modules, FF_MODULE_JIT, ff_symbols_jitdump(modules->symbols, &spec, how));
    if (module)
        module->is_jitdump = true;
    return module;
}

struct ff_stacks_module *ff_stacks_mapped_module(struct ff_stacks_modules *modules,
                                                 const struct ff_stacks_mapping *mapping,
                                                 int32_t pid, bool running)
{
    struct ff_proc_path own_root, mapped_file;
    const char *root = NULL;
    if (running) {
        own_root = ff_process_path(pid, "root");
        root = own_root.text;
    }
    if (ff_is_jitdump_path(mapping->path))
        return jitdump_module(modules, mapping, pid, root);
    if (is_anonymous(mapping->path))
        return module_of(modules, FF_MODULE_JIT,
                         ff_symbols_jit(modules->symbols, (uint32_t)pid, root));
    struct ff_binary_spec spec = {.path = mapping->path,
                                  .build_id = build_id_of(mapping->build_id),
                                  .inode = mapping->inode,
                                  .root = root};
    uint32_t listed = spec.build_id.len ? FF_NONE : ff_strtab_find(&modules->paths, spec.path);
    if (listed != FF_NONE)
        spec.build_id = modules->build_ids.items[listed];
    if (running) {
        mapped_file = ff_process_mapped_file(pid, mapping->start, mapping->end);
        spec.mapped_file = mapped_file.text;
        if (!ff_stacks_find_version(&modules->versions, mapping, &spec))
            return NULL;
    } else if (!spec.build_id.len && ff_span_is(spec.path, "[vdso]")) {
        spec.is_gone = is_other_kernel(modules);
    }
    struct ff_stacks_module *module =
        module_of(modules, FF_MODULE_FILE, ff_symbols_binary(modules->symbols, &spec));
    if (module && !module->end) {
        module->has_id = spec.build_id.len != 0;
        module->start = mapping->start;
        module->end = mapping->end;
        module->offset = mapping->offset;
    }
    if (module && !mapping->build_id.len) {
        module->first_mapped = module->first_mapped ? module->first_mapped : mapping->time;
        module->last_mapped = mapping->time;
    }
    return module;
}
