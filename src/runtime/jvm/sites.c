/* Learns, once for each address in generated code, which methods run there and how to leave it. */
#include "runtime/jvm/hotspot.h"

enum { MAX_SCOPES = 256, MAX_STUBS = 8192, MAX_CODELETS = 4096, MAX_METHOD_ENTRY = 32 << 10 };

/* A StubCodeDesc, which HotSpot does not describe. It has begun so since JDK 9. */
struct stub_description {
    uint64_t next, group, name, start, end;
};

static void read_stubs(struct ff_hotspot *vm)
{
    struct stub_description stub = {.next = ff_hotspot_variable(vm, HS_STUB_LIST)};
    if (!stub.next || stub.next == vm->newest_stub)
        return;
    vm->newest_stub = stub.next;
    vm->stubs.count = 0;
    for (size_t i = 0; i < MAX_STUBS && stub.next; i++) {
        ff_hotspot_read(&vm->memory, stub.next, &stub, sizeof stub);
        /* One that is still being generated has no end. */
        if (!ff_hotspot_heap_at(vm, stub.start) || !ff_hotspot_heap_at(vm, stub.end) ||
            !FF_PUSH(vm->stubs, (struct ff_hotspot_range){stub.start, stub.end, stub.name}))
            vm->newest_stub = 0;
    }
}

/* One blob may hold many stubs, such as every kind of array copy. */
static const struct ff_hotspot_function *
stub_at(struct ff_hotspot *vm, const struct ff_hotspot_blob *blob, uint64_t address)
{
    if (blob->kind != FF_BLOB_STUB || blob->frame_size)
        return blob->function;
    read_stubs(vm);
    const struct ff_hotspot_range *stub = ff_hotspot_range_at(&vm->stubs, address);
    return stub ? ff_hotspot_stub(vm, stub->about) : blob->function;
}

static void read_method_entries(struct ff_hotspot *vm)
{
    uint64_t queue = ff_hotspot_variable(vm, HS_INTERPRETER);
    uint64_t at = ff_hotspot_get(vm, queue, HS_QUEUE_BUFFER);
    uint64_t end = at + ff_hotspot_get(vm, queue, HS_QUEUE_END);
    for (size_t i = 0; i < MAX_CODELETS && at < end; i++) {
        uint64_t size = ff_hotspot_get(vm, at, HS_CODELET_SIZE);
        struct ff_hotspot_text name =
            ff_hotspot_string(&vm->memory, ff_hotspot_get(vm, at, HS_CODELET_NAME));
        if (size <= MAX_METHOD_ENTRY && ff_span_starts(ff_span_of(name.text), "method entry") &&
            !FF_PUSH(vm->method_entries, (struct ff_hotspot_range){at, at + size, 0}))
            break;
        at += size;
    }
}

/* Both sides are empty if they cannot be read. They last until the next name is read. */
static struct ff_hotspot_code read_code(struct ff_hotspot *vm, const struct ff_hotspot_blob *blob,
                                        uint64_t start, uint64_t pc, uint64_t end)
{
    start = FF_MAX(start, blob->code);
    end = FF_MIN(end, blob->code_end);
    vm->text.len = 0;
    if (start <= pc && pc <= end)
        ff_hotspot_append(&vm->memory, start, end - start, &vm->text);
    struct ff_span all = ff_buf_view(&vm->text);
    return (struct ff_hotspot_code){ff_span_head(all, pc - start), ff_span_from(all, pc - start),
                                    blob->frame_size, pc < blob->frame_complete};
}

static void add_interpreter_rules(struct ff_hotspot *vm, struct ff_hotspot_site *site, uint64_t pc,
                                  struct ff_hotspot_code code)
{
    vm->processor->leaving(&code, &site->rules);
    if (site->rules.count)
        return;
    if (!vm->method_entries.count)
        read_method_entries(vm);
    const struct ff_hotspot_range *entry = ff_hotspot_range_at(&vm->method_entries, pc);
    if (!entry)
        return;
    code = read_code(vm, site->blob, entry->start, pc, entry->end);
    vm->processor->entering(&code, &site->rules);
    site->is_entering = site->rules.count;
}

static void add_rules(struct ff_hotspot *vm, struct ff_hotspot_site *site, uint64_t pc,
                      bool interrupted, struct ff_hotspot_code code)
{
    const struct ff_hotspot_blob *blob = site->blob;
    bool compiled = blob->kind == FF_BLOB_COMPILED;
    if (blob->kind == FF_BLOB_INTERPRETER) {
        if (interrupted)
            add_interpreter_rules(vm, site, pc, code);
        return;
    }
    /* A compiled method ends in stubs for calling the interpreter, and one for a method handle is
     * nothing but a jump. */
    if (blob->kind == FF_BLOB_PASSING ||
        (interrupted && compiled && (pc >= blob->stubs || !blob->frame_size)))
        vm->processor->passing(&site->rules);
    else if (interrupted)
        vm->processor->compiled(&code, &site->rules);
    if (blob->frame_size < FF_ARCH_FRAME_RECORD)
        return;
    site->frame_size = blob->frame_size + (compiled ? vm->processor->pushed(&code) : 0);
    ff_hotspot_add_rule(&site->rules, ff_hotspot_whole_frame(FF_REG_SP, site->frame_size));
}

/* The compiler describes some places in the code, in order, each by the address that follows it.
 * Returns the first from `pc` on, or 0. */
static uint64_t find_description(struct ff_hotspot *vm, const struct ff_hotspot_blob *blob,
                                 uint64_t pc)
{
    uint64_t size = ff_hotspot_offset(vm, HS_PC_SIZE);
    uint64_t count = blob->pcs_end > blob->pcs ? (blob->pcs_end - blob->pcs) / size : 0;
    uint64_t low = 0, high = count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (blob->code + ff_hotspot_get(vm, blob->pcs + middle * size, HS_PC_OFFSET) < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? blob->pcs + low * size : 0;
}

/* A scope starts with its caller's place in the stream, its method's number from 1, and its
 * bytecode index plus 1. Returns 0 unless the chain ends in the compiled method. */
static size_t read_scopes(struct ff_hotspot *vm, const struct ff_hotspot_blob *blob,
                          uint64_t offset, struct ff_hotspot_scope scopes[MAX_SCOPES])
{
    uint64_t method = 0;
    size_t count = 0;
    for (; offset && count < MAX_SCOPES; count++) {
        uint64_t at = blob->scopes + offset;
        offset = ff_hotspot_compressed(vm, &at);
        uint64_t number = ff_hotspot_compressed(vm, &at);
        uint32_t bytecode = ff_hotspot_compressed(vm, &at);
        method = ff_hotspot_word(vm, blob->metadata + (number - 1) * FF_ARCH_WORD);
        const struct ff_hotspot_function *function = ff_hotspot_method(vm, method);
        scopes[count] = (struct ff_hotspot_scope){
            function, function ? ff_hotspot_line(function, FF_MAX(bytecode, 1) - 1) : 0};
    }
    return !offset && method == blob->method ? count : 0;
}

static size_t describe_compiled(struct ff_hotspot *vm, struct ff_hotspot_site *site, uint64_t pc,
                                bool interrupted, struct ff_hotspot_scope scopes[MAX_SCOPES])
{
    const struct ff_hotspot_blob *blob = site->blob;
    size_t count = 0;
    /* With a second rule, the frame is being built or removed, which no inlined method does. */
    uint64_t description =
        site->rules.count == 1 ? find_description(vm, blob, pc + interrupted) : 0;
    if (description) {
        site->is_described = blob->code + ff_hotspot_get(vm, description, HS_PC_OFFSET) == pc;
        count = read_scopes(vm, blob, ff_hotspot_get(vm, description, HS_PC_SCOPE), scopes);
    }
    site->may_be_return |=
        site->is_described || pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1];
    /* The method has called into its own stubs, and so is already on the stack as their caller. */
    if (interrupted && pc >= blob->stubs && blob->frame_size)
        return 0;
    if (!count)
        scopes[count++] = (struct ff_hotspot_scope){blob->function, 0};
    return count;
}

static const struct ff_hotspot_site *add_site(struct ff_hotspot *vm, uint64_t pc, bool interrupted)
{
    struct ff_hotspot_site site = {.blob = ff_hotspot_blob_at(vm, pc)};
    if (!site.blob)
        return NULL;
    struct ff_hotspot_code code =
        read_code(vm, site.blob, pc - FF_HOTSPOT_CODE_WINDOW, pc, pc + FF_HOTSPOT_CODE_WINDOW);
    size_t longest_call = FF_MIN(code.before.len, vm->arch->longest_call);
    site.may_be_return =
        (!code.after.len && ff_hotspot_exited(&vm->memory)) ||
        vm->arch->ends_in_call(ff_span_from(code.before, code.before.len - longest_call));
    site.call_target = vm->processor->call_target(code.before, pc);
    site.starts_with_record = vm->processor->starts_with_record(code.after);
    add_rules(vm, &site, pc, interrupted, code);

    struct ff_hotspot_scope scopes[MAX_SCOPES];
    if (site.blob->kind == FF_BLOB_COMPILED)
        site.scope_count = (uint32_t)describe_compiled(vm, &site, pc, interrupted, scopes);
    else
        scopes[site.scope_count++] =
            (struct ff_hotspot_scope){stub_at(vm, site.blob, pc - !interrupted), 0};

    struct ff_hotspot_cache *cache = &vm->cache;
    size_t size = site.scope_count * sizeof *scopes;
    struct ff_hotspot_site *copy = ff_arena_alloc(&cache->arena, sizeof site + size);
    if (!copy)
        return NULL;
    *copy = site;
    memcpy(copy->scopes, scopes, size);
    return FF_PUSH(cache->sites, copy) &&
                   ff_map_put(&cache->site_at, pc, interrupted, (uint32_t)cache->sites.count - 1)
               ? copy
               : NULL;
}

const struct ff_hotspot_site *ff_hotspot_site_at(struct ff_hotspot *vm, uint64_t pc,
                                                 bool interrupted)
{
    if (!ff_hotspot_heap_at(vm, pc))
        return NULL;
    uint32_t id = ff_map_get(&vm->cache.site_at, pc, interrupted);
    if (id != FF_NONE && ff_hotspot_blob_holds(vm, vm->cache.sites.items[id]->blob))
        return vm->cache.sites.items[id];
    return add_site(vm, pc, interrupted);
}
