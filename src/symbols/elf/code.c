/* What an ELF binary tells of its code: its bytes, segments, functions and frames. */
#include "symbols/code.h"

#include "symbols/elf/binary.h"
#include "symbols/elf/eh_bounds.h"
#include "symbols/frame_info.h"

/* Code within this many bytes of the entry point is assumed to have no caller. */
enum { ENTRY_CODE_SIZE = 80 };
enum { PAGE = 4096 };

/* Call it with the code lock held. Without sections, libdw finds the tables through a segment. */
static Dwarf_CFI *open_eh_frame(struct ff_elf_binary *self)
{
    if (self->has_read_eh_frame)
        return self->eh_frame;
    self->has_read_eh_frame = true;
    struct ff_section frames = ff_elf_section(&self->code, ".eh_frame");
    struct ff_section index = ff_elf_section(&self->code, ".eh_frame_hdr");
    ff_elf_bytes(&self->code, &frames);
    ff_elf_bytes(&self->code, &index);
    if (!ff_elf_section_at(&self->code, 1).handle)
        ff_elf_range(&self->code, 0, self->code.size);
    if (!ff_elf_changed(&self->code))
        self->eh_frame = dwarf_getcfi_elf(self->code.elf);
    return self->eh_frame;
}

/* Call it with the binary's lock held. */
static Dwarf_CFI *open_debug_frame(struct ff_elf_binary *self)
{
    if (!self->has_read_debug_frame) {
        ff_debug_section_open(&self->debug_frame, ff_elf_binary_dwarf_file(self), FF_DEBUG_FRAME);
        ff_debug_parts parts = {[FF_DEBUG_FRAME] = ff_debug_section_whole(&self->debug_frame)};
        ff_debug_view_open(&self->frame_view, ff_elf_binary_dwarf_file(self), parts);
    }
    self->has_read_debug_frame = true;
    return dwarf_getcfi(self->frame_view.dwarf);
}

static bool read_frame(Dwarf_CFI *table, uint64_t address,
                       void (*read)(void *context, Dwarf_Frame *frame), void *context)
{
    Dwarf_Frame *frame;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    read(context, frame);
    free(frame);
    return true;
}

static struct ff_frame_info go_frame_info(const struct ff_go_function *function)
{
    if (function->is_outermost)
        return (struct ff_frame_info){.kind = FF_FRAME_OUTERMOST};
    if (function->switches_stack)
        return (struct ff_frame_info){.kind = FF_FRAME_SWITCHING};
    if (function->frame_size < 0)
        return (struct ff_frame_info){.kind = FF_FRAME_UNKNOWN};
    return (struct ff_frame_info){FF_FRAME_SIZED, (uint32_t)function->frame_size,
                                  function->frame_size > 0};
}

struct ff_span ff_binary_code(struct ff_binary *binary, uint64_t place, size_t size)
{
    struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    if (!self || !size)
        return FF_SPAN("");
    pthread_mutex_lock(&self->code_lock);
    struct ff_span code = ff_elf_range(&self->code, place, size);
    pthread_mutex_unlock(&self->code_lock);
    return code;
}

struct ff_span ff_binary_code_before(struct ff_binary *binary, uint64_t place, size_t max_size)
{
    size_t size = FF_MIN(place, max_size);
    return ff_binary_code(binary, place - size, size);
}

unsigned ff_binary_machine(struct ff_binary *binary)
{
    const struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    return self ? self->code.header.e_machine : 0;
}

struct ff_build_id ff_binary_build_id(struct ff_binary *binary)
{
    const struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    return self && self->open_state == FF_BINARY_NAMED ? self->file.build_id : binary->build_id;
}

bool ff_binary_segment(struct ff_binary *binary, uint64_t place, struct ff_code_range *segment)
{
    const struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    const GElf_Phdr *found = self ? ff_segment_at(&self->segments, place) : NULL;
    if (!found)
        return false;
    uint64_t before = FF_MIN(found->p_vaddr % PAGE, found->p_offset);
    *segment = (struct ff_code_range){.place = found->p_offset - before,
                                      .size = (before + found->p_filesz + PAGE - 1) / PAGE * PAGE,
                                      .address = found->p_vaddr - before};
    return true;
}

bool ff_binary_place_of(struct ff_binary *binary, uint64_t distance, uint64_t *place)
{
    const struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    for (size_t i = 0; self && i < self->segments.count; i++) {
        const GElf_Phdr *first = self->segments.items, *segment = first + i;
        uint64_t within = first->p_vaddr / PAGE * PAGE + distance - segment->p_vaddr;
        if (within < segment->p_filesz) {
            *place = segment->p_offset + within;
            return true;
        }
    }
    return false;
}

bool ff_binary_function_bounds(struct ff_binary *binary, uint64_t place,
                               struct ff_code_range *function)
{
    struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    uint64_t address;
    if (!self || !self->code.elf || !ff_elf_binary_address(self, place, &address))
        return false;
    pthread_mutex_lock(&self->code_lock);
    if (!self->has_read_functions)
        ff_read_eh_bounds(&self->functions, &self->code);
    self->has_read_functions = true;
    pthread_mutex_unlock(&self->code_lock);
    size_t upto = ff_ranges_upto(&self->functions, address);
    if (!upto || !ff_range_holds(self->functions.items[upto - 1], address))
        return false;
    struct ff_range found = self->functions.items[upto - 1];
    *function = (struct ff_code_range){place - (address - found.start), found.size, found.start};
    return true;
}

struct ff_frame_info ff_binary_frame_info(struct ff_binary *binary, uint64_t place,
                                          unsigned machine,
                                          void (*read)(void *context, Dwarf_Frame *frame),
                                          void *context)
{
    struct ff_frame_info info = {.kind = FF_FRAME_UNKNOWN};
    struct ff_elf_binary *self = ff_elf_binary_opened(binary);
    uint64_t address;
    if (!self || !ff_elf_binary_address(self, place, &address) ||
        self->code.header.e_machine != machine)
        return info;
    /* Go's own table knows where its stacks end, which its DWARF does not. */
    struct ff_go_function function;
    if (ff_go_table_find(&self->go, address, false, &function))
        return go_frame_info(&function);

    pthread_mutex_lock(&self->code_lock);
    bool described = read_frame(open_eh_frame(self), address, read, context);
    bool is_stub = !described && ff_plt_frame_size(&self->plt, &self->code, address, &info.size);
    pthread_mutex_unlock(&self->code_lock);
    if (!described && self->has_debug_frame) {
        pthread_mutex_lock(&binary->lock);
        described = read_frame(open_debug_frame(self), address, read, context);
        pthread_mutex_unlock(&binary->lock);
    }
    uint64_t entry = self->code.header.e_entry;
    if (described)
        info.kind = FF_FRAME_DESCRIBED;
    else if (is_stub)
        info.kind = FF_FRAME_SIZED;
    else if (entry && address - entry < ENTRY_CODE_SIZE)
        info.kind = FF_FRAME_OUTERMOST;
    return info;
}
