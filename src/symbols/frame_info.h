/* What a binary tells the unwinder. Any thread may ask. */
#ifndef FF_SYMBOLS_FRAME_INFO_H
#define FF_SYMBOLS_FRAME_INFO_H

#include <elfutils/libdw.h>

#include "symbols/symbols.h"

struct ff_frame_info {
    enum {
        FF_FRAME_UNKNOWN,
        FF_FRAME_DESCRIBED, /* by call frame information */
        FF_FRAME_SIZED,     /* `size` bytes lie on the stack above the return address */
        FF_FRAME_OUTERMOST,
        FF_FRAME_SWITCHING, /* its caller may be on another stack */
    } kind;
    uint32_t size;
    bool saves_frame_pointer; /* next to the return address */
};

/* Describes the frame at `place` of a binary for `machine`, such as EM_X86_64. For
 * FF_FRAME_DESCRIBED, read() is called with the call frame information, which is freed afterwards.
 */
struct ff_frame_info ff_binary_frame_info(struct ff_binary *binary, uint64_t place,
                                          unsigned machine,
                                          void (*read)(void *context, Dwarf_Frame *frame),
                                          void *context);

/* Up to `max_size` bytes of the file that end at `place`; empty for what is not an ELF binary. */
struct ff_span ff_binary_code_before(struct ff_binary *binary, uint64_t place, size_t max_size);

#endif
