/* Objects in V8's heap. They move and die while we read, so each is checked for its type. */
#ifndef FF_RUNTIME_NODE_HEAP_H
#define FF_RUNTIME_NODE_HEAP_H

#include "base/buf.h"
#include "base/clock.h"
#include "base/hash.h"
#include "runtime/node/layout.h"

struct ff_v8_heap {
    const struct ff_v8_layout *layout;
    int32_t pid;
    bool exited;
    int64_t now, sample_time;          /* of the walk, and of its sample */
    int64_t last_move, restless_until; /* see ff_v8_is_calm() */
    struct ff_map types;               /* by map */
};

#define FF_V8_TOO_SOON_FOR_REUSE (3 * FF_MILLISECOND / 2)
enum { FF_V8_OBJECT_WORDS = 16, FF_V8_NO_TYPE = -2 };

/* The first words of an object, and whatever follows it. */
struct ff_v8_object {
    uint64_t pointer; /* tagged */
    int32_t type;
    uint64_t words[FF_V8_OBJECT_WORDS];
};

static inline bool ff_v8_is_pointer(uint64_t word)
{
    return (word & 7) == 1 && word >> 12 && !(word >> 56);
}

/* A small integer is kept in the upper half of a word. */
static inline bool ff_v8_is_smi(uint64_t word)
{
    return !(uint32_t)word;
}

static inline int32_t ff_v8_smi(uint64_t word)
{
    return (int32_t)(word >> 32);
}

/* 0 for an offset that the release lacks. */
static inline uint64_t ff_v8_field(const struct ff_v8_object *object, int32_t offset)
{
    uint32_t index = (uint32_t)offset / FF_V8_WORD;
    return index < FF_V8_OBJECT_WORDS ? object->words[index] : 0;
}

static inline uint32_t ff_v8_field32(const struct ff_v8_object *object, int32_t offset)
{
    return (uint32_t)(ff_v8_field(object, offset) >> (offset & 4) * 8);
}

bool ff_v8_read(struct ff_v8_heap *heap, uint64_t address, void *into, size_t size);
/* A field of the object at a tagged pointer; 0 if it cannot be read. */
uint64_t ff_v8_read_field(struct ff_v8_heap *heap, uint64_t pointer, int64_t offset);
/* The instance type that a map gives its objects, or FF_V8_NO_TYPE if it is not a map. */
int32_t ff_v8_type_of_map(struct ff_v8_heap *heap, uint64_t map);
/* Returns the object's type, which is FF_V8_NO_TYPE if `pointer` leads to no object. */
int32_t ff_v8_load(struct ff_v8_heap *heap, uint64_t pointer, struct ff_v8_object *object);

/* Call it on finding that code or bytecode has left the address where it was at `seen_at`. */
static inline void ff_v8_note_move(struct ff_v8_heap *heap, int64_t seen_at)
{
    /* One collection moves much, and may be the one that was noted last. */
    if (seen_at < heap->last_move)
        return;
    int64_t now = ff_now(CLOCK_MONOTONIC);
    bool is_frequent = now - heap->last_move < FF_SECOND;
    heap->restless_until = FF_MAX(heap->restless_until, is_frequent ? now + FF_SECOND : now);
    heap->last_move = now;
}

/* False before a move that was noted, and for a while after moves in quick succession. A closure
 * then proves nothing: its address may have gone to one of the very function that took the code's.
 * But that takes a full collection and then a compilation, for which a new sample leaves no time.
 */
static inline bool ff_v8_is_calm(const struct ff_v8_heap *heap)
{
    return heap->sample_time >= heap->restless_until ||
           ff_now(CLOCK_MONOTONIC) - heap->sample_time < FF_V8_TOO_SOON_FOR_REUSE;
}

/* A full collection can give the address of one function's code to another's at any moment. So code
 * stands for a sample only if it was seen both before and after it, or the frame's closure agrees.
 * These two say whether something last seen at `checked_at` need not be read again, and whether
 * something first seen at `since` needs no closure. */
static inline bool ff_v8_is_fresh(const struct ff_v8_heap *heap, int64_t checked_at)
{
    return checked_at >= heap->sample_time;
}

static inline bool ff_v8_was_there(const struct ff_v8_heap *heap, int64_t since)
{
    return since <= heap->sample_time;
}

/* An element of any array of words; 0 if there is none. */
uint64_t ff_v8_element(struct ff_v8_heap *heap, const struct ff_v8_object *array, int32_t index);
/* Replaces `bytes` with the contents of a byte array. */
bool ff_v8_read_bytes(struct ff_v8_heap *heap, uint64_t pointer, struct ff_buf *bytes);

/* In UTF-16 units; -1 if the object is not a string. */
int32_t ff_v8_string_length(const struct ff_v8_object *object);
bool ff_v8_read_units(struct ff_v8_heap *heap, uint64_t string, uint32_t from, uint32_t count,
                      uint16_t *units);
/* Appends a string as UTF-8, cut short if it is very long, or nothing for another kind of value.
 * False if it cannot be read. */
bool ff_v8_append_string(struct ff_v8_heap *heap, uint64_t value, struct ff_buf *text);

#endif
