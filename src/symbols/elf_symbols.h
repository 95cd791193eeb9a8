/* Symbols by name, data as well as code. Any thread may ask. Other kinds of binary have none. */
#ifndef FF_SYMBOLS_ELF_SYMBOLS_H
#define FF_SYMBOLS_ELF_SYMBOLS_H

#include "symbols/symbols.h"

struct ff_elf_symbol {
    struct ff_span name;  /* as in the file; it lasts as long as the binary */
    uint64_t value, size; /* in a process, the symbol is at `value` plus the load bias */
};

/* Visits the defined symbols whose names start with `prefix`, until visit() returns false. One that
 * is in several tables comes several times. visit() must not use the binary. */
void ff_binary_each_symbol(struct ff_binary *binary, const char *prefix,
                           bool (*visit)(void *context, const struct ff_elf_symbol *symbol),
                           void *context);
/* It searches the whole table, so keep the answer. */
bool ff_binary_find_symbol(struct ff_binary *binary, const char *name, struct ff_elf_symbol *found);
/* Copies what the file has for `address`, a symbol's value, before relocation. Data that starts as
 * zeros reads as zeros. */
bool ff_binary_read(struct ff_binary *binary, uint64_t address, void *into, size_t size);
/* The bytes in its executable segments. */
uint64_t ff_binary_code_size(struct ff_binary *binary);
/* The load bias of a process that has mapped the file's `offset`, executable, at `start`. */
bool ff_binary_load_bias(struct ff_binary *binary, uint64_t start, uint64_t offset, uint64_t *bias);

#endif
