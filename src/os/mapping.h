/* Mapped files that may shrink. Reading past the new end of one raises SIGBUS, so a file is mapped
 * only in a program that has given us that signal. A library must not take it from its host. */
#ifndef FF_OS_MAPPING_H
#define FF_OS_MAPPING_H

#include "base/span.h"

struct ff_file_mapping;

/* Installs the handler. Any other SIGBUS has the effect that it had before. */
void ff_allow_file_mappings(void);

/* Maps the first `size` bytes of a file. They change when the file does, so copy them before
 * trusting them. NULL if mappings are not allowed or the
 * signal has since been taken or blocked, or if this file cannot be mapped: read it then. */
struct ff_file_mapping *ff_file_mapping_open(int fd, size_t size);
const char *ff_file_mapping_bytes(const struct ff_file_mapping *mapping);
/* Whether a read has failed, since when the bytes from there on are zeros. Any thread may ask. */
bool ff_file_mapping_lost(const struct ff_file_mapping *mapping);
/* Keeps a part that has been read from counting as the process's memory. */
void ff_file_mapping_drop(const struct ff_file_mapping *mapping, size_t offset, size_t size);
/* Accepts NULL. */
void ff_file_mapping_close(struct ff_file_mapping *mapping);

#endif
