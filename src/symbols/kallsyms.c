/* The kernel's symbols, from lines of "ADDRESS TYPE NAME", with "\t[MODULE]" after some. */
#include <endian.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file_copy.h"
#include "os/files.h"
#include "symbols/binary.h"
#include "symbols/build_id.h"
#include "symbols/ranges.h"

/* kallsyms gives no sizes. A module's last symbol is assumed to run to the end of the following
 * page, and no symbol to be longer than LONGEST_FUNCTION. */
enum { PAGE = 4096, LONGEST_FUNCTION = 1 << 20 };
enum { READ_SIZE = 64 << 10, MAX_LISTING = 1 << 30, MAX_RESERVED = 32 << 20, SHORT_LINE = 32 };

struct listing {
    struct ff_buf text;      /* the names, each with its module */
    struct ff_ranges ranges; /* id: the name's offset; size: the length of the rest of its line */
    uint64_t shift;          /* added to a recorded address, gives the address here */
    bool ends_alike;         /* the kernel's text ends where it did in the recording */
};

struct kernel {
    struct ff_binary binary;
    struct ff_span anchor; /* or empty */
    uint64_t anchor_address, end;
    enum ff_kernel_evidence evidence;
    /* The kernel takes tens of milliseconds to print its symbols, so perf's copy is preferred. That
     * may date from another boot, when modules were elsewhere. */
    struct listing copy, live;
    bool live_is_pending, copy_has_modules;
};

void ff_kernel_init(struct ff_binary *binary, const char *anchor, uint64_t anchor_address)
{
    struct kernel *kernel = (struct kernel *)binary;
    kernel->anchor = ff_span_of(anchor ? anchor : "");
    kernel->anchor_address = anchor_address;
}

void ff_kernel_doubt(struct ff_binary *binary, enum ff_kernel_evidence evidence, uint64_t end)
{
    struct kernel *kernel = (struct kernel *)binary;
    kernel->evidence = evidence;
    kernel->end = end;
}

static uint64_t eight_digits(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word = be64toh(word);
    word = (word & 0x0f0f0f0f0f0f0f0fU) + (word >> 6 & 0x0101010101010101U) * 9;
    word = (word | word >> 4) & 0x00ff00ff00ff00ffU;
    word = (word | word >> 8) & 0x0000ffff0000ffffU;
    return (word | word >> 16) & 0xffffffffU;
}

/* There are over 100,000 addresses to parse, so this loop skips overflow checks. */
static uint64_t take_address(struct ff_span *line)
{
    uint64_t address = 0;
    size_t len = 0;
    if (line->len > 2 * sizeof address && line->ptr[2 * sizeof address] == ' ' &&
        ff_is_hex(line->ptr[sizeof address])) {
        address = eight_digits(line->ptr) << 32 | eight_digits(line->ptr + sizeof address);
        len = 2 * sizeof address;
    }
    for (; len < line->len && line->ptr[len] > ' '; len++)
        address = address << 4 | (uint64_t)((line->ptr[len] & 0xf) + (line->ptr[len] >> 6) * 9);
    *line = ff_span_from(*line, len);
    return address;
}

/* Says whether the line is a symbol's. */
static bool add_line(const struct kernel *kernel, struct listing *listing, struct ff_span line)
{
    uint64_t address = take_address(&line);
    if (line.len < 4 || line.ptr[0] != ' ' || line.ptr[2] != ' ')
        return false;
    if (!address)
        return true;
    struct ff_span name = ff_span_from(line, 3);
    if (ff_span_equal(name, kernel->anchor))
        listing->shift = address - kernel->anchor_address;
    /* perf ends its mapping of the kernel at one of these, depending on its version. */
    if (address - listing->shift == kernel->end)
        listing->ends_alike |= ff_span_is(name, "_etext") || ff_span_is(name, "_edata");
    char type = (char)(line.ptr[1] | 0x20);
    if ((type == 't' || type == 'w') && name.ptr[0] != '$') {
        ff_ranges_add(&listing->ranges, address, name.len, (uint32_t)listing->text.len);
        ff_buf_span(&listing->text, name);
    }
    return true;
}

/* The file is several megabytes, so it passes through a small buffer and only names are kept. */
static bool read_lines(const struct kernel *kernel, struct listing *listing, int fd)
{
    char *buffer = malloc(READ_SIZE);
    bool has_symbols = false, more = buffer != NULL;
    for (uint64_t offset = 0, kept = 0; more && offset < MAX_LISTING;) {
        size_t got = ff_read_at(fd, buffer + kept, READ_SIZE - kept, offset);
        offset += got;
        more = kept + got == READ_SIZE;
        struct ff_span lines = {buffer, kept + got};
        size_t last = more ? ff_span_last_index(lines, '\n') : FF_NOT_FOUND;
        kept = last == FF_NOT_FOUND ? 0 : lines.len - last - 1;
        for (lines.len -= kept; lines.len;)
            has_symbols |= add_line(kernel, listing, ff_span_trim_end(ff_span_split(&lines, '\n')));
        memmove(buffer, buffer + READ_SIZE - kept, kept);
    }
    free(buffer);
    return has_symbols;
}

static enum ff_binary_state read_listing(const struct kernel *kernel, struct listing *listing,
                                         const char *path)
{
    int fd = ff_open_regular(path);
    if (fd < 0)
        return errno == ENOENT ? FF_BINARY_MISSING : FF_BINARY_UNREADABLE;
    /* A copy has a size, which spares its tables the growing. */
    struct stat file;
    size_t size = fstat(fd, &file) == 0 ? FF_MIN((size_t)file.st_size, MAX_RESERVED) : 0;
    (void)(ff_buf_reserve(&listing->text, size / 4 * 3) &&
           FF_RESERVE(listing->ranges, size / SHORT_LINE));
    bool has_symbols = read_lines(kernel, listing, fd);
    close(fd);
    if (listing->text.failed || !ff_ranges_sort(&listing->ranges))
        listing->ranges.count = 0;
    return listing->ranges.count ? FF_BINARY_NAMED
           : has_symbols         ? FF_BINARY_RESTRICTED
                                 : FF_BINARY_UNREADABLE;
}

static bool is_running(const struct ff_build_id *wanted)
{
    struct ff_buf notes = {0};
    struct ff_build_id running = {0};
    if (wanted->len && ff_read_regular("/sys/kernel/notes", &notes))
        running = ff_build_id_in_notes(ff_buf_view(&notes));
    ff_buf_free(&notes);
    return ff_build_id_accepts(wanted, &running);
}

/* Without address randomisation all kernels start alike, and many pad their text to whole huge
 * pages. Such round numbers show nothing. */
static bool fits_recording(const struct kernel *kernel)
{
    enum { HUGE_PAGE = 2 << 20, USUAL_START = 16 << 20 };
    if (kernel->evidence == FF_KERNEL_UNKNOWN)
        return kernel->live.ends_alike && !kernel->live.shift &&
               (kernel->end % HUGE_PAGE || kernel->anchor_address % USUAL_START);
    return kernel->evidence == FF_KERNEL_RUNNING || kernel->live.ends_alike;
}

static enum ff_binary_state read_live_listing(struct kernel *kernel)
{
    enum ff_binary_state state = read_listing(kernel, &kernel->live, "/proc/kallsyms");
    if (state != FF_BINARY_NAMED || fits_recording(kernel))
        return state;
    kernel->live.ranges.count = 0;
    return FF_BINARY_CHANGED;
}

static enum ff_binary_state load(struct ff_binary *binary)
{
    struct kernel *kernel = (struct kernel *)binary;
    const struct ff_symbol_options *options = binary->options;
    kernel->copy_has_modules = true;
    if (options->kallsyms)
        return read_listing(kernel, &kernel->copy, options->kallsyms);

    struct ff_buf path = {0};
    bool running = kernel->evidence != FF_KERNEL_OTHER && is_running(&binary->build_id);
    bool copied = false;
    if (options->symfs) {
        ff_buf_printf(&path, "%s/proc/kallsyms", options->symfs);
        copied = read_listing(kernel, &kernel->copy, ff_buf_string(&path)) == FF_BINARY_NAMED;
    }
    if (!copied && kernel->anchor.len &&
        ff_build_id_cache_path(&path, options, &binary->build_id, "/kallsyms")) {
        copied = read_listing(kernel, &kernel->copy, ff_buf_string(&path)) == FF_BINARY_NAMED;
        kernel->live_is_pending = copied && running;
        kernel->copy_has_modules = !running;
    }
    ff_buf_free(&path);
    return copied ? FF_BINARY_NAMED : running ? read_live_listing(kernel) : FF_BINARY_CHANGED;
}

static struct ff_span name_at(const struct listing *listing, size_t index, struct ff_span *module)
{
    struct ff_range range = listing->ranges.items[index];
    *module = (struct ff_span){listing->text.data + range.id, range.size};
    return ff_span_split(module, '\t');
}

/* Of the names for one address, perf shows the last. */
static size_t search(struct ff_names *names, const struct listing *listing, uint64_t address,
                     bool with_modules, struct ff_symbol *found)
{
    address += listing->shift;
    size_t next = ff_ranges_upto(&listing->ranges, address);
    if (!next)
        return 0;
    struct ff_span module, next_module = FF_SPAN("?");
    struct ff_span name = name_at(listing, next - 1, &module);
    if (next < listing->ranges.count)
        name_at(listing, next, &next_module);
    uint64_t start = listing->ranges.items[next - 1].start;
    uint64_t size = ff_span_equal(module, next_module) ? LONGEST_FUNCTION : 2 * PAGE - start % PAGE;
    /* Modules do not move with the kernel. */
    if (address - start >= size || (module.len && (listing->shift || !with_modules)))
        return 0;
    size_t count = ff_symbol_named(found, ff_names_frame(names, name));
    found->module = module;
    found->start = start - listing->shift;
    return count;
}

static size_t lookup(struct ff_binary *binary, uint64_t place, struct ff_symbol *found)
{
    struct kernel *kernel = (struct kernel *)binary;
    if (search(&binary->names, &kernel->copy, place, kernel->copy_has_modules, found))
        return 1;
    if (kernel->live_is_pending)
        read_listing(kernel, &kernel->live, "/proc/kallsyms");
    kernel->live_is_pending = false;
    return search(&binary->names, &kernel->live, place, true, found);
}

static void release(struct ff_binary *binary)
{
    struct kernel *kernel = (struct kernel *)binary;
    ff_buf_free(&kernel->copy.text);
    ff_buf_free(&kernel->live.text);
    ff_ranges_free(&kernel->copy.ranges);
    ff_ranges_free(&kernel->live.ranges);
}

const struct ff_binary_kind ff_kernel_kind = {
    .size = sizeof(struct kernel),
    .load = load,
    .lookup = lookup,
    .release = release,
};
