#include "symbols/debug/locate.h"

#include <errno.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zlib.h>

#include "os/files.h"
#include "symbols/build_id.h"
#include "symbols/debug/debug_index.h"
#include "symbols/debug/debuginfod.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

enum { LONGEST_PATH = 4096, XZ_STEP = 256 << 10, LARGEST_MINI_DEBUG_FILE = 256 << 20 };

struct search {
    const struct ff_binary *binary;
    struct ff_build_id build_id;
    const uint32_t *checksum; /* checked if there is no build id */
    bool wants_debug_info, lacks_memory;
    struct ff_elf *file, *twin;
    enum ff_binary_state failure;
    char path[LONGEST_PATH];
};

static bool is_wanted(struct search *search)
{
    const struct ff_elf *file = search->file;
    struct ff_span whole = ff_elf_range(file, 0, search->checksum ? file->size : 0);
    if (!ff_build_id_accepts(&search->build_id, &file->build_id) ||
        (search->checksum &&
         crc32_z(0, (const Bytef *)whole.ptr, whole.len) != *search->checksum)) {
        search->failure = FF_BINARY_CHANGED;
        return false;
    }
    return !search->wants_debug_info || ff_elf_has_dwarf(file) ||
           ff_elf_section(file, ".symtab").handle || ff_elf_section(file, ".debug_str").handle;
}

/* Closes `fd`. */
static bool try_descriptor(struct search *search, int fd)
{
    if (fd < 0)
        return false;
    errno = 0;
    bool opened = ff_elf_open(search->file, fd);
    if (!opened && search->failure == FF_BINARY_MISSING)
        search->failure = FF_BINARY_UNREADABLE;
    bool found = opened && is_wanted(search) && (!search->twin || ff_elf_open(search->twin, fd));
    search->lacks_memory |= !found && errno == ENOMEM;
    if (!found)
        ff_elf_close(search->file);
    close(fd);
    return found;
}

static bool try_path(struct search *search, const char *format, ...) FF_PRINTF(2);
static bool try_path(struct search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(search->path, sizeof search->path, format, arguments);
    va_end(arguments);
    if (len < 0 || len >= LONGEST_PATH)
        return false;
    int fd = ff_open_regular(search->path);
    if (fd < 0 && errno != ENOENT && errno != ENOTDIR && search->failure == FF_BINARY_MISSING)
        search->failure = FF_BINARY_UNREADABLE;
    return try_descriptor(search, fd);
}

/* The root directories to search, best first. The local "/" comes last; with --symfs, its files are
 * accepted only if their build id matches. */
static size_t list_roots(const struct search *search, const char *roots[3])
{
    const struct ff_binary *binary = search->binary;
    size_t count = 0;
    if (binary->options->symfs)
        roots[count++] = binary->options->symfs;
    if (binary->root)
        roots[count++] = binary->root;
    if (!binary->options->symfs || search->build_id.len)
        roots[count++] = "";
    return count;
}

static bool try_cache(struct search *search, const char *suffix)
{
    struct ff_buf path = {0};
    struct ff_build_id id = search->build_id;
    bool found = false;
    /* An id of 8 or 16 bytes may have come padded to 20. */
    while (!found && ff_build_id_cache_path(&path, search->binary->options, &id, suffix)) {
        enum ff_binary_state failure = search->failure;
        found = try_path(search, "%s", ff_buf_string(&path));
        search->failure = failure;
        if (id.len < 4 || memcmp(id.bytes + id.len - 4, "\0\0\0", 4) != 0)
            break;
        id.len -= 4;
    }
    ff_buf_free(&path);
    return found;
}

static bool try_download(struct search *search, enum ff_download what)
{
    search->path[0] = '\0';
    return search->binary->options->debuginfod && search->build_id.len &&
           try_descriptor(search, ff_debuginfod_fetch(&search->build_id, what));
}

/* Every 64-bit process has the same vDSO, so ours will do. It ends with its section headers. */
static bool try_own_vdso(struct search *search)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    struct ff_span image = {(const char *)header,
                            header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
    if (ff_elf_copy(search->file, image) && is_wanted(search) && ff_elf_copy(search->twin, image))
        return true;
    ff_elf_close(search->file);
    return false;
}

/* The kernel marks the name of a file that has been removed or replaced. */
static struct ff_span plain_path(const struct ff_binary *binary)
{
    struct ff_span path = ff_span_head(ff_span_of(binary->path), LONGEST_PATH);
    ff_span_eat_end(&path, " (deleted)");
    return path;
}

static bool try_roots(struct search *search)
{
    const struct ff_binary *binary = search->binary;
    /* A file now at the path of a deleted one is accepted only if its build id matches. */
    struct ff_span path = search->build_id.len ? plain_path(binary) : ff_span_of(binary->path);
    const char *roots[3];
    for (size_t i = 0, count = list_roots(search, roots); i < count; i++)
        if (try_path(search, "%s%.*s", roots[i], (int)FF_MIN(path.len, LONGEST_PATH), path.ptr))
            return true;
    struct ff_span name = ff_span_basename(plain_path(binary));
    return binary->options->symfs && search->build_id.len &&
           try_path(search, "%s/%.*s", binary->options->symfs, (int)name.len, name.ptr);
}

enum ff_binary_state ff_locate_binary(const struct ff_binary *binary, const char *mapped_file,
                                      struct ff_elf *file, struct ff_elf *twin)
{
    struct search search = {
        .binary = binary, .build_id = binary->build_id, .file = file, .twin = twin};
    if (mapped_file && try_path(&search, "%s", mapped_file))
        return FF_BINARY_NAMED;
    search.failure = FF_BINARY_MISSING;
    bool found = strcmp(binary->path, "[vdso]") == 0
                     ? try_own_vdso(&search) || try_cache(&search, "/vdso")
                     : try_roots(&search) || try_cache(&search, "/elf") || try_cache(&search, "");
    if (!found && search.lacks_memory)
        return FF_BINARY_NO_MEMORY;
    return found || try_download(&search, FF_DOWNLOAD_BINARY) ? FF_BINARY_NAMED : search.failure;
}

/* Tries `tail` in each directory of debug files. */
static bool try_debug_directories(struct search *search, const char *tail)
{
    const ff_strings *given = &search->binary->options->debug_dirs;
    for (size_t i = 0; i < given->count; i++)
        if (try_path(search, "%s%s", given->items[i], tail))
            return true;
    const char *roots[3];
    for (size_t i = 0, count = list_roots(search, roots); i < count; i++)
        if (try_path(search, "%s" SYSTEM_DEBUG_DIRECTORY "%s", roots[i], tail))
            return true;
    return false;
}

static bool try_build_id(struct search *search)
{
    if (!search->build_id.len)
        return false;
    struct ff_buf tail = {0};
    ff_build_id_path(&tail, &search->build_id);
    ff_buf_text(&tail, ".debug");
    bool found = try_debug_directories(search, ff_buf_string(&tail)) || try_cache(search, "/debug");
    ff_buf_free(&tail);
    return found;
}

/* The places where GDB looks for a debug file called `name`, and the top of each --debug-dir. */
static bool try_link(struct search *search, struct ff_span name)
{
    struct ff_span path = plain_path(search->binary);
    int directory = (int)(path.len - ff_span_basename(path).len);
    int len = (int)FF_MIN(name.len, LONGEST_PATH);
    const char *roots[3];
    for (size_t i = 0, count = list_roots(search, roots); i < count; i++)
        if (try_path(search, "%s%.*s%.*s", roots[i], directory, path.ptr, len, name.ptr) ||
            try_path(search, "%s%.*s.debug/%.*s", roots[i], directory, path.ptr, len, name.ptr))
            return true;
    struct ff_buf tail = {0};
    ff_buf_printf(&tail, "%.*s%.*s", directory, path.ptr, len, name.ptr);
    bool found = try_debug_directories(search, ff_buf_string(&tail));
    tail.len = 0;
    ff_buf_printf(&tail, "/%.*s", len, name.ptr);
    found = found || try_debug_directories(search, ff_buf_string(&tail));
    ff_buf_free(&tail);
    return found;
}

static bool try_index(struct search *search)
{
    const struct ff_binary *binary = search->binary;
    const char *path = search->build_id.len
                           ? ff_debug_index_find(binary->debug_index, &binary->options->debug_dirs,
                                                 &search->build_id)
                           : NULL;
    return path && try_path(search, "%s", path);
}

/* The name in the binary's debug link has gone with it, so the usual ones are tried. */
bool ff_locate_lone_debug_file(const struct ff_binary *binary, struct ff_elf *debug,
                               struct ff_buf *path)
{
    struct search search = {
        .binary = binary, .build_id = binary->build_id, .wants_debug_info = true, .file = debug};
    if (!search.build_id.len)
        return false;
    struct ff_span base = ff_span_basename(plain_path(binary));
    struct ff_buf name = {0};
    ff_buf_printf(&name, "%.*s.debug", (int)base.len, base.ptr);
    const char *symfs = binary->options->symfs;
    bool found = try_build_id(&search) || try_link(&search, ff_buf_view(&name)) ||
                 try_link(&search, base) ||
                 (symfs && try_path(&search, "%s/%s", symfs, ff_buf_string(&name))) ||
                 try_index(&search) || try_download(&search, FF_DOWNLOAD_DEBUG_FILE);
    if (found)
        ff_buf_text(path, search.path);
    ff_buf_free(&name);
    return found;
}

bool ff_locate_debug_file(const struct ff_binary *binary, const struct ff_elf *file,
                          struct ff_elf *debug, struct ff_buf *path)
{
    struct search search = {
        .binary = binary, .build_id = file->build_id, .wants_debug_info = true, .file = debug};
    bool found = try_build_id(&search);

    /* .gnu_debuglink holds a name, padded to four bytes, and a CRC-32 of the debug file. */
    struct ff_section section = ff_elf_section(file, ".gnu_debuglink");
    struct ff_span link = ff_elf_bytes(file, &section);
    uint32_t checksum;
    if (!found && link.len > sizeof checksum) {
        memcpy(&checksum, link.ptr + link.len - sizeof checksum, sizeof checksum);
        search.checksum = file->build_id.len ? NULL : &checksum;
        found = try_link(&search, ff_span_basename(ff_string_at(link, 0)));
        search.checksum = NULL;
    }
    /* perf may have cached the binary before it was stripped, and users keep such copies too. */
    if (!found && file->build_id.len && !ff_elf_section(file, ".symtab").handle)
        found =
            try_cache(&search, "/elf") || try_link(&search, ff_span_basename(plain_path(binary)));
    found = found || try_index(&search) || try_download(&search, FF_DOWNLOAD_DEBUG_FILE);
    if (found)
        ff_buf_text(path, search.path);
    return found;
}

bool ff_locate_shared_debug_file(const struct ff_binary *binary, const struct ff_elf *debug,
                                 const char *debug_path, struct ff_elf *shared)
{
    /* .gnu_debugaltlink holds a name and a build id. */
    struct ff_section section = ff_elf_section(debug, ".gnu_debugaltlink");
    struct ff_span id = ff_elf_bytes(debug, &section);
    struct ff_span name = ff_span_head(ff_span_split(&id, '\0'), LONGEST_PATH);
    struct search search = {.binary = binary, .build_id = ff_build_id_of(id), .file = shared};
    if (!search.build_id.len)
        return false;
    bool found = try_build_id(&search);
    if (ff_span_starts(name, "/")) {
        const char *roots[3];
        for (size_t i = 0, count = list_roots(&search, roots); !found && i < count; i++)
            found = try_path(&search, "%s%.*s", roots[i], (int)name.len, name.ptr);
    } else if (!found) {
        char *real = realpath(debug_path, NULL);
        found = real && try_path(&search, "%.*s/%.*s", (int)(strrchr(real, '/') - real), real,
                                 (int)name.len, name.ptr);
        free(real);
    }
    return found || try_index(&search) || try_download(&search, FF_DOWNLOAD_DEBUG_FILE);
}

bool ff_locate_mini_debug_file(const struct ff_elf *file, struct ff_elf *mini)
{
    struct ff_section section = ff_elf_section(file, ".gnu_debugdata");
    struct ff_span packed = ff_elf_bytes(file, &section);
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed.len || lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG_FILE, 0) != LZMA_OK)
        return false;
    stream.next_in = (const uint8_t *)packed.ptr;
    stream.avail_in = packed.len;
    struct ff_buf image = {0};
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && image.len < LARGEST_MINI_DEBUG_FILE &&
           ff_buf_reserve(&image, XZ_STEP)) {
        stream.next_out = (uint8_t *)image.data + image.len;
        stream.avail_out = XZ_STEP;
        status = lzma_code(&stream, LZMA_FINISH);
        image.len += XZ_STEP - stream.avail_out;
    }
    lzma_end(&stream);
    bool found = status == LZMA_STREAM_END && ff_elf_copy(mini, ff_buf_view(&image));
    ff_buf_free(&image);
    return found;
}
