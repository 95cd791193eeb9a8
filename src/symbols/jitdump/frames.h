/* The call frame information of one function in a jitdump. */
#ifndef FF_SYMBOLS_JITDUMP_FRAMES_H
#define FF_SYMBOLS_JITDUMP_FRAMES_H

#include "symbols/frame_info.h"
#include "symbols/jitdump/records.h"

/* Calls read() with what describes that byte of the code. False if nothing does. */
bool ff_jitted_frame(const struct ff_jitted *code, unsigned machine, uint64_t offset,
                     void (*read)(void *context, Dwarf_Frame *frame), void *context);

#endif
