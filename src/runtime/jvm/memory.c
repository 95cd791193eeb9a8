#include "runtime/jvm/memory.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "os/process.h"

void ff_hotspot_memory_open(struct ff_hotspot_memory *memory, int32_t pid)
{
    memory->pid = memory->tid = pid;
    /* A seccomp filter may kill a program that profiles itself for calling process_vm_readv(). */
    memory->through_file = pid == getpid() && prctl(PR_GET_SECCOMP) != 0;
    ff_hotspot_memory_since(memory, 0);
}

void ff_hotspot_memory_since(struct ff_hotspot_memory *memory, int64_t time)
{
    if (time && time <= memory->now)
        return;
    memory->now = ff_now(CLOCK_MONOTONIC);
    ff_hotspot_forget_pages(memory);
}

bool ff_hotspot_exited(const struct ff_hotspot_memory *memory)
{
    return memory->cause == ESRCH;
}

static bool fetch(struct ff_hotspot_memory *memory, int32_t tid, uint64_t address, char *into)
{
    errno = 0;
    size_t size = memory->through_file ? ff_process_read_file(tid, address, into, FF_HOTSPOT_PAGE)
                                       : ff_process_read(tid, address, into, FF_HOTSPOT_PAGE);
    memory->cause = size ? 0 : errno;
    return size == FF_HOTSPOT_PAGE;
}

static size_t slot_of(uint64_t address)
{
    return (ff_hash_pair(address / FF_HOTSPOT_PAGE, 0) >> 32) % FF_HOTSPOT_PAGES;
}

void ff_hotspot_forget_page(struct ff_hotspot_memory *memory, uint64_t address)
{
    memory->pages[slot_of(address)] = 0;
}

void ff_hotspot_forget_pages(struct ff_hotspot_memory *memory)
{
    memset(memory->pages, 0, sizeof memory->pages);
}

static const char *page_at(struct ff_hotspot_memory *memory, uint64_t address)
{
    size_t slot = slot_of(address);
    char *bytes = memory->bytes[slot];
    if (!address)
        return NULL;
    if (memory->pages[slot] == address)
        return bytes;
    if (!fetch(memory, memory->pid, address, bytes) &&
        !(ff_hotspot_exited(memory) && fetch(memory, memory->tid, address, bytes))) {
        memory->pages[slot] = 0;
        return NULL;
    }
    memory->pages[slot] = address;
    return bytes;
}

bool ff_hotspot_read(struct ff_hotspot_memory *memory, uint64_t address, void *into, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % FF_HOTSPOT_PAGE;
        const char *page = page_at(memory, address + done - offset);
        if (!page) {
            memset(into, 0, size);
            memory->failed = true;
            return false;
        }
        part = FF_MIN(size - done, FF_HOTSPOT_PAGE - offset);
        memcpy((char *)into + done, page + offset, part);
    }
    return true;
}

uint64_t ff_hotspot_number(struct ff_hotspot_memory *memory, uint64_t address, size_t size)
{
    uint64_t number = 0;
    ff_hotspot_read(memory, address, &number, size);
    return number;
}

bool ff_hotspot_append(struct ff_hotspot_memory *memory, uint64_t address, size_t size,
                       struct ff_buf *into)
{
    if (!size)
        return true;
    if (!ff_buf_reserve(into, size) ||
        !ff_hotspot_read(memory, address, into->data + into->len, size))
        return false;
    into->len += size;
    return true;
}

struct ff_hotspot_text ff_hotspot_string(struct ff_hotspot_memory *memory, uint64_t address)
{
    struct ff_hotspot_text out = {0};
    for (size_t i = 0; i + 1 < sizeof out.text; i++)
        if (!(out.text[i] = (char)ff_hotspot_number(memory, address + i, 1)))
            break;
    return out;
}
