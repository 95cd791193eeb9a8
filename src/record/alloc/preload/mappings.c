/* The process sends its own mappings, since it may be gone by the time its samples are read.
 * dl_iterate_phdr() would be simpler, but takes a lock that a fork can leave held for good. */
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/alloc/preload/preload.h"

/* Code that the loader did not map, such as a JIT's, is looked for this often, but for no more than
 * one part in SHARE of the time. */
#define REFRESH (100 * FF_MILLISECOND)
enum { SHARE = 200, MAX_LINE = 4096 + 256 };

_Atomic uint32_t ff_loads;
uintptr_t ff_loader_start, ff_loader_size;

void ff_find_loader(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_BASE);
    if (!header)
        return;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    ff_loader_start = (uintptr_t)header;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            ff_loader_size = segments[i].p_vaddr + segments[i].p_memsz;
}

/* The line ends in a newline. Loops stand in for <string.h> here, whose functions a sanitizer in
 * the program would intercept, and then take the reuse of a slot for a race. */
static bool is_executable(const char *line, size_t length)
{
    size_t space = 0;
    while (space + 4 < length && line[space] != ' ')
        space++;
    return space + 4 < length && line[space + 3] == 'x';
}

/* Reads until the message is full or the file ends, and returns the offset of the first line that
 * is yet to be sent, or -1 at the end. */
static off_t fill(struct ff_malloc_message *message, long fd, off_t offset)
{
    char *text = (char *)(message + 1);
    size_t kept = 0, end = 0; /* the line being read lies between them */
    long got = 1;
    while (ff_settings.payload - end > MAX_LINE &&
           (got = syscall(SYS_pread64, fd, text + end, ff_settings.payload - end, offset)) > 0) {
        offset += got;
        for (const char *from = text + end, *stop = from + got; from < stop; from++) {
            text[end++] = *from;
            if (*from == '\n')
                kept = end = is_executable(text + kept, end - kept) ? end : kept;
        }
    }
    message->length = (uint32_t)kept;
    return got > 0 && kept ? offset - (off_t)(end - kept) : -1;
}

/* Threads may do this at once: none can wait for another, nor send a sample ahead of the maps. */
void ff_describe(int64_t now)
{
    uint32_t state = ff_loads + 1;
    if (ff_process->described == state && now < ff_process->describe_at)
        return;
    ff_process->describe_at = now + REFRESH;
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    off_t offset = fd < 0 ? -1 : 0;
    for (struct ff_malloc_message *message;
         offset >= 0 && (message = ff_begin_message(FF_MALLOC_MAPS, now));) {
        offset = fill(message, fd, offset);
        ff_send(message);
    }
    if (fd >= 0)
        syscall(SYS_close, fd);
    if (offset < 0)
        ff_process->described = state;
    int64_t pause = (ff_now(CLOCK_MONOTONIC) - now) * SHARE;
    if (pause > REFRESH)
        ff_process->describe_at = now + pause;
}
