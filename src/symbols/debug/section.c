#include "symbols/debug/section.h"

#include <stdio.h>
#include <zstd.h>

#include "base/compression/inflate.h"
#include "base/cursor.h"

enum { COMPRESSED_ZSTD = 2, HIGHEST_RATIO = 1032, ZLIB_HEADER_SIZE = 2 };
/* A bookmark costs up to 90 KB, and going back to one costs inflating what lies between. */
enum { BOOKMARK_SPACING = 512 << 10, STEP = 32 << 10 };

/* A place in a zlib stream, from which inflating can go on. */
struct bookmark {
    void *state;
    uint64_t taken, made;
};

struct ff_inflation {
    const struct ff_inflater *inflater;
    struct bookmark now;
    FF_ARRAY(struct bookmark) bookmarks; /* at each multiple of BOOKMARK_SPACING that was passed */
    struct ff_span unread;               /* the part of `input` from `now.taken` on */
    char input[STEP], skipped[STEP];
};

const char *ff_debug_section_name(enum ff_debug_kind kind)
{
    static const char *const names[] = {
        [FF_DEBUG_INFO] = ".debug_info",         [FF_DEBUG_ABBREV] = ".debug_abbrev",
        [FF_DEBUG_STR] = ".debug_str",           [FF_DEBUG_STR_OFFSETS] = ".debug_str_offsets",
        [FF_DEBUG_LINE_STR] = ".debug_line_str", [FF_DEBUG_ADDR] = ".debug_addr",
        [FF_DEBUG_RANGES] = ".debug_ranges",     [FF_DEBUG_RNGLISTS] = ".debug_rnglists",
        [FF_DEBUG_LINE] = ".debug_line",         [FF_DEBUG_ARANGES] = ".debug_aranges",
        [FF_DEBUG_FRAME] = ".debug_frame"};
    return names[kind];
}

/* Returns the size of the header that says how the section is compressed, or 0 if it is damaged. */
static size_t read_elf_packing(struct ff_debug_section *section, const struct ff_section *found)
{
    size_t size = gelf_fsize(section->file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    GElf_Chdr packing;
    if (!ff_elf_range(section->file, section->offset, size).len ||
        !gelf_getchdr(found->handle, &packing) || !packing.ch_type)
        return 0;
    section->compression = packing.ch_type;
    section->size = packing.ch_size;
    return size;
}

/* The same for the older .zdebug sections. */
static size_t read_gnu_packing(struct ff_debug_section *section)
{
    enum { SIZE = 12 };
    struct ff_span header = ff_elf_range(section->file, section->offset, SIZE);
    if (!ff_span_eat(&header, "ZLIB"))
        return 0;
    struct ff_cursor cursor = ff_cursor_over(header);
    section->compression = ELFCOMPRESS_ZLIB;
    section->size = ff_cursor_big_endian(&cursor, sizeof(uint64_t));
    return SIZE;
}

void ff_debug_section_open(struct ff_debug_section *section, const struct ff_elf *file,
                           enum ff_debug_kind kind)
{
    struct ff_section found = ff_elf_section(file, ff_debug_section_name(kind));
    bool is_gnu = !found.handle;
    if (is_gnu) {
        char name[32];
        snprintf(name, sizeof name, ".z%s", ff_debug_section_name(kind) + 1);
        found = ff_elf_section(file, name);
    }
    uint64_t offset = found.header.sh_offset, size = found.header.sh_size;
    *section = (struct ff_debug_section){.size = size, .file = file, .offset = offset};
    bool sound = found.handle && offset <= file->size && size <= file->size - offset;
    if (sound && (is_gnu || (found.header.sh_flags & SHF_COMPRESSED))) {
        size_t header = is_gnu ? read_gnu_packing(section) : read_elf_packing(section, &found);
        sound = header && header + ZLIB_HEADER_SIZE < size && section->size / HIGHEST_RATIO <= size;
        section->offset += header;
        section->stored_size = size - header;
    }
    if (!sound)
        *section = (struct ff_debug_section){.file = file};
}

static void end_inflation(struct ff_debug_section *section)
{
    struct ff_inflation *self = section->inflation;
    if (!self)
        return;
    if (self->now.state)
        self->inflater->close(self->now.state);
    for (size_t i = 0; i < self->bookmarks.count; i++)
        self->inflater->close(self->bookmarks.items[i].state);
    free(self->bookmarks.items);
    free(self);
}

/* The inflaters read gzip, which wraps the same data as zlib does. So they are given a gzip header
 * in place of zlib's, and what they make of the trailer is ignored. */
static struct bookmark start_of_stream(struct ff_inflation *self)
{
    struct bookmark start = {self->inflater->open(), ZLIB_HEADER_SIZE, 0};
    if (start.state)
        self->inflater->step(start.state, FF_SPAN("\x1f\x8b\x08\0\0\0\0\0\0\0"), self->skipped,
                             STEP);
    return start;
}

/* Moves to the nearest known place at or before `offset`. */
static bool rewind_to(struct ff_inflation *self, uint64_t offset)
{
    size_t passed = FF_MIN(offset / BOOKMARK_SPACING, self->bookmarks.count);
    if (self->now.state && self->now.made <= offset && self->now.made >= passed * BOOKMARK_SPACING)
        return true;
    if (self->now.state)
        self->inflater->close(self->now.state);
    self->now = passed ? self->bookmarks.items[passed - 1] : start_of_stream(self);
    if (passed)
        self->now.state = self->inflater->copy(self->now.state);
    self->unread = FF_SPAN("");
    return self->now.state != NULL;
}

/* Makes up to `room` bytes, and at least takes some input. */
static bool inflate_some(struct ff_debug_section *section, char *into, size_t room)
{
    struct ff_inflation *self = section->inflation;
    if (!self->unread.len) {
        size_t size = FF_MIN(section->stored_size - self->now.taken, STEP);
        if (!ff_elf_read(section->file, self->input, section->offset + self->now.taken, size))
            return false;
        self->unread = (struct ff_span){self->input, size};
    }
    struct ff_inflated done = self->inflater->step(self->now.state, self->unread, into, room);
    self->unread = ff_span_from(self->unread, done.taken);
    self->now.taken += done.taken;
    self->now.made += done.made;
    return done.made == room || (!done.damage && (done.taken || done.made));
}

static void add_bookmark(struct ff_inflation *self)
{
    struct bookmark mark = self->now;
    if (FF_RESERVE(self->bookmarks, self->bookmarks.count + 1) &&
        (mark.state = self->inflater->copy(mark.state)))
        self->bookmarks.items[self->bookmarks.count++] = mark;
}

static bool inflate_part(struct ff_debug_section *section, char *into, uint64_t offset, size_t size)
{
    if (!section->inflation) {
        if (!(section->inflation = calloc(1, sizeof *section->inflation)))
            return false;
        section->inflation->inflater = ff_inflater_for(section->size);
    }
    struct ff_inflation *self = section->inflation;
    if (!rewind_to(self, offset))
        return false;
    for (uint64_t at; (at = self->now.made) < offset + size;) {
        if (at == (self->bookmarks.count + 1) * BOOKMARK_SPACING)
            add_bookmark(self);
        size_t room = at < offset ? FF_MIN(offset - at, STEP) : offset + size - at;
        if (!inflate_some(section, at < offset ? self->skipped : into + (at - offset),
                          FF_MIN(room, BOOKMARK_SPACING - at % BOOKMARK_SPACING))) {
            /* Nothing after the damage can be read, so it is not inflated again and again. */
            section->size = FF_MIN(section->size, at);
            self->inflater->close(self->now.state);
            self->now.state = NULL;
            return false;
        }
    }
    return true;
}

static bool decompress(const struct ff_debug_section *section, char *into)
{
    size_t size = section->stored_size;
    char *stored = malloc(size);
    bool ok = stored && ff_elf_read(section->file, stored, section->offset, size) &&
              (section->compression == ELFCOMPRESS_ZLIB
                   ? ff_inflate_zlib((struct ff_span){stored, size}, into, section->size)
                   : section->compression == COMPRESSED_ZSTD &&
                         ZSTD_decompress(into, section->size, stored, size) == section->size);
    free(stored);
    return ok;
}

struct ff_span ff_debug_section_whole(struct ff_debug_section *section)
{
    if (!section->compression)
        return ff_elf_range(section->file, section->offset, section->size);
    if (!section->content && section->size) {
        section->content = ff_zeroed(section->size, 1);
        if (!section->content || !decompress(section, section->content))
            section->size = 0;
    }
    return section->size ? (struct ff_span){section->content, section->size} : FF_SPAN("");
}

bool ff_debug_section_read(struct ff_debug_section *section, void *into, uint64_t offset,
                           size_t size)
{
    if (offset > section->size || size > section->size - offset)
        return false;
    if (!section->compression)
        return ff_elf_read(section->file, into, section->offset + offset, size);
    if (section->compression == ELFCOMPRESS_ZLIB &&
        section->size > FF_MAX(section->max_whole, BOOKMARK_SPACING) && !section->content)
        return inflate_part(section, into, offset, size);
    struct ff_span part = ff_span_head(ff_span_from(ff_debug_section_whole(section), offset), size);
    memcpy(into, part.ptr, part.len);
    return part.len == size;
}

void ff_debug_section_close(struct ff_debug_section *section)
{
    end_inflation(section);
    free(section->content);
}
