#include "record/native/outer_stacks.h"

#include "arch/host.h"
#include "base/clock.h"
#include "os/process.h"

/* No sample tells what a thread did between the taking of a batch and the read of its stack. */
#define MAX_READ_DELAY (5 * FF_MILLISECOND)
#define FORGET_THREAD (2 * FF_SECOND)
enum {
    WORD = FF_ARCH_WORD,
    OVERLAP = 1024, /* the end of a copy, which is compared with the live stack */
    READS_REMEMBERED = 32,
    MAX_THREADS = 64,
};

struct ff_stack_mark {
    pid_t tid;
    int64_t time;
    uint64_t sp;
};

struct ff_outer_stack {
    pid_t tid;
    int64_t wanted, read; /* the last batches that had a cut stack, and for which this was read */
    uint64_t start;
    struct ff_buf bytes;
    uint64_t blocked_sp; /* or 0 */
    /* For the last reads, the outermost return address that had changed since the one before. */
    struct change {
        uint64_t address, old_value;
    } changes[READS_REMEMBERED];
    size_t comparisons;
};

struct copy {
    uint64_t start;
    struct ff_span bytes;
};

static uint64_t end_of(struct copy copy)
{
    return copy.start + copy.bytes.len;
}

static const char *bytes_at(struct copy copy, uint64_t address)
{
    return copy.bytes.ptr + (address - copy.start);
}

static uint64_t word_at(struct copy copy, uint64_t address)
{
    return *(const ff_unaligned_u64 *)bytes_at(copy, address);
}

static struct copy live_copy(const struct ff_outer_stack *thread)
{
    return (struct copy){thread->start, ff_buf_view(&thread->bytes)};
}

static uint64_t stack_pointer(const struct ff_raw_stack *stack)
{
    struct ff_registers registers = {0};
    ff_registers_from_perf(&registers, FF_HOST_ARCH, stack->register_mask, stack->registers);
    return registers.value[FF_REG_SP];
}

/* The highest address from `lowest` on where the copies differ and either points to code, or 0.
 * Other words are no guide: inner functions write to the variables of outer ones. */
static uint64_t outermost_change(struct ff_stacks *stacks, pid_t pid, struct copy a, struct copy b,
                                 uint64_t lowest)
{
    uint64_t mask = FF_HOST_ARCH->code_address_mask;
    lowest = FF_MAX(lowest, FF_MAX(a.start, b.start));
    for (uint64_t at = FF_MIN(end_of(a), end_of(b)) / WORD * WORD;
         at > lowest && at - lowest >= WORD;) {
        at -= WORD;
        uint64_t x = word_at(a, at), y = word_at(b, at);
        if (x != y && (ff_stacks_is_mapped(stacks, pid, x & mask) ||
                       ff_stacks_is_mapped(stacks, pid, y & mask)))
            return at;
    }
    return 0;
}

/* A --stack-size that the kernel can copy is left as it is. */
static size_t depth_wanted(const struct ff_outer_stacks *outer)
{
    size_t given = (size_t)outer->native->recording->options.stack_size;
    return !given ? FF_DEEP_STACK_SIZE : given > FF_DEFAULT_STACK_SIZE ? given : 0;
}

/* Reads from the deepest of the thread's samples in this batch, if it has any. */
static void read_live(struct ff_outer_stacks *outer, struct ff_outer_stack *thread,
                      struct ff_task *task)
{
    uint64_t start = UINT64_MAX, pc;
    for (size_t i = 0; i < outer->marks.count; i++)
        if (outer->marks.items[i].tid == task->tid)
            start = FF_MIN(start, outer->marks.items[i].sp);
    struct ff_buf fresh = outer->spare;
    fresh.len = 0;
    if (start == UINT64_MAX || ff_now(CLOCK_MONOTONIC) - outer->taken > MAX_READ_DELAY)
        return;
    if (ff_buf_reserve(&fresh, depth_wanted(outer)))
        fresh.len = ff_process_read(task->tid, start, fresh.data, depth_wanted(outer));
    if (ff_task_where(task, &thread->blocked_sp, &pc) != FF_TASK_BLOCKED)
        thread->blocked_sp = 0;
    if (thread->bytes.len) {
        struct copy before = live_copy(thread), after = {start, ff_buf_view(&fresh)};
        uint64_t address = outermost_change(outer->native->stacks, task->pid, before, after, 0);
        thread->changes[++thread->comparisons % READS_REMEMBERED] =
            (struct change){address, address ? word_at(before, address) : 0};
    }
    outer->spare = thread->bytes;
    thread->bytes = fresh;
    thread->start = start;
    thread->read = outer->taken;
}

void ff_outer_stacks_begin(struct ff_outer_stacks *outer)
{
    outer->marks.count = 0;
    outer->taken = ff_now(CLOCK_MONOTONIC);
}

void ff_outer_stacks_mark(struct ff_outer_stacks *outer, const struct ff_raw_stack *stack)
{
    if (!stack->registers)
        return;
    struct ff_stack_mark mark = {stack->tid, stack->time, stack_pointer(stack)};
    ff_profile_allocated(&outer->native->recording->profile, FF_PUSH(outer->marks, mark));
}

void ff_outer_stacks_read(struct ff_outer_stacks *outer)
{
    for (size_t i = outer->threads.count; i-- > 0;) {
        struct ff_outer_stack *thread = &outer->threads.items[i];
        struct ff_task *task = ff_task_find(&outer->native->tasks, thread->tid);
        if (task && !task->gone &&
            (outer->taken - thread->wanted < FORGET_THREAD || thread->read <= thread->wanted)) {
            read_live(outer, thread, task);
        } else {
            ff_buf_free(&thread->bytes);
            *thread = outer->threads.items[--outer->threads.count];
        }
    }
}

static struct ff_outer_stack *find_or_add(struct ff_outer_stacks *outer, struct ff_task *task)
{
    for (size_t i = 0; i < outer->threads.count; i++)
        if (outer->threads.items[i].tid == task->tid)
            return &outer->threads.items[i];
    if (outer->threads.count == MAX_THREADS ||
        !FF_PUSH(outer->threads, (struct ff_outer_stack){.tid = task->tid}))
        return NULL;
    struct ff_outer_stack *thread = &outer->threads.items[outer->threads.count - 1];
    read_live(outer, thread, task);
    return thread;
}

/* Whether the thread has been seen with its stack pointer above `address` since the sample. */
static bool has_returned_past(const struct ff_outer_stacks *outer,
                              const struct ff_outer_stack *thread, int64_t time, uint64_t address)
{
    for (size_t i = 0; i < outer->marks.count; i++) {
        const struct ff_stack_mark *mark = &outer->marks.items[i];
        if (mark->tid == thread->tid && mark->time > time && mark->sp > address)
            return true;
    }
    return thread->blocked_sp > address;
}

static bool has_stood_still(struct ff_stacks *stacks, pid_t pid,
                            const struct ff_outer_stack *thread, struct copy sample)
{
    struct copy live = live_copy(thread);
    uint64_t seam = end_of(sample), overlap = seam - OVERLAP;
    if (live.start > overlap || end_of(live) <= seam)
        return false;
    /* With no earlier read to go by, every byte must agree. */
    if (!thread->comparisons)
        return memcmp(bytes_at(sample, overlap), bytes_at(live, overlap), OVERLAP) == 0;
    if (thread->changes[thread->comparisons % READS_REMEMBERED].address >= seam)
        return false;
    /* Callers that take turns may have come and gone between two reads. */
    for (size_t i = 0; i < READS_REMEMBERED; i++) {
        struct change change = thread->changes[i];
        if (change.address >= seam && change.address + WORD <= end_of(live) &&
            word_at(live, change.address) == change.old_value)
            return false;
    }
    return !outermost_change(stacks, pid, sample, live, overlap);
}

bool ff_outer_stacks_join(struct ff_outer_stacks *outer, struct ff_task *task,
                          struct ff_raw_stack *stack)
{
    struct ff_outer_stack *thread =
        depth_wanted(outer) && stack->registers && stack->size >= OVERLAP ? find_or_add(outer, task)
                                                                          : NULL;
    if (!thread)
        return false;
    thread->wanted = outer->taken;
    struct copy sample = {stack_pointer(stack), {stack->bytes, stack->size}};
    if (thread->read != outer->taken ||
        has_returned_past(outer, thread, stack->time, end_of(sample) - OVERLAP) ||
        !has_stood_still(outer->native->stacks, task->pid, thread, sample))
        return false;
    outer->joined.len = 0;
    ff_buf_span(&outer->joined, sample.bytes);
    ff_buf_span(&outer->joined,
                ff_span_from(ff_buf_view(&thread->bytes), end_of(sample) - thread->start));
    if (outer->joined.failed)
        return false;
    stack->bytes = outer->joined.data;
    stack->size = outer->joined.len;
    return true;
}

void ff_outer_stacks_free(struct ff_outer_stacks *outer)
{
    for (size_t i = 0; i < outer->threads.count; i++)
        ff_buf_free(&outer->threads.items[i].bytes);
    free(outer->threads.items);
    free(outer->marks.items);
    ff_buf_free(&outer->spare);
    ff_buf_free(&outer->joined);
}
