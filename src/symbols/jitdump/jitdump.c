#include "symbols/jitdump/jitdump.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/files.h"
#include "os/proc.h"
#include "symbols/binary.h"
#include "symbols/jit_file.h"
#include "symbols/jitdump/frames.h"
#include "symbols/ranges.h"

/* A place is this bit, the code's number, and an offset in the low half. No user address has it,
 * and the unwinder uses the two above it. */
#define LISTED (UINT64_C(1) << 61)
/* A file that was begun this long after it was mapped is that of a later process. */
#define MAX_START_DELAY (10 * FF_SECOND)
/* A header's time is believed only if the first record follows within this. */
#define MAX_FIRST_RECORD (3600 * FF_SECOND)
/* A recording may be read through a pipe while the program runs. */
#define RECORDED_RECHECK (100 * FF_MILLISECOND)

struct jitdump {
    struct ff_binary binary;
    struct source {
        struct ff_jitdump_mapping mapping;
        uint64_t inode;
        uid_t user; /* of the process when it was last seen; root if it never was */
        int fd;     /* kept open only for a live process, whose root is gone once it exits */
    } source;

    uint64_t seen, taken; /* the file's size, and its bytes up to the last whole record */
    uint64_t read_until;  /* samples up to this time need no new look at the file */
    struct ff_arena bytes;
    struct ff_jitdump_records records;
    struct ff_ranges ranges;

    size_t written, known; /* codes at the time that was sought, and in all */
    bool is_timeless, has_guessed;
};

bool ff_is_jitdump_path(struct ff_span path)
{
    ff_span_eat_end(&path, " (deleted)");
    if (!ff_span_eat_end(&path, ".dump"))
        return false;
    struct ff_span name = ff_span_basename(path);
    return ff_span_eat(&name, "jit-") && ff_span_all(ff_span_split(&name, '-'), ff_is_digit);
}

bool ff_is_jitdump(const struct ff_binary *binary)
{
    return binary->kind == &ff_jitdump_kind;
}

void ff_jitdump_init(struct ff_binary *binary, uint64_t inode,
                     const struct ff_jitdump_mapping *mapping)
{
    ((struct jitdump *)binary)->source = (struct source){*mapping, inode, 0, -1};
}

static void close_file(struct source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}

/* The files under --symfs were `chosen` by the user, whoever owns them. */
static void try_open(struct jitdump *dump, const char *root, bool chosen)
{
    struct source *source = &dump->source;
    if (source->fd >= 0 || !root)
        return;
    struct ff_buf path = {0};
    ff_buf_printf(&path, "%s%s", root, dump->binary.path);
    const char *name = ff_buf_string(&path);
    source->fd = chosen ? ff_open_regular(name) : ff_jit_file_open(name, source->user);
    if (source->fd < 0 && errno != ENOENT && !dump->seen)
        dump->binary.state = FF_BINARY_UNREADABLE;
    ff_buf_free(&path);
}

static void find_file(struct jitdump *dump)
{
    struct source *source = &dump->source;
    struct ff_proc_status status;
    if (source->fd >= 0)
        return;
    if (!dump->seen)
        dump->binary.state = FF_BINARY_MISSING;
    if (ff_proc_status(source->mapping.pid, &status))
        source->user = status.uid;
    try_open(dump, dump->binary.options->symfs, true);
    try_open(dump, dump->binary.root, false);
    if (source->fd >= 0)
        return;
    try_open(dump, "", false);
    /* A live process that has just gone may have had that path in a container. */
    struct stat file;
    if (dump->binary.root && fstat(source->fd, &file) == 0 && file.st_ino != source->inode)
        close_file(source);
}

/* Our own file is read from threads that do not share their descriptors. */
static bool stays_open(const struct jitdump *dump)
{
    return dump->binary.root && dump->source.mapping.pid != getpid();
}

static void open_dump(struct ff_binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    if (stays_open((struct jitdump *)binary))
        find_file((struct jitdump *)binary);
    pthread_mutex_unlock(&binary->lock);
}

/* V8 and Python give their header the time of day, unlike their records. */
static uint64_t start_time(const struct ff_jitdump_records *records)
{
    uint64_t first = records->codes.items[0].time;
    return first - records->created < MAX_FIRST_RECORD ? records->created : first;
}

static bool is_of_later_process(const struct jitdump *dump)
{
    const struct ff_jitdump_mapping *mapping = &dump->source.mapping;
    return !dump->binary.root && mapping->time && !mapping->other_clock &&
           !dump->records.counts_cycles && dump->records.codes.count &&
           start_time(&dump->records) > mapping->time + MAX_START_DELAY;
}

static bool index_new_codes(struct jitdump *dump)
{
    size_t first = dump->ranges.count;
    for (size_t id = first; id < dump->records.codes.count; id++) {
        const struct ff_jitted *code = &dump->records.codes.items[id];
        if (!ff_ranges_add(&dump->ranges, code->start, code->bytes.len, (uint32_t)id))
            return false;
    }
    return first == dump->ranges.count || ff_ranges_sort(&dump->ranges);
}

/* An unfinished last record is read again next time. */
static enum ff_binary_state read_new_records(struct jitdump *dump, uint64_t size)
{
    size_t room = FF_MAX_JIT_MAP - FF_MIN(dump->bytes.total, (size_t)FF_MAX_JIT_MAP);
    size_t wanted = FF_MIN(size - dump->taken, room);
    char *into = wanted ? ff_arena_alloc(&dump->bytes, wanted) : NULL;
    ssize_t got = into ? pread(dump->source.fd, into, wanted, (off_t)dump->taken) : 0;
    struct ff_span rest = got > 0 ? (struct ff_span){into, (size_t)got} : FF_SPAN("");
    dump->seen = size;
    dump->taken += rest.len;
    bool ok = ff_jitdump_parse(&dump->records, &rest);
    dump->taken -= rest.len;
    if (ok && is_of_later_process(dump))
        return FF_BINARY_CHANGED;
    return ok && index_new_codes(dump) ? FF_BINARY_NAMED : FF_BINARY_UNREADABLE;
}

static void catch_up(struct jitdump *dump)
{
    struct ff_binary *binary = &dump->binary;
    struct stat file;
    if (dump->seen && binary->state != FF_BINARY_NAMED)
        return;
    find_file(dump);
    if (dump->source.fd < 0)
        return;
    binary->state = FF_BINARY_NAMED;
    if (fstat(dump->source.fd, &file) == 0 && (uint64_t)file.st_size > dump->seen)
        binary->state = read_new_records(dump, (uint64_t)file.st_size);
    if (!stays_open(dump))
        close_file(&dump->source);
}

static enum ff_binary_state load(struct ff_binary *binary)
{
    catch_up((struct jitdump *)binary);
    return binary->state;
}

/* How many codes had been written at a sample's time. The file is begun as it is mapped, which ties
 * another clock to the runtime's within moments. Without that, the last code at an address wins. */
static size_t written_by(struct jitdump *dump, uint64_t time)
{
    const struct ff_jitdump_mapping *mapping = &dump->source.mapping;
    const struct ff_jitdump_records *records = &dump->records;
    size_t low = 0, high = records->codes.count;
    dump->is_timeless = !time || records->counts_cycles || (mapping->other_clock && !mapping->time);
    if (!high || dump->is_timeless)
        return high;
    if (mapping->other_clock)
        time += start_time(records) - mapping->time;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (records->codes.items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool ff_jitdump_seek(struct ff_binary *binary, uint64_t time)
{
    struct jitdump *dump = (struct jitdump *)binary;
    ff_binary_enter(binary);
    if (time > dump->read_until) {
        dump->read_until =
            binary->root ? (uint64_t)ff_now(CLOCK_MONOTONIC) : time + RECORDED_RECHECK;
        catch_up(dump);
    }
    size_t written = written_by(dump, time);
    bool changed = written != dump->written || dump->known != dump->ranges.count;
    dump->written = written;
    dump->known = dump->ranges.count;
    ff_binary_leave(binary);
    return changed;
}

/* A runtime may list code only after it has begun to run, so an address that has held nothing yet
 * belongs to the first code that will be put there. */
static uint32_t code_at(struct jitdump *dump, uint64_t address)
{
    uint32_t last = FF_NONE, next = FF_NONE;
    size_t cursor = FF_NOT_FOUND, count = 0;
    for (const struct ff_range *range;
         (range = ff_ranges_next(&dump->ranges, (struct ff_range){address, 1, 0}, &cursor));
         count++) {
        if (range->id >= dump->written)
            next = FF_MIN(next, range->id);
        else if (last == FF_NONE || range->id > last)
            last = range->id;
    }
    dump->has_guessed |= dump->is_timeless && count > 1;
    if (last == FF_NONE)
        return next;
    return dump->records.codes.items[last].successor < dump->written ? FF_NONE : last;
}

bool ff_jitdump_find(struct ff_binary *binary, uint64_t address,
                     struct ff_jitdump_function *function)
{
    struct jitdump *dump = (struct jitdump *)binary;
    ff_binary_enter(binary);
    uint32_t id = binary->state == FF_BINARY_NAMED ? code_at(dump, address) : FF_NONE;
    if (id != FF_NONE) {
        const struct ff_jitted *code = &dump->records.codes.items[id];
        *function = (struct ff_jitdump_function){code->start, LISTED | (uint64_t)id << 32,
                                                 code->bytes, code->eh_frame.len != 0};
    }
    ff_binary_leave(binary);
    return id != FF_NONE;
}

bool ff_jitdump_has_guessed(struct ff_binary *binary)
{
    ff_binary_enter(binary);
    bool guessed = ((struct jitdump *)binary)->has_guessed;
    ff_binary_leave(binary);
    return guessed;
}

static const struct ff_jitted *code_of(const struct jitdump *dump, uint64_t place)
{
    uint64_t id = (place - LISTED) >> 32;
    return id < dump->records.codes.count ? &dump->records.codes.items[id] : NULL;
}

static size_t lookup(struct ff_binary *binary, uint64_t place, struct ff_symbol *found)
{
    const struct jitdump *dump = (struct jitdump *)binary;
    const struct ff_jitted *code = code_of(dump, place);
    if (!code || !ff_symbol_named(found, ff_names_frame(&binary->names, code->name)))
        return 0;
    found->start = code->start;
    struct ff_span file;
    uint32_t line;
    if (binary->options->lines &&
        ff_jitdump_line(&dump->records, code, (uint32_t)place, &file, &line)) {
        found->file = file;
        found->line = line;
    }
    return 1;
}

struct ff_frame_info ff_jitdump_frame_info(struct ff_binary *binary, uint64_t place,
                                           unsigned machine,
                                           void (*read)(void *context, Dwarf_Frame *frame),
                                           void *context)
{
    const struct jitdump *dump = (struct jitdump *)binary;
    ff_binary_enter(binary);
    const struct ff_jitted *code = code_of(dump, place);
    bool described = code && dump->records.machine == machine &&
                     ff_jitted_frame(code, machine, (uint32_t)place, read, context);
    ff_binary_leave(binary);
    return (struct ff_frame_info){.kind = described ? FF_FRAME_DESCRIBED : FF_FRAME_UNKNOWN};
}

static void release(struct ff_binary *binary)
{
    struct jitdump *dump = (struct jitdump *)binary;
    close_file(&dump->source);
    ff_arena_free(&dump->bytes);
    ff_jitdump_records_free(&dump->records);
    ff_ranges_free(&dump->ranges);
}

void ff_jitdump_unload(struct ff_binary *binary)
{
    struct jitdump *dump = (struct jitdump *)binary;
    pthread_mutex_lock(&binary->lock);
    release(binary);
    ff_names_free(&binary->names);
    binary->names = (struct ff_names){.mangled = binary->options->no_demangle};
    binary->loaded = false;
    memset(&dump->seen, 0, sizeof *dump - offsetof(struct jitdump, seen));
    pthread_mutex_unlock(&binary->lock);
}

const struct ff_binary_kind ff_jitdump_kind = {
    .size = sizeof(struct jitdump),
    .open = open_dump,
    .load = load,
    .lookup = lookup,
    .release = release,
};
