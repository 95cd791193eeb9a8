/* Watches the JVM's count of unloaded classes. While it stands still, no method has gone, and so
 * what is read now was also there when a sample was taken. */
#include "runtime/jvm/hotspot.h"

/* No collection ends, and no class is loaded in the freed memory, sooner than this. */
#define SHORTEST_REUSE (100 * FF_MICROSECOND)
enum { COUNTER_WORDS = 8 };

/* HotSpot does not describe its PerfCounter. It has a pointer to an entry that is described,
 * followed by one to that entry's value. */
static uint64_t find_count(struct ff_hotspot *vm)
{
    uint64_t counter = ff_hotspot_variable(vm, HS_UNLOADED_CLASSES);
    for (size_t i = 0; counter && i < COUNTER_WORDS; i++) {
        uint64_t entry = ff_hotspot_word(vm, counter + i * FF_ARCH_WORD);
        uint64_t value = ff_hotspot_word(vm, counter + (i + 1) * FF_ARCH_WORD);
        uint64_t offset = ff_hotspot_get(vm, entry, HS_COUNTER_VALUE_OFFSET);
        if (offset && value == entry + offset)
            return value;
    }
    return 0;
}

static void look(struct ff_hotspot *vm)
{
    struct ff_hotspot_unloading *unloading = &vm->unloading;
    uint64_t count;
    if (!unloading->address ||
        !ff_hotspot_read(&vm->memory, unloading->address, &count, sizeof count) ||
        count == unloading->count)
        return;
    unloading->count = count;
    unloading->quiet_since = ff_now(CLOCK_MONOTONIC);
    ff_hotspot_forget_pages(&vm->memory);
}

void ff_hotspot_watch_unloading(struct ff_hotspot *vm)
{
    struct ff_hotspot_unloading *unloading = &vm->unloading;
    if (!unloading->address)
        unloading->address = find_count(vm);
    look(vm);
}

struct ff_hotspot_check ff_hotspot_new_check(struct ff_hotspot *vm)
{
    uint64_t before = vm->unloading.count;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    if (now >= vm->unloading.next_look) {
        vm->unloading.next_look = now + SHORTEST_REUSE;
        ff_hotspot_forget_page(&vm->memory, vm->unloading.address);
        look(vm);
    }
    /* If the count has just moved, what was read may be from either side of that. */
    return (struct ff_hotspot_check){vm->memory.now, before,
                                     before == vm->unloading.count ? vm->unloading.quiet_since
                                                                   : INT64_MAX};
}
