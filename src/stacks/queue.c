/* The queue is a ring of parts. The caller's thread fills them, a scout unwinds each, and the
 * caller's thread walks them in order. Rather than wait for a part, that thread is a scout too. */
#include "stacks/queue.h"

#include "base/parallel.h"
#include "stacks/state.h"

/* More scouts than this would outrun the walker. */
enum { MAX_SCOUTS = 8, MAX_PARTS = 16, SPARE_PARTS = 4 };
/* A part is full with this many samples, or once it keeps this many bytes in memory. */
enum { PART_SAMPLES = 256, PART_SIZE = 3 << 19 };
enum { KNOWN_THREADS = 64 };

struct entry {
    struct ff_stacks_sample sample; /* without a `stack`, only its time counts */
    struct ff_raw_stack stack;
    struct ff_stacks_unwound unwound;
    uint64_t weight;
    uint32_t event;
    bool is_unwound;
};

struct part {
    size_t count, size;
    struct entry entries[PART_SAMPLES];
    const char *lowest_lent;
    /* What the entries point to. A sample that does not fit starts the next part. */
    struct ff_buf copies;
    struct ff_stacks_thread *threads[KNOWN_THREADS]; /* copies, by their id */
    struct ff_stacks_process *last_process;          /* likewise */
    struct ff_map generators;
    FF_ARRAY(uint64_t) addresses;
    bool done; /* guarded by the lock */
};

struct scout {
    struct ff_stacks_scout own;
    struct ff_stacks_queue *queue;
    pthread_t thread;
    char apart[FF_CACHE_LINE]; /* from the next scout */
};

/* Part n is in parts[n % part_count]. */
struct ff_stacks_queue {
    struct ff_stacks *stacks;
    struct ff_unwinder *rules;       /* which the scouts share; NULL if there is only one */
    struct scout scouts[MAX_SCOUTS]; /* the first is the caller's thread */
    unsigned scout_count, max_scouts;
    size_t part_count, walked;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_result;
    size_t filled, claimed;
    bool closing;
    struct part parts[];
};

static struct part *part_at(struct ff_stacks_queue *queue, size_t number)
{
    return &queue->parts[number % queue->part_count];
}

/* `sp_mask` is the bit of SP among a sample's registers. */
static void prefetch_stack(const struct ff_stacks_scout *scout, const struct ff_raw_stack *stack,
                           uint64_t sp_mask)
{
    if (stack->registers && (stack->register_mask & sp_mask))
        ff_unwinder_prefetch(
            scout->unwinder, stack->bytes, stack->size,
            stack->registers[__builtin_popcountll(stack->register_mask & (sp_mask - 1))]);
}

static void unwind_part(struct ff_stacks_scout *scout, struct part *part)
{
    uint64_t sp_mask = scout->arch ? ff_perf_mask_of(scout->arch, FF_REG_BIT(FF_REG_SP)) : 0;
    scout->generators = &part->generators;
    part->addresses.count = 0;
    for (size_t i = 0; i < part->count; i++) {
        struct entry *entry = &part->entries[i];
        if (i + 1 < part->count && entry[1].sample.stack)
            prefetch_stack(scout, &entry[1].stack, sp_mask);
        entry->is_unwound =
            entry->sample.stack &&
            FF_RESERVE(part->addresses, part->addresses.count + FF_MAX_UNWOUND) &&
            ff_stacks_scout_unwind(scout, entry->sample.thread->process, &entry->stack,
                                   part->addresses.items + part->addresses.count,
                                   &entry->unwound.result);
        part->addresses.count += entry->is_unwound ? entry->unwound.result.count : 0;
    }
}

/* Call it with the lock held, which it gives up while it unwinds. */
static void unwind_next(struct ff_stacks_queue *queue, struct scout *scout)
{
    struct part *part = part_at(queue, queue->claimed++);
    pthread_mutex_unlock(&queue->lock);
    scout->own.arch = queue->stacks->walker.arch;
    unwind_part(&scout->own, part);
    ff_lock_soon(&queue->lock);
    part->done = true;
    pthread_cond_signal(&queue->has_result);
}

static void *run_scout(void *context)
{
    struct scout *scout = context;
    struct ff_stacks_queue *queue = scout->queue;
    pthread_mutex_lock(&queue->lock);
    while (!queue->closing) {
        if (queue->claimed < queue->filled)
            unwind_next(queue, scout);
        else
            pthread_cond_wait(&queue->has_work, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static bool add_scout(struct ff_stacks_queue *queue)
{
    struct scout *scout = &queue->scouts[queue->scout_count];
    *scout = (struct scout){.own = {.unwinder = ff_unwinder_new_sharing(queue->rules),
                                    .runtimes = queue->stacks->walker.runtimes.table},
                            .queue = queue};
    bool added =
        scout->own.unwinder &&
        (!queue->scout_count || pthread_create(&scout->thread, NULL, run_scout, scout) == 0);
    if (added) {
        queue->scout_count++;
    } else {
        ff_unwinder_free(scout->own.unwinder);
        queue->max_scouts = queue->scout_count;
    }
    return added;
}

struct ff_stacks_queue *ff_stacks_queue_new(struct ff_stacks *stacks)
{
    /* Reading, symbols and the tree keep one thread busy. */
    unsigned threads = ff_thread_count(stacks->options.threads);
    unsigned scouts = FF_MIN(FF_MAX(threads - 1, 1), MAX_SCOUTS);
    size_t parts = scouts > 1 ? FF_MIN(2 * scouts + SPARE_PARTS, MAX_PARTS) : 1;
    struct ff_stacks_queue *queue = calloc(1, sizeof *queue + parts * sizeof *queue->parts);
    if (!queue)
        return NULL;
    *queue = (struct ff_stacks_queue){.stacks = stacks,
                                      .rules = scouts > 1 ? ff_unwinder_new() : NULL,
                                      .max_scouts = scouts,
                                      .part_count = parts,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .has_work = PTHREAD_COND_INITIALIZER,
                                      .has_result = PTHREAD_COND_INITIALIZER};
    if (add_scout(queue))
        return queue;
    ff_stacks_queue_free(queue);
    return NULL;
}

void ff_stacks_queue_free(struct ff_stacks_queue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (unsigned i = 0; i < queue->scout_count; i++) {
        if (i)
            pthread_join(queue->scouts[i].thread, NULL);
        ff_unwinder_free(queue->scouts[i].own.unwinder);
        ff_map_free(&queue->scouts[i].own.unnamed);
    }
    for (struct part *part = queue->parts; part < queue->parts + queue->part_count; part++) {
        ff_buf_free(&part->copies);
        ff_map_free(&part->generators);
        free(part->addresses.items);
    }
    ff_unwinder_free(queue->rules);
    free(queue);
}

static void walk_part(struct ff_stacks *stacks, struct part *part)
{
    const uint64_t *addresses = part->addresses.items;
    for (struct entry *entry = part->entries;
         entry < part->entries + part->count && !stacks->failed; entry++) {
        ff_stacks_walker_pass_time(&stacks->walker, entry->sample.time);
        if (entry->is_unwound) {
            entry->unwound.addresses = addresses;
            addresses += entry->unwound.result.count;
            if (part->generators.count == stacks->walker.generators.count)
                entry->sample.hints.unwound = &entry->unwound;
        }
        if (entry->sample.stack)
            ff_stacks_walk_sample(stacks, &entry->sample, entry->event, entry->weight);
    }
    part->count = part->size = part->copies.len = 0;
    part->lowest_lent = NULL;
    part->last_process = NULL;
    memset(part->threads, 0, sizeof part->threads);
}

/* Walks the parts that are unwound, and goes on until no more than `allowed` are left. */
static void walk_parts(struct ff_stacks_queue *queue, size_t allowed)
{
    ff_lock_soon(&queue->lock);
    for (struct part *oldest; (oldest = part_at(queue, queue->walked))->done ||
                              queue->filled - queue->walked > allowed;) {
        if (oldest->done) {
            oldest->done = false;
            pthread_mutex_unlock(&queue->lock);
            walk_part(queue->stacks, oldest);
            queue->walked++;
            ff_lock_soon(&queue->lock);
        } else if (queue->claimed < queue->filled) {
            unwind_next(queue, &queue->scouts[0]);
        } else {
            pthread_cond_wait(&queue->has_result, &queue->lock);
        }
    }
    pthread_mutex_unlock(&queue->lock);
}

/* The walker's map only grows, so a copy of its size is up to date. One that is not, because memory
 * ran out, makes the walker do the part itself. */
static void copy_generators(struct ff_map *copy, const struct ff_map *generators)
{
    if (copy->count == generators->count)
        return;
    ff_map_free(copy);
    size_t size = (generators->mask + 1) * sizeof *generators->slots;
    struct ff_map_slot *slots = malloc(size);
    if (slots)
        *copy = (struct ff_map){memcpy(slots, generators->slots, size), generators->mask,
                                generators->count};
}

/* Hands the part that is being filled to the scouts, and frees the next one. */
static void close_part(struct ff_stacks_queue *queue)
{
    /* Waking a thread is slow, so scouts sleep until there is more than one part for them. */
    enum { WORTH_A_SCOUT = 3 };
    copy_generators(&part_at(queue, queue->filled)->generators, &queue->stacks->walker.generators);
    ff_lock_soon(&queue->lock);
    bool wanted = ++queue->filled - queue->claimed >= WORTH_A_SCOUT;
    pthread_mutex_unlock(&queue->lock);
    if (wanted)
        pthread_cond_signal(&queue->has_work);
    if (wanted && queue->scout_count < queue->max_scouts)
        add_scout(queue);
    walk_parts(queue, queue->part_count - 1);
}

void ff_stacks_queue_drain(struct ff_stacks_queue *queue)
{
    if (part_at(queue, queue->filled)->count)
        close_part(queue);
    walk_parts(queue, 0);
}

/* A part with room for one more entry, and for `size` bytes of copies. NULL if memory ran out. */
static struct part *part_with_room(struct ff_stacks_queue *queue, size_t size)
{
    enum { USUAL_COPIES = 512 << 10 };
    struct part *part = part_at(queue, queue->filled);
    if (part->count == PART_SAMPLES || part->size >= PART_SIZE ||
        (part->copies.len && part->copies.capacity - part->copies.len <= size)) {
        close_part(queue);
        part = part_at(queue, queue->filled);
    }
    return part->copies.len || ff_buf_reserve(&part->copies, FF_MAX(2 * size, USUAL_COPIES)) ? part
                                                                                             : NULL;
}

bool ff_stacks_queue_time(struct ff_stacks_queue *queue, uint64_t time)
{
    struct part *part = part_with_room(queue, 0);
    if (part)
        part->entries[part->count++].sample = (struct ff_stacks_sample){.time = time};
    return part != NULL;
}

/* Each copy may be padded by up to a word. */
static void *copy_into(struct part *part, const void *bytes, size_t size)
{
    char *copy = part->copies.data + part->copies.len;
    if (size)
        memcpy(copy, bytes, size);
    part->copies.len += (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    return copy;
}

static struct ff_stacks_process *copy_process(struct part *part,
                                              const struct ff_stacks_process *process)
{
    struct ff_stacks_process *copy = part->last_process;
    if (copy && ff_stacks_process_is_as(copy, process))
        return copy;
    copy = part->last_process = copy_into(part, process, sizeof *process);
    copy->space.items =
        copy_into(part, process->space.items, process->space.count * sizeof *process->space.items);
    return copy;
}

static struct ff_stacks_thread *copy_thread(struct part *part,
                                            const struct ff_stacks_thread *thread)
{
    struct ff_stacks_thread **known =
        &part->threads[(uint32_t)thread->identity.tid % KNOWN_THREADS];
    if (!*known || (*known)->stamp != thread->stamp ||
        !ff_stacks_process_is_as((*known)->process, thread->process)) {
        *known = copy_into(part, thread, sizeof *thread);
        (*known)->process = copy_process(part, thread->process);
    }
    return *known;
}

bool ff_stacks_queue_add(struct ff_stacks_queue *queue, const struct ff_stacks_sample *sample,
                         uint32_t event, uint64_t weight)
{
    enum { PADDING = 8 * sizeof(uint64_t) };
    const struct ff_raw_stack *stack = sample->stack;
    const struct ff_stacks_process *process = sample->thread->process;
    size_t chain_size = stack->depth * sizeof *stack->chain;
    size_t registers_size =
        (size_t)__builtin_popcountll(stack->register_mask) * sizeof *stack->registers;
    size_t task_size = sizeof *sample->thread + sizeof *process +
                       process->space.count * sizeof *process->space.items;
    struct part *part = part_at(queue, queue->filled);
    /* The sample takes the place of the entry that has only its time. */
    if (part->count && !part->entries[part->count - 1].sample.stack)
        part->count--;
    part = part_with_room(queue, chain_size + registers_size + task_size + sample->hints.calls.len +
                                     (sample->hints.lent ? 0 : stack->size) + PADDING);
    if (!part)
        return false;
    struct entry *entry = &part->entries[part->count++];
    entry->sample = *sample;
    entry->stack = *stack;
    entry->event = event;
    entry->weight = weight;
    entry->sample.stack = &entry->stack;
    entry->sample.thread = copy_thread(part, sample->thread);
    entry->sample.hints.calls.ptr =
        copy_into(part, sample->hints.calls.ptr, sample->hints.calls.len);
    entry->stack.chain = copy_into(part, stack->chain, chain_size);
    if (stack->registers)
        entry->stack.registers = copy_into(part, stack->registers, registers_size);
    if (!sample->hints.lent)
        entry->stack.bytes = copy_into(part, stack->bytes, stack->size);
    else if (!part->lowest_lent || (const char *)stack->bytes < part->lowest_lent)
        part->lowest_lent = stack->bytes;
    part->size += sample->hints.lent;
    return true;
}

const void *ff_stacks_queue_lowest_lent(const struct ff_stacks_queue *queue)
{
    const char *lowest = NULL;
    for (const struct part *part = queue->parts; part < queue->parts + queue->part_count; part++)
        if (part->lowest_lent && (!lowest || part->lowest_lent < lowest))
            lowest = part->lowest_lent;
    return lowest;
}
