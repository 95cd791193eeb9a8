/* Python objects in another process. Each is checked against its type before it is believed. */
#ifndef FF_RUNTIME_PYTHON_OBJECTS_H
#define FF_RUNTIME_PYTHON_OBJECTS_H

#include "runtime/python/layout.h"

enum ff_python_type { FF_PYTHON_CODE, FF_PYTHON_TEXT, FF_PYTHON_BYTES, FF_PYTHON_TYPE_COUNT };

struct ff_python_heap {
    int32_t tid; /* a living thread, through which memory is read */
    struct ff_python_layout layout;
    uint64_t runtime;
    uint64_t types[FF_PYTHON_TYPE_COUNT]; /* 0 until one has been met */
};

/* The start of an object, far enough for any offset of the layout. */
struct ff_python_header {
    char bytes[FF_PYTHON_MAX_OFFSET + 8];
};

/* Reads the fields at offsets up to `last`. */
bool ff_python_read_header(struct ff_python_heap *heap, uint64_t address, uint32_t last,
                           struct ff_python_header *header);

static inline uint64_t ff_python_field(const struct ff_python_header *header, uint32_t offset)
{
    uint64_t value;
    memcpy(&value, header->bytes + offset, sizeof value);
    return value;
}

bool ff_python_is(struct ff_python_heap *heap, const struct ff_python_header *header,
                  enum ff_python_type type);

/* 0 if it cannot be read. */
uint64_t ff_python_word(struct ff_python_heap *heap, uint64_t address);

/* These append to `out`, a str as UTF-8. False if the object is something else, or too long. */
bool ff_python_text(struct ff_python_heap *heap, uint64_t object, struct ff_buf *out);
bool ff_python_bytes(struct ff_python_heap *heap, uint64_t object, struct ff_buf *out);

/* An attribute of an instance of a class that is written in Python, or 0. */
uint64_t ff_python_attribute(struct ff_python_heap *heap, uint64_t object, const char *name);

#endif
