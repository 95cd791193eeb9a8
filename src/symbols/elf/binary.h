/* The inside of an ELF binary, for the files of this directory. */
#ifndef FF_SYMBOLS_ELF_BINARY_H
#define FF_SYMBOLS_ELF_BINARY_H

#include <stdatomic.h>

#include "symbols/binary.h"
#include "symbols/debug/debug_view.h"
#include "symbols/debug/inlines.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/segments.h"

struct ff_elf_binary {
    struct ff_binary binary;
    const char *mapped_file;

    /* Unwinding has its own lock and its own copy of the file, so that it need not wait while
     * another thread reads debug information. To hold both locks, take the binary's first. */
    pthread_mutex_t code_lock;
    struct ff_elf code; /* closed if only a debug file was found */
    Dwarf_CFI *eh_frame;
    struct ff_ranges functions; /* by .eh_frame */
    bool has_read_eh_frame, has_read_functions;

    /* Fixed once the file is open. */
    atomic_bool is_open;
    enum ff_binary_state open_state;
    ff_segments segments;
    struct ff_plt plt;
    struct ff_go_table go;
    bool has_debug_frame;

    /* Guarded by the binary's lock once the file is open. */
    struct ff_elf file, debug, shared_debug, mini_debug;
    struct ff_symtab symtab;
    struct ff_debug_view frame_view; /* of .debug_frame */
    struct ff_debug_section debug_frame;
    bool has_read_debug_frame;
    struct ff_inlines *inlines;
};

/* Opens its files on first use. NULL for another kind of binary. */
struct ff_elf_binary *ff_elf_binary_opened(struct ff_binary *binary);

static inline struct ff_elf *ff_elf_binary_dwarf_file(struct ff_elf_binary *self)
{
    return self->debug.elf ? &self->debug : &self->file;
}

static inline bool ff_elf_binary_address(const struct ff_elf_binary *self, uint64_t place,
                                         uint64_t *address)
{
    const GElf_Phdr *segment = ff_segment_at(&self->segments, place);
    if (segment)
        *address = place - segment->p_offset + segment->p_vaddr;
    return segment != NULL;
}

#endif
