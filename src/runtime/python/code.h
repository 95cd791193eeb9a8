/* The code objects of one process: their names, and which line each instruction belongs to. */
#ifndef FF_RUNTIME_PYTHON_CODE_H
#define FF_RUNTIME_PYTHON_CODE_H

#include "base/hash.h"
#include "runtime/python/objects.h"

struct ff_python_code {
    uint64_t address;
    uint64_t identity; /* differs for another object that later gets the address */
    uint64_t bytecode, bytecode_size;
    uint32_t first_line;
    struct ff_span name, file, lines; /* in one allocation, which `name` starts */
};

/* Zeroed, it is empty. */
struct ff_python_codes {
    FF_ARRAY(struct ff_python_code) all;
    struct ff_map by_address;
    struct ff_map by_bytecode; /* from each small cell of memory that holds bytecode */
    struct ff_buf text;
};

/* The place in `all` of the code object that is at `address` now, or FF_NONE. */
uint32_t ff_python_code_at(struct ff_python_codes *codes, struct ff_python_heap *heap,
                           uint64_t address);
/* Of the code objects met so far, the one whose bytecode held `address`, or FF_NONE. */
uint32_t ff_python_code_around(const struct ff_python_codes *codes, uint64_t address);
/* The line of the instruction `offset` bytes into the bytecode, or 0. */
uint32_t ff_python_line(const struct ff_python_code *code, unsigned minor, uint64_t offset);
/* Forgets everything if a program that keeps compiling code has made it large. */
void ff_python_codes_trim(struct ff_python_codes *codes);
void ff_python_codes_free(struct ff_python_codes *codes);

#endif
