/* Finds a binary and its debug files. A file with the wrong build id or checksum is never used. */
#ifndef FF_SYMBOLS_DEBUG_LOCATE_H
#define FF_SYMBOLS_DEBUG_LOCATE_H

#include "symbols/binary.h"
#include "symbols/elf_file.h"

/* Opens the binary's own file twice over, for two threads. `mapped_file` may be NULL. Returns
 * FF_BINARY_NAMED, or why not. */
enum ff_binary_state ff_locate_binary(const struct ff_binary *binary, const char *mapped_file,
                                      struct ff_elf *file, struct ff_elf *twin);
/* The separate debug file for `file`, by build id or .gnu_debuglink. */
bool ff_locate_debug_file(const struct ff_binary *binary, const struct ff_elf *file,
                          struct ff_elf *debug, struct ff_buf *path);
/* A debug file that stands in for a binary which is gone, by the expected build id. */
bool ff_locate_lone_debug_file(const struct ff_binary *binary, struct ff_elf *debug,
                               struct ff_buf *path);
/* The file into which dwz moved what `debug`, found at `debug_path`, shares with others. */
bool ff_locate_shared_debug_file(const struct ff_binary *binary, const struct ff_elf *debug,
                                 const char *debug_path, struct ff_elf *shared);
/* MiniDebugInfo: the compressed symbol table that Fedora and its kin leave in `file`. */
bool ff_locate_mini_debug_file(const struct ff_elf *file, struct ff_elf *mini);

#endif
