#include "stacks/walker.h"

#include "arch/host.h"
#include "stacks/jitdumps.h"
#include "unwind/unwind.h"

enum { SITE_CACHE_SIZE = 1 << 15 };

/* Kernel addresses are looked up unadjusted: its chains mix return addresses with interrupted ones,
 * and have no inlined frames. A foreign address is a guest's or the hypervisor's. A described one
 * is no address, but a place in the runtimes' descriptions. */
enum tag { EXACT, RETURN, KERNEL, FOREIGN, DESCRIBED, TAG_COUNT };

struct ff_stacks_cached_site {
    uint64_t address, stamp;
    uint32_t site;
    uint32_t last_epoch; /* the last `jit_epoch` in which it holds */
};

/* A run of addresses, leaf first. */
struct part {
    const ff_unaligned_u64 *addresses;
    size_t count, stride;
    enum tag first, rest;
};

struct parts {
    struct part kernel, user, calls;
    const bool *described; /* if set, says which user addresses are DESCRIBED */
};

bool ff_stacks_walker_init(struct ff_stacks_walker *walker, struct ff_stacks_modules *modules,
                           bool addrs)
{
    walker->modules = modules;
    walker->arch = FF_HOST_ARCH;
    walker->addrs = addrs;
    walker->kernel_stamp = walker->jit_epoch = 1;
    walker->cached = ff_zeroed(SITE_CACHE_SIZE, sizeof *walker->cached);
    return walker->cached != NULL;
}

static void free_trace(struct ff_stacks_trace *trace)
{
    free(trace->addresses.items);
    free(trace->tags.items);
}

void ff_stacks_walker_restart(struct ff_stacks_walker *walker)
{
    ff_stacks_forget_descriptions(&walker->runtimes);
    ff_map_free(&walker->sites);
    memset(walker->walks, 0, sizeof walker->walks);
    memset(walker->cached, 0, SITE_CACHE_SIZE * sizeof *walker->cached);
    for (size_t i = 0; i < FF_STACKS_LANES; i++)
        walker->lanes[i].thread_stamp = 0;
}

void ff_stacks_walker_free(struct ff_stacks_walker *walker)
{
    for (size_t i = 0; i < FF_STACKS_LANES; i++) {
        free_trace(&walker->lanes[i].trace);
        free(walker->lanes[i].sites.items);
    }
    free_trace(&walker->trace);
    if (walker->unwinder)
        ff_unwinder_free(walker->unwinder);
    ff_map_free(&walker->sites);
    free(walker->unwound);
    free(walker->described);
    ff_map_free(&walker->generators);
    free(walker->yielded);
    ff_stacks_forget_descriptions(&walker->runtimes);
    free(walker->cached);
    free(walker->ksymbols.items);
    free(walker->jits.items);
}

bool ff_stacks_walker_add_kernel_code(struct ff_stacks_walker *walker,
                                      struct ff_stacks_region region)
{
    walker->kernel_stamp++;
    return region.module && ff_stacks_space_add(&walker->ksymbols, region);
}

bool ff_stacks_walker_watch(struct ff_stacks_walker *walker, struct ff_stacks_module *jit)
{
    if (jit->listed || (walker->replays_jit && !jit->used))
        return true;
    jit->listed = FF_PUSH(walker->jits, jit);
    return jit->listed;
}

void ff_stacks_walker_pass_time(struct ff_stacks_walker *walker, uint64_t time)
{
    walker->time = time;
    if (!walker->replays_jit || time < walker->jit_time + FF_JIT_TICK)
        return;
    for (size_t i = 0; i < walker->jits.count; i++)
        if (!walker->jits.items[i]->is_jitdump && ff_jit_tick(walker->jits.items[i]->binary))
            walker->jit_epoch++;
    walker->jit_time = time;
}

static struct ff_stacks_site site_at(struct ff_stacks_walker *walker,
                                     const struct ff_stacks_process *process, uint64_t address,
                                     enum tag tag)
{
    if (tag == DESCRIBED) {
        const struct ff_stacks_description *description =
            walker->runtimes.descriptions.items[address];
        return (struct ff_stacks_site){.module = description->module, .description = description};
    }
    const ff_stacks_space *space = tag == KERNEL ? &walker->ksymbols : &process->space;
    const struct ff_stacks_region *region =
        tag == FOREIGN ? NULL : ff_stacks_space_find(space, address);
    struct ff_stacks_site dumped;
    if (process->jitdump && tag <= RETURN &&
        ff_stacks_jitdump_site(process->jitdump, region, address, tag == RETURN, &dumped))
        return dumped;
    /* Replay needs the samples from the program's start. Otherwise the map's last line wins. */
    if (region && region->module->type == FF_MODULE_JIT && !region->module->is_jitdump &&
        walker->replays_jit && process->seen_exec) {
        bool outdated = false;
        uint64_t within = address - (tag == RETURN);
        uint64_t place = ff_jit_place(region->module->binary, within, &outdated);
        walker->jit_epoch += outdated;
        if (place != within)
            return (struct ff_stacks_site){.module = region->module, .place = place};
    }
    /* The kernel is described as late as can be, since a pipe tells of it among the records. */
    if (region && region->module->type == FF_MODULE_KERNEL && !region->module->binary) {
        if (!(region->module->kernel = ff_stacks_kernel_module(walker->modules)))
            return (struct ff_stacks_site){0};
        region->module->binary = region->module->kernel->binary;
    }
    if (region)
        return (struct ff_stacks_site){
            .module = region->module, .place = address + region->bias, .returns = tag == RETURN};
    if (tag == KERNEL)
        return (struct ff_stacks_site){.module = ff_stacks_kernel_module(walker->modules),
                                       .place = address};
    return (struct ff_stacks_site){.module = walker->modules->all.items[0],
                                   .place = walker->addrs ? address : 0};
}

/* FF_NONE if memory ran out. */
static uint32_t number_site(struct ff_stacks_walker *walker, struct ff_stacks_site site,
                            struct ff_stacks_batch *batch)
{
    if (!site.module)
        return FF_NONE;
    uint64_t key = (uint64_t)site.jit_address << 32 | (site.module->id * 2 + site.returns);
    uint32_t id = ff_map_get(&walker->sites, key, site.place);
    if (id != FF_NONE)
        return id;
    id = (uint32_t)walker->sites.count;
    site.module->used = true;
    bool added =
        (site.module->type != FF_MODULE_JIT || ff_stacks_walker_watch(walker, site.module)) &&
        FF_RESERVE(batch->sites, batch->sites.count + 1) &&
        ff_map_put(&walker->sites, key, site.place, id) && FF_PUSH(batch->sites, site);
    return added ? id : FF_NONE;
}

static inline uint64_t stamp_of(const struct ff_stacks_walker *walker,
                                const struct ff_stacks_process *process, enum tag tag)
{
    return (tag == KERNEL ? walker->kernel_stamp : process->stamp) * TAG_COUNT + tag;
}

static uint32_t cache_site(struct ff_stacks_walker *walker, const struct ff_stacks_process *process,
                           uint64_t address, enum tag tag, struct ff_stacks_cached_site *cached,
                           struct ff_stacks_batch *batch)
{
    struct ff_stacks_site site = site_at(walker, process, address, tag);
    bool jit = site.module && site.module->type == FF_MODULE_JIT;
    site.jit_address = jit && walker->offsets ? (uint32_t)address : 0;
    *cached = (struct ff_stacks_cached_site){address, stamp_of(walker, process, tag),
                                             number_site(walker, site, batch),
                                             jit ? walker->jit_epoch : UINT32_MAX};
    return cached->site;
}

/* Fills in the sites of the walker's trace from `first` on. False if memory ran out. */
static bool find_sites(struct ff_stacks_walker *walker, const struct ff_stacks_process *process,
                       size_t first, uint32_t *sites, struct ff_stacks_batch *batch)
{
    const uint64_t *addresses = walker->trace.addresses.items;
    const uint8_t *tags = walker->trace.tags.items;
    size_t depth = walker->trace.addresses.count;
    struct ff_stacks_cached_site *cache = walker->cached;
    uint64_t stamps[TAG_COUNT];
    for (enum tag tag = 0; tag < TAG_COUNT; tag++)
        stamps[tag] = stamp_of(walker, process, tag);
    /* At first `sites` has the places in the cache, so that the misses overlap. */
    for (size_t i = first; i < depth; i++) {
        sites[i] = (ff_hash_pair(addresses[i], stamps[tags[i]]) >> 32) % SITE_CACHE_SIZE;
        ff_prefetch(&cache[sites[i]]);
    }
    for (size_t i = first; i < depth; i++) {
        struct ff_stacks_cached_site *cached = &cache[sites[i]];
        if (cached->address == addresses[i] && cached->stamp == stamps[tags[i]] &&
            cached->last_epoch >= walker->jit_epoch)
            sites[i] = cached->site;
        else if ((sites[i] = cache_site(walker, process, addresses[i], tags[i], cached, batch)) ==
                 FF_NONE)
            return false;
    }
    return true;
}

/* Junk in a user chain can look like a marker, so the chain ends with its first user part. */
static struct parts split_chain(const struct ff_raw_stack *stack)
{
    struct parts parts = {0};
    const ff_unaligned_u64 *chain = stack->chain;
    for (size_t at = 0, end; at < stack->depth; at = end) {
        uint64_t context = chain[at] >= PERF_CONTEXT_MAX ? chain[at++] : PERF_CONTEXT_USER;
        if (context == PERF_CONTEXT_USER) {
            end = stack->depth;
            enum tag first = stack->from_return && !parts.kernel.count ? RETURN : EXACT;
            if (at < end)
                parts.user = (struct part){chain + at, end - at, 1, first, RETURN};
            break;
        }
        for (end = at; end < stack->depth && chain[end] < PERF_CONTEXT_MAX;)
            end++;
        enum tag tag = context == PERF_CONTEXT_KERNEL ? KERNEL : FOREIGN;
        if (!parts.kernel.count && context != FF_CHAIN_DEFERRED)
            parts.kernel = (struct part){chain + at, end - at, 1, tag, tag};
    }
    return parts;
}

/* With frame pointers, perf records the link register beside the chain. */
static void restore_caller(struct ff_stacks_walker *walker, const struct ff_stacks_thread *thread,
                           const struct ff_unwind_input *input, struct part *user)
{
    if (!user->count || user->count >= FF_MAX_UNWOUND)
        return;
    uint64_t leaf = user->addresses[0], next = user->count > 1 ? user->addresses[1] : 0;
    uint64_t caller = ff_stacks_skipped_caller(walker, thread, input, leaf, next);
    if (!caller)
        return;
    memcpy(walker->unwound + 1, (const void *)user->addresses, user->count * sizeof leaf);
    walker->unwound[0] = leaf;
    walker->unwound[1] = caller;
    user->addresses = walker->unwound;
    user->count++;
}

/* Replaces the user part and `fault`, unless the chain got further. */
static void take_unwound(struct ff_stacks_unwound unwound, struct parts *parts,
                         enum ff_stacks_fault *fault)
{
    static const enum ff_stacks_fault faults[] = {[FF_UNWIND_COMPLETE] = FF_FAULT_NONE,
                                                  [FF_UNWIND_TRUNCATED] = FF_FAULT_SHORT_COPY,
                                                  [FF_UNWIND_NO_RULE] = FF_FAULT_NO_RULE,
                                                  [FF_UNWIND_TOO_DEEP] = FF_FAULT_CUT};
    struct ff_unwind_result result = unwound.result;
    if (result.end == FF_UNWIND_COMPLETE || parts->described || result.count >= parts->user.count) {
        parts->user = (struct part){unwound.addresses, result.count, 1, EXACT, EXACT};
        *fault = faults[result.end];
    }
}

static bool unwind(struct ff_stacks_walker *walker, struct ff_stacks_thread *thread,
                   const struct ff_raw_stack *stack, struct parts *parts,
                   enum ff_stacks_fault *fault)
{
    if (!walker->unwinder)
        walker->unwinder = ff_unwinder_new();
    if (!walker->unwound)
        walker->unwound = malloc(FF_MAX_UNWOUND * sizeof *walker->unwound);
    if (!walker->unwinder || !walker->unwound)
        return false;
    struct ff_unwind_input input = {
        .arch = walker->arch, .stack = stack->bytes ? stack->bytes : "", .stack_size = stack->size};
    if (stack->registers) {
        ff_registers_from_perf(&input.registers, input.arch, stack->register_mask,
                               stack->registers);
    } else {
        ff_register_set(&input.registers, FF_REG_PC, stack->pc);
        ff_register_set(&input.registers, FF_REG_SP, stack->sp);
    }
    if (!stack->size && !stack->narrow && parts->user.count &&
        ff_register_known(&input.registers, FF_REG_LINK)) {
        restore_caller(walker, thread, &input, &parts->user);
        return true;
    }
    /* A kernel thread that works for a process has user registers, all of them zero. */
    uint64_t needed = FF_REG_BIT(FF_REG_PC) | FF_REG_BIT(FF_REG_SP);
    if ((input.registers.known & needed) != needed || !input.registers.value[FF_REG_PC])
        return true;
    struct ff_unwind_result result = {.count = 1, .end = FF_UNWIND_NO_RULE};
    walker->unwound[0] = input.registers.value[FF_REG_PC];
    if (!stack->narrow && !ff_stacks_unwind(walker, thread, stack, &input, &result))
        return false;
    walker->depth = result.depth;
    if (!stack->narrow && thread->process->attachment.runtime)
        parts->described = walker->described;
    take_unwound((struct ff_stacks_unwound){result, walker->unwound}, parts, fault);
    if (stack->narrow && *fault == FF_FAULT_NO_RULE)
        *fault = FF_FAULT_NARROW;
    return true;
}

static void append(struct ff_stacks_trace *trace, const struct part *part)
{
    size_t start = trace->addresses.count, count = part->count;
    if (!count)
        return;
    uint64_t *into = trace->addresses.items + start;
    for (size_t i = 0; i < count; i++)
        into[i] = part->addresses[(count - 1 - i) * part->stride];
    memset(trace->tags.items + start, part->rest, count);
    trace->tags.items[start + count - 1] = (uint8_t)part->first;
    trace->addresses.count += count;
}

static size_t shared_depth(const struct ff_stacks_trace *a, const struct ff_stacks_trace *b)
{
    size_t depth = 0, limit = FF_MIN(a->addresses.count, b->addresses.count);
    while (depth < limit && a->addresses.items[depth] == b->addresses.items[depth] &&
           a->tags.items[depth] == b->tags.items[depth])
        depth++;
    return depth;
}

/* Sends the walker's trace as a change to the thread's lane. */
static bool send_trace(struct ff_stacks_walker *walker, const struct ff_stacks_thread *thread,
                       struct ff_stacks_item item, struct ff_stacks_batch *batch)
{
    const struct ff_stacks_process *process = thread->process;
    struct ff_stacks_trace trace = walker->trace;
    item.lane = (uint32_t)thread->identity.tid % FF_STACKS_LANES;
    struct ff_stacks_lane *lane = &walker->lanes[item.lane];
    size_t depth = trace.addresses.count, known = 0;
    if (lane->thread_stamp == thread->stamp && lane->space_stamp == process->stamp &&
        lane->jit_epoch == walker->jit_epoch && lane->kernel_stamp == walker->kernel_stamp)
        known = shared_depth(&trace, &lane->trace);
    item.new_thread = lane->thread_stamp != thread->stamp || lane->cuts != walker->cuts;
    item.kept = item.new_thread ? 0 : (uint32_t)known;
    item.added = (uint32_t)depth - item.kept;
    lane->thread_stamp = 0;
    lane->jit_epoch = walker->jit_epoch;
    if (!FF_RESERVE(lane->sites, depth + 1) ||
        !FF_RESERVE(batch->path, batch->path.count + item.added + 1) ||
        !FF_RESERVE(batch->items, batch->items.count + 1) ||
        !find_sites(walker, process, known, lane->sites.items, batch) ||
        (item.new_thread && !FF_PUSH(batch->threads, thread->identity)))
        return false;
    memcpy(batch->path.items + batch->path.count, lane->sites.items + item.kept,
           item.added * sizeof *batch->path.items);
    batch->path.count += item.added;
    batch->items.items[batch->items.count++] = item;
    walker->trace = lane->trace;
    lane->trace = trace;
    lane->thread_stamp = thread->stamp;
    lane->space_stamp = process->stamp;
    lane->kernel_stamp = walker->kernel_stamp;
    lane->cuts = walker->cuts;
    return true;
}

static enum ff_stacks_fault suspect_chain(const struct ff_raw_stack *stack,
                                          const struct ff_stacks_hints *hints,
                                          const struct parts *parts)
{
    if (stack->chain_cut)
        return FF_FAULT_CUT;
    if (hints->chainless)
        return FF_FAULT_NO_CHAIN;
    if (hints->chain_limit && parts->kernel.count + parts->user.count == hints->chain_limit)
        return hints->from_bpf ? FF_FAULT_AT_BPF_LIMIT : FF_FAULT_AT_LIMIT;
    return parts->user.count ? FF_FAULT_NO_POINTER : FF_FAULT_NONE;
}

bool ff_stacks_walk(struct ff_stacks_walker *walker, struct ff_stacks_thread *thread,
                    const struct ff_raw_stack *stack, const struct ff_stacks_hints *hints,
                    struct ff_stacks_batch *batch)
{
    walker->walks[thread->process->language]++;
    walker->depth = 0;
    walker->outgrew_copy = false;
    if (thread->process->jitdump)
        ff_stacks_seek_jitdump(walker, thread->process->jitdump, stack);
    struct parts parts = split_chain(stack);
    enum ff_stacks_fault fault = suspect_chain(stack, hints, &parts);
    if (hints->calls.len) {
        size_t size = sizeof(struct perf_branch_entry);
        parts.calls = (struct part){(const ff_unaligned_u64 *)hints->calls.ptr,
                                    hints->calls.len / size, size / sizeof(uint64_t), EXACT, EXACT};
        parts.user.count = FF_MIN(parts.user.count, 1);
        fault = FF_FAULT_NONE;
    } else if (hints->unwound) {
        take_unwound(*hints->unwound, &parts, &fault);
    } else if (walker->arch && (stack->registers || stack->pc) &&
               !unwind(walker, thread, stack, &parts, &fault)) {
        return false;
    }
    struct ff_stacks_trace *trace = &walker->trace;
    size_t user_depth = parts.calls.count + parts.user.count;
    if (!FF_RESERVE(trace->addresses, user_depth + parts.kernel.count) ||
        !FF_RESERVE(trace->tags, user_depth + parts.kernel.count))
        return false;
    trace->addresses.count = 0;
    append(trace, &parts.calls);
    append(trace, &parts.user);
    for (size_t i = 0; parts.described && i < parts.user.count; i++)
        trace->tags.items[user_depth - 1 - i] = parts.described[i] ? DESCRIBED : EXACT;
    append(trace, &parts.kernel);
    struct ff_stacks_item item = {.user_depth = (uint32_t)user_depth, .fault = (uint8_t)fault};
    return send_trace(walker, thread, item, batch);
}
