/* Turns the stack, frame and function tables of a thread, or those that threads share, into our
 * stacks. Only what a sample uses is named. */
#ifndef FF_READ_FIREFOX_STACKS_H
#define FF_READ_FIREFOX_STACKS_H

#include "filters/read/firefox/libraries.h"
#include "filters/read/firefox/tables.h"

/* Where the tables are in the text. */
struct ff_firefox_places {
    const char *strings, *stacks, *frames, *functions, *resources, *sources;
};

struct ff_firefox_stacks;

/* What the threads of one process, or of a processed profile, have in common. */
struct ff_firefox_context {
    struct ff_json *json;
    struct ff_firefox_namer *namer;
    FF_ARRAY(enum ff_kind) kinds; /* by category */
    ff_firefox_libraries libraries;
    struct ff_firefox_stacks *shared; /* or NULL */
    bool ours;                        /* we wrote the file, so its names are fit to show */
};

/* NULL if memory ran out. What `places` lacks is taken from `context->shared`. */
struct ff_firefox_stacks *ff_firefox_stacks_new(struct ff_firefox_context *context,
                                                const struct ff_firefox_places *places,
                                                ff_firefox_libraries *libraries);
void ff_firefox_stacks_free(struct ff_firefox_stacks *stacks);
/* The stack of a sample, by its row of the stack table or FF_FIREFOX_NULL. */
ff_node_id ff_firefox_stack(struct ff_firefox_stacks *stacks, int64_t row);

#endif
