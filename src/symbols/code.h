/* The code of an ELF binary, and where it lies. Any thread may ask. Other kinds of binary have
 * none.
 */
#ifndef FF_SYMBOLS_CODE_H
#define FF_SYMBOLS_CODE_H

#include "symbols/symbols.h"

struct ff_code_range {
    uint64_t place, size;
    uint64_t address; /* as the linker gave it, and objdump shows it */
};

/* The whole pages of the segment that holds `place`, as a loader maps them. */
bool ff_binary_segment(struct ff_binary *binary, uint64_t place, struct ff_code_range *segment);
/* The place of the byte that a loader puts `distance` bytes after the start of the binary. */
bool ff_binary_place_of(struct ff_binary *binary, uint64_t distance, uint64_t *place);
/* The function that holds `place`, by .eh_frame, which stripping leaves. For a function that has a
 * name, ff_binary_lookup() gives the bounds as well. */
bool ff_binary_function_bounds(struct ff_binary *binary, uint64_t place,
                               struct ff_code_range *function);
/* Whether the binary surely gives no other C++ function the name of this one. */
bool ff_binary_lacks_overloads(struct ff_binary *binary, struct ff_span mangled);
/* Bytes of the file, which last as long as the binary. Empty if only a debug file was found. */
struct ff_span ff_binary_code(struct ff_binary *binary, uint64_t place, size_t size);
/* Such as EM_X86_64; 0 if there is no code to read. */
unsigned ff_binary_machine(struct ff_binary *binary);
/* That of the file that was found, or else the one that was expected. */
struct ff_build_id ff_binary_build_id(struct ff_binary *binary);

#endif
