/* Frames as tracers, debuggers and profilers print them, and the stack being gathered from them. */
#ifndef FF_READ_TEXT_PRINTED_H
#define FF_READ_TEXT_PRINTED_H

#include "filters/read/reader.h"

/* A zeroed part is absent. */
struct ff_printed_frame {
    struct ff_span prefix; /* goes before the name as it is */
    struct ff_span symbol;
    struct ff_span offset; /* with its plus sign */
    struct ff_span module, file;
    uint64_t line;
    enum ff_kind kind;
};

/* Set `profile` and `options`; zero the rest. */
struct ff_printed_stack {
    struct ff_profile *profile;
    const struct ff_text_options *options;
    FF_ARRAY(ff_frame_id) frames;
    struct ff_buf name, scratch, line;
    int64_t snapshots;
};

static inline struct ff_printed_stack ff_printed_stack_for(const struct ff_read *read)
{
    return (struct ff_printed_stack){.profile = read->profile, .options = &read->options->text};
}

void ff_printed_free(struct ff_printed_stack *stack);

/* `line` without what a terminal or a web page adds: colour codes, no-break spaces and a byte order
 * mark. The result may lie in `room`. */
struct ff_span ff_plain_line(struct ff_buf *room, struct ff_span line);
/* ff_read_line(), then ff_plain_line(). */
bool ff_printed_line(struct ff_read *read, struct ff_printed_stack *stack, struct ff_span *line);

/* Demangles the symbol and drops its argument list and offset, as the options say. */
ff_frame_id ff_printed_frame(struct ff_printed_stack *stack, struct ff_printed_frame frame);
/* A frame for text that is no symbol, such as a process name. */
ff_frame_id ff_printed_word(struct ff_printed_stack *stack, struct ff_span text, enum ff_kind kind);
void ff_printed_push(struct ff_printed_stack *stack, ff_frame_id frame);
/* The node for the frames, pushed leaf first, called from `parent`. Empties the stack. */
ff_node_id ff_printed_take(struct ff_printed_stack *stack, ff_node_id parent);
/* Counts one sighting of a thread, keeping the order of sightings if it is wanted. */
void ff_printed_snapshot(struct ff_printed_stack *stack, ff_node_id node, ff_labels_id labels);

/* Moves a trailing "+0x1f" or "+31" from the symbol to the offset. */
void ff_split_offset(struct ff_printed_frame *frame);
/* Sets the file and line from "FILE:LINE" or "FILE:LINE:COLUMN"; false if `place` is neither. */
bool ff_split_place(struct ff_printed_frame *frame, struct ff_span place);
ff_frame_id ff_frame_as_kind(struct ff_profile *profile, ff_frame_id frame, enum ff_kind kind);
/* Whether Linux's kernel stacks start at a function of this name, or it is a kernel address. */
bool ff_is_kernel_entry(struct ff_span name);

/* Reads a count on a line of its own. A negative count or one too large is still a count: then
 * `*fault` says what is wrong, and is otherwise NULL. */
bool ff_is_count(struct ff_span text, ff_value *count, const char **fault);
/* The offset of the last `needle`, or FF_NOT_FOUND. */
size_t ff_find_last(struct ff_span text, const char *needle);

static inline size_t ff_indent(struct ff_span line)
{
    return line.len - ff_span_trim_start(line).len;
}

#endif
