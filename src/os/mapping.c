#include "os/mapping.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/pages.h"
#include "os/address_limit.h"

enum { MAX_MAPPINGS = 64 };
/* Under `ulimit -v`, a file may take only a small part of the addresses. */
enum { LIMIT_OVER_SIZE = 16 };

struct ff_file_mapping {
    atomic_bool in_use, lost;
    _Atomic(char *) bytes; /* NULL until `size` is set */
    atomic_size_t size;
    char *reserved;
};

/* The handler's state. */
static struct ff_file_mapping mappings[MAX_MAPPINGS];
static struct sigaction earlier;
static size_t page_size;

static void *map_zeros(void *address, size_t size)
{
    return mmap(address, size, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1, 0);
}

/* Puts zeros in place of the rest of the file, so that the read succeeds when it is tried again. */
static bool rescue(const void *address)
{
    for (struct ff_file_mapping *mapping = mappings; mapping < mappings + MAX_MAPPINGS; mapping++) {
        char *bytes = mapping->bytes;
        if (bytes && (uintptr_t)address - (uintptr_t)bytes < mapping->size) {
            mapping->lost = true;
            size_t kept = (size_t)((const char *)address - bytes) / page_size * page_size;
            return map_zeros(bytes + kept, mapping->size - kept) != MAP_FAILED;
        }
    }
    return false;
}

static void on_bus_error(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    bool is_fault = info->si_code > 0;
    if (!is_fault || !rescue(info->si_addr)) {
        /* A fault happens again on return. */
        sigaction(signal, &earlier, NULL);
        if (!is_fault)
            raise(signal);
    }
    errno = saved;
}

void ff_allow_file_mappings(void)
{
    page_size = (size_t)getpagesize();
    /* An ignored signal stays so for the programs that we start, and a handler would undo that. */
    if (sigaction(SIGBUS, NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
                  NULL);
}

static bool is_guarded(void)
{
    struct sigaction now;
    sigset_t blocked;
    return sigaction(SIGBUS, NULL, &now) == 0 && now.sa_sigaction == on_bus_error &&
           pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGBUS);
}

struct ff_file_mapping *ff_file_mapping_open(int fd, size_t size)
{
    if (!is_guarded() || size > ff_address_limit() / LIMIT_OVER_SIZE)
        return NULL;
    struct ff_file_mapping *mapping = mappings;
    while (atomic_exchange(&mapping->in_use, true))
        if (++mapping == mappings + MAX_MAPPINGS)
            return NULL;
    mapping->lost = false;
    mapping->size = size;
    /* Where the page cache has huge pages, an aligned mapping takes each in one step. */
    mapping->reserved = map_zeros(NULL, size + FF_HUGE_PAGE);
    if (mapping->reserved == MAP_FAILED) {
        mapping->in_use = false;
        return NULL;
    }
    mapping->bytes = mapping->reserved + -(uintptr_t)mapping->reserved % FF_HUGE_PAGE;
    if (mmap(mapping->bytes, size, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0) != MAP_FAILED)
        return mapping;
    ff_file_mapping_close(mapping);
    return NULL;
}

const char *ff_file_mapping_bytes(const struct ff_file_mapping *mapping)
{
    return mapping->bytes;
}

bool ff_file_mapping_lost(const struct ff_file_mapping *mapping)
{
    return mapping->lost;
}

void ff_file_mapping_drop(const struct ff_file_mapping *mapping, size_t offset, size_t size)
{
    size_t lead = offset % page_size;
    (void)madvise(mapping->bytes + offset - lead, size + lead, MADV_DONTNEED);
}

void ff_file_mapping_close(struct ff_file_mapping *mapping)
{
    if (!mapping)
        return;
    mapping->bytes = NULL;
    munmap(mapping->reserved, mapping->size + FF_HUGE_PAGE);
    mapping->in_use = false;
}
