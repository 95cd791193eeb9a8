/* The profiled program's side of the shared memory described in wire.h. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/alloc/preload/preload.h"

struct ff_malloc_shared *ff_shared;
struct ff_malloc_settings ff_settings;
struct ff_process *ff_process;

static _Atomic enum ff_link link_state;

void *ff_map_private(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    if (madvise(memory, size, MADV_WIPEONFORK) == 0)
        return memory;
    munmap(memory, size);
    return NULL;
}

static uint64_t read_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}

/* A shell has a getenv() of its own, which may allocate. */
static const char *find_address(void)
{
    static const char key[] = FF_MALLOC_VARIABLE "=";
    for (char **entry = environ; *entry; entry++) {
        size_t same = 0;
        while (key[same] && key[same] == (*entry)[same])
            same++;
        if (!key[same])
            return *entry + same;
    }
    return "";
}

static bool attach(void)
{
    const char *address = find_address();
    int id = (int)read_number(&address);
    if (*address++ != ':')
        return false;
    struct ff_malloc_shared *shared = shmat(id, NULL, 0);
    if (shared == (void *)-1)
        return false;
    ff_settings = shared->settings;
    if (ff_settings.token != read_number(&address) || shared->closed ||
        !(ff_process = ff_map_private(sizeof *ff_process))) {
        shmdt(shared);
        return false;
    }
    madvise(shared, ff_malloc_slot_offset(&ff_settings, ff_settings.slots), MADV_DONTDUMP);
    ff_shared = shared;
    ff_find_loader();
    if (ff_settings.live && !ff_start_tracking())
        return false;
    ff_process->image = ++shared->images;
    return true;
}

enum ff_link ff_connect(void)
{
    enum ff_link state = link_state;
    /* The loader can allocate before the C library has its environment. */
    if (state == FF_LINK_PENDING && environ &&
        atomic_compare_exchange_strong(&link_state, &state, FF_LINK_BUSY))
        link_state = state = attach() ? FF_LINK_UP : FF_LINK_DOWN;
    return state == FF_LINK_UP && ff_shared->closed ? FF_LINK_DOWN : state;
}

uint32_t ff_backlog(void)
{
    uint32_t word = 0;
    while (word < ff_settings.slots / 64 && ff_shared->taken[word] == UINT64_MAX)
        word++;
    return word * 64;
}

/* The lowest free slot is the likeliest to have its pages mapped and cached. */
static struct ff_malloc_message *take_slot(void)
{
    for (size_t word = 0; word < ff_settings.slots / 64; word++)
        for (uint64_t taken = ff_shared->taken[word]; taken != UINT64_MAX;) {
            unsigned bit = (unsigned)__builtin_ctzll(~taken);
            if (atomic_compare_exchange_weak(&ff_shared->taken[word], &taken,
                                             taken | UINT64_C(1) << bit))
                return (void *)((char *)ff_shared +
                                ff_malloc_slot_offset(&ff_settings, word * 64 + bit));
        }
    return NULL;
}

struct ff_malloc_message *ff_begin_message(enum ff_malloc_kind kind, int64_t time)
{
    uint32_t image = ff_process->image;
    if (!image) {
        uint32_t fresh = ++ff_shared->images;
        if (atomic_compare_exchange_strong(&ff_process->image, &image, fresh))
            image = fresh;
    }
    if (!ff_process->pid)
        ff_process->pid = (int32_t)syscall(SYS_getpid);
    if (ff_thread.image != image) {
        ff_thread.image = image;
        ff_thread.tid = (int32_t)syscall(SYS_gettid);
    }
    struct ff_malloc_message *message = take_slot();
    if (message)
        *message = (struct ff_malloc_message){.time = time,
                                              .image = image,
                                              .pid = ff_process->pid,
                                              .tid = ff_thread.tid,
                                              .kind = kind};
    return message;
}

void ff_send(struct ff_malloc_message *message)
{
    size_t slot = (size_t)((char *)message - (char *)(ff_shared + 1)) /
                  (sizeof *message + ff_settings.payload);
    message->sequence = ff_shared->sequence++;
    ff_shared->ready[slot / 64] |= UINT64_C(1) << slot % 64;
}
