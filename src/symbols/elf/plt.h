/* The stubs through which code calls into shared libraries. They have no symbols. */
#ifndef FF_SYMBOLS_ELF_PLT_H
#define FF_SYMBOLS_ELF_PLT_H

#include "arch/arch.h"
#include "symbols/elf/symtab.h"

struct ff_plt {
    const struct ff_arch *arch;
    struct ff_section sections[4];
    size_t count;
};

void ff_plt_init(struct ff_plt *plt, const struct ff_elf *file);
/* "NAME@plt" if `address` is in a stub; otherwise empty. */
struct ff_span ff_plt_name(const struct ff_plt *plt, const struct ff_elf *file,
                           const struct ff_symtab *symtab, struct ff_names *names,
                           uint64_t address);
/* If `address` is in a stub, sets how many bytes lie on the stack above the return address. */
bool ff_plt_frame_size(const struct ff_plt *plt, const struct ff_elf *file, uint64_t address,
                       uint32_t *size);

#endif
