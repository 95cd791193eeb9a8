/* /tmp/perf-PID.map, to which a runtime appends "START SIZE NAME" for the code that it compiles. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"
#include "os/proc.h"
#include "symbols/binary.h"
#include "symbols/jit_file.h"
#include "symbols/ranges.h"

/* Set in a place that is a line number of the map rather than an address. No user address has this
 * bit. */
#define LINE_PLACE (UINT64_C(1) << 63)

enum { MAX_LINES = 4 << 20 };

/* The map is checked for new lines after this many addresses were not found in it. */
enum { MISSES_PER_CHECK = 256 };

/* The runtime is usually further down the map than the samples show, and code is unused for a while
 * before its memory is reused. So code that one of the next LOOKAHEAD lines overwrites is treated
 * as gone. Compared with the times in Node's jitdump files, any value from 128 to 512 names over
 * 99% of stacks correctly. */
enum { LOOKAHEAD = 256 };
/* Samples often hit no new code for a while, so assume at first that the map has barely grown: by
 * 10 lines after a second, and 1,200 after ten. */
enum { DRIFT_DAMPING = 4 };

struct line {
    struct ff_span symbol;
    uint64_t start;
    uint32_t successor; /* the first later line that overlaps it, or FF_NONE; 0 until it is known */
};

struct jit_map {
    struct ff_binary binary;
    uint32_t pid, inner_pid;
    uid_t user;           /* of the process when it was last seen; root if it never was */
    int fd;               /* kept open only for a live process, whose root is gone once it exits */
    uint64_t seen, taken; /* bytes read, and bytes up to the last whole line */
    ino_t inode;
    struct ff_ranges ranges;
    FF_ARRAY(struct line) lines;
    struct ff_arena text;
    bool has_grown; /* since ff_binary_refresh() last said so */

    /* For ff_jit_place(): the last line known to have been written, and the first that overwrites
     * code whose place has been given out (0 if none). */
    uint32_t reached, expiry;
    /* Since `reached` last moved: the ticks counted, and the lines assumed to have been written. */
    uint32_t idle_ticks, drift;
    uint32_t misses;
};

void ff_jit_map_init(struct ff_binary *binary, uint32_t pid)
{
    struct jit_map *map = (struct jit_map *)binary;
    map->pid = pid;
    map->fd = -1;
}

/* Learns its user, which may change, and the id that it has in its own pid namespace. */
static void look_at_process(struct jit_map *map)
{
    struct ff_proc_status status;
    bool alive = ff_proc_status((pid_t)map->pid, &status);
    if (alive)
        map->user = status.uid;
    if (!map->inner_pid)
        map->inner_pid = alive ? (uint32_t)status.inner_pid : map->pid;
}

/* The files under --symfs were `chosen` by the user, whoever owns them. */
static void try_open(struct jit_map *map, const char *root, uint32_t pid, bool chosen)
{
    if (map->fd >= 0 || !root)
        return;
    struct ff_buf path = {0};
    ff_buf_printf(&path, "%s/tmp/perf-%u.map", root, pid);
    const char *name = ff_buf_string(&path);
    if (access(name, F_OK) == 0 || errno != ENOENT) {
        look_at_process(map);
        map->fd = chosen ? ff_open_regular(name) : ff_jit_file_open(name, map->user);
    }
    if (map->fd < 0 && errno != ENOENT && !map->seen)
        map->binary.state = FF_BINARY_UNREADABLE;
    ff_buf_free(&path);
}

static void find_file(struct jit_map *map)
{
    if (!map->seen)
        map->binary.state = FF_BINARY_MISSING;
    if (map->binary.root && !map->inner_pid)
        look_at_process(map);
    try_open(map, map->binary.options->symfs, map->pid, true);
    try_open(map, map->binary.root, map->inner_pid, false);
    try_open(map, "", map->pid, false);
}

/* Our own map is read from threads that do not share their descriptors. */
static bool stays_open(const struct jit_map *map)
{
    return map->binary.root && map->pid != (uint32_t)getpid();
}

static void open_map(struct ff_binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    if (stays_open((struct jit_map *)binary))
        find_file((struct jit_map *)binary);
    pthread_mutex_unlock(&binary->lock);
}

static void add_line(struct jit_map *map, struct ff_span line)
{
    uint64_t start, size;
    if (!ff_span_hex_to_u64(ff_span_word(&line), &start) ||
        !ff_span_hex_to_u64(ff_span_word(&line), &size))
        return;
    struct ff_span name = ff_span_trim(line);
    if (name.len && map->lines.count < MAX_LINES &&
        FF_PUSH(map->lines, (struct line){name, start, 0}))
        ff_ranges_add(&map->ranges, start, size, (uint32_t)map->lines.count - 1);
}

/* An unfinished last line is used as it stands, and read again next time. */
static bool read_new_lines(struct jit_map *map)
{
    struct stat status;
    if (fstat(map->fd, &status) != 0 ||
        ((uint64_t)status.st_size == map->seen && status.st_ino == map->inode))
        return false;
    /* The JVM writes its map anew each time that it is asked for one, and PIDs are reused. */
    char last = '\n';
    if (status.st_ino != map->inode ||
        (map->taken && (pread(map->fd, &last, 1, (off_t)map->taken - 1) != 1 || last != '\n')))
        map->taken = map->ranges.count = 0;
    map->inode = status.st_ino;
    struct ff_buf read = {0};
    size_t room = FF_MAX_JIT_MAP - FF_MIN(map->text.total, (size_t)FF_MAX_JIT_MAP);
    const char *copy = ff_jit_file_read(map->fd, map->taken, room, &read)
                           ? ff_arena_copy(&map->text, ff_buf_view(&read))
                           : 0;
    struct ff_span text = copy ? (struct ff_span){copy, read.len} : FF_SPAN("");
    ff_buf_free(&read);
    map->seen = FF_MAX(map->taken + text.len, (uint64_t)status.st_size);
    size_t last_newline = ff_span_last_index(text, '\n');
    map->taken += last_newline == FF_NOT_FOUND ? 0 : last_newline + 1;
    ff_span_eat(&text, "\xef\xbb\xbf");
    while (text.len)
        add_line(map, ff_span_split(&text, '\n'));
    if (!ff_ranges_sort(&map->ranges))
        map->ranges.count = 0;
    for (size_t i = 0; i < map->lines.count; i++)
        map->lines.items[i].successor = 0;
    return true;
}

static bool catch_up(struct jit_map *map)
{
    find_file(map);
    if (map->fd < 0)
        return false;
    map->binary.state = FF_BINARY_NAMED;
    bool changed = read_new_lines(map);
    if (!stays_open(map) || access(map->binary.root, F_OK) != 0) {
        close(map->fd);
        map->inner_pid = 0;
        map->fd = -1;
    }
    return changed;
}

static bool refresh(struct ff_binary *binary)
{
    struct jit_map *map = (struct jit_map *)binary;
    bool changed = catch_up(map) || map->has_grown;
    map->has_grown = false;
    return changed;
}

static enum ff_binary_state load(struct ff_binary *binary)
{
    catch_up((struct jit_map *)binary);
    return binary->state;
}

static uint32_t successor_of(struct jit_map *map, struct ff_range code)
{
    uint32_t *successor = &map->lines.items[code.id].successor;
    if (*successor)
        return *successor;
    *successor = FF_NONE;
    size_t cursor = FF_NOT_FOUND;
    for (const struct ff_range *other; (other = ff_ranges_next(&map->ranges, code, &cursor));)
        if (other->id > code.id)
            *successor = FF_MIN(*successor, other->id);
    return *successor;
}

/* The earliest line that covers `address` and is not overwritten by any line up to `last`. */
static uint32_t surviving_line(struct jit_map *map, uint64_t address, uint32_t last)
{
    uint32_t line = FF_NONE;
    size_t cursor = FF_NOT_FOUND;
    for (const struct ff_range *code;
         (code = ff_ranges_next(&map->ranges, (struct ff_range){address, 1, 0}, &cursor));)
        if (code->id < line && successor_of(map, *code) > last)
            line = code->id;
    return line;
}

static uint32_t horizon_of(const struct jit_map *map)
{
    return map->reached + LOOKAHEAD + map->drift;
}

static uint32_t running_line(struct jit_map *map, uint64_t address, bool *outdated)
{
    /* A sample in this code shows that its line, and every line above it, had been written. */
    uint32_t confirmed = surviving_line(map, address, map->reached);
    if (confirmed == FF_NONE)
        return FF_NONE;
    if (confirmed > map->reached) {
        *outdated |= map->drift > confirmed - map->reached;
        map->reached = confirmed;
        map->drift = map->idle_ticks = 0;
    }
    uint32_t horizon = horizon_of(map);
    if (map->expiry && map->expiry <= horizon) {
        *outdated = true;
        map->expiry = 0;
    }
    uint32_t likely = surviving_line(map, address, horizon);
    if (likely == FF_NONE)
        return confirmed;
    uint32_t successor = map->lines.items[likely].successor;
    map->expiry = map->expiry ? FF_MIN(map->expiry, successor) : successor;
    return likely;
}

uint64_t ff_jit_place(struct ff_binary *binary, uint64_t address, bool *outdated)
{
    struct jit_map *map = (struct jit_map *)binary;
    ff_binary_enter(binary);
    uint32_t line = running_line(map, address, outdated);
    /* A recording may be read through a pipe while the program runs. */
    if (line == FF_NONE && ++map->misses % MISSES_PER_CHECK == 0 && catch_up(map))
        map->has_grown = *outdated = true;
    ff_binary_leave(binary);
    return line == FF_NONE ? address : LINE_PLACE | line;
}

bool ff_jit_tick(struct ff_binary *binary)
{
    struct jit_map *map = (struct jit_map *)binary;
    ff_binary_enter(binary);
    if (horizon_of(map) < map->lines.count)
        map->drift += ++map->idle_ticks / DRIFT_DAMPING;
    bool outdated = map->expiry && map->expiry <= horizon_of(map);
    if (outdated)
        map->expiry = 0;
    ff_binary_leave(binary);
    return outdated;
}

static size_t lookup(struct ff_binary *binary, uint64_t place, struct ff_symbol *found)
{
    struct jit_map *map = (struct jit_map *)binary;
    uint64_t line = place & LINE_PLACE ? place - LINE_PLACE : ff_ranges_find(&map->ranges, place);
    if (line >= map->lines.count)
        return 0;
    size_t count =
        ff_symbol_named(found, ff_names_frame(&binary->names, map->lines.items[line].symbol));
    found->start = map->lines.items[line].start;
    return count;
}

static void release(struct ff_binary *binary)
{
    struct jit_map *map = (struct jit_map *)binary;
    if (map->fd >= 0)
        close(map->fd);
    ff_ranges_free(&map->ranges);
    free(map->lines.items);
    ff_arena_free(&map->text);
}

void ff_jit_unload(struct ff_binary *binary)
{
    struct jit_map *map = (struct jit_map *)binary;
    uint32_t pid = map->pid;
    pthread_mutex_lock(&binary->lock);
    release(binary);
    ff_names_free(&binary->names);
    binary->names = (struct ff_names){.mangled = binary->options->no_demangle};
    binary->loaded = false;
    memset(binary + 1, 0, sizeof *map - sizeof *binary);
    ff_jit_map_init(binary, pid);
    pthread_mutex_unlock(&binary->lock);
}

const struct ff_binary_kind ff_jit_map_kind = {
    .size = sizeof(struct jit_map),
    .open = open_map,
    .load = load,
    .lookup = lookup,
    .refresh = refresh,
    .release = release,
};
