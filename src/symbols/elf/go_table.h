/* The table that the Go runtime keeps for its own tracebacks, and that stripping leaves in place.
 * Its layout is that of runtime/symtab.go, from Go 1.2 on. */
#ifndef FF_SYMBOLS_ELF_GO_TABLE_H
#define FF_SYMBOLS_ELF_GO_TABLE_H

#include "symbols/elf_file.h"

/* It points into the file and never changes, so any thread may use it. */
struct ff_go_table {
    unsigned version; /* the Go release that brought the layout: 2, 16, 18 or 20; 0 if no table */
    unsigned quantum, entry_size;
    uint64_t count, text_start;
    struct ff_span names, unit_files, files, values, index, functions;
};

struct ff_go_function {
    struct ff_span name;
    struct ff_span file; /* empty in inlined code, where it would not be this function's */
    uint32_t line;
    uint64_t start;
    uint32_t size;
    int32_t frame_size;  /* bytes on the stack above the return address; negative if unknown */
    bool is_outermost;   /* it starts a thread or goroutine */
    bool switches_stack; /* so its frame size does not lead to its caller */
};

/* False unless `bytes` start with a table. `text_start` is used if the table states none. */
bool ff_go_table_parse(struct ff_go_table *table, struct ff_span bytes, uint64_t text_start);
/* Finds and parses the file's table, if it has one. */
void ff_go_table_init(struct ff_go_table *table, const struct ff_elf *file);
/* File and line are decoded only `with_line`. */
bool ff_go_table_find(const struct ff_go_table *table, uint64_t address, bool with_line,
                      struct ff_go_function *function);

#endif
