/* Where one build of CPython keeps what we read. All numbers are offsets in bytes. */
#ifndef FF_RUNTIME_PYTHON_LAYOUT_H
#define FF_RUNTIME_PYTHON_LAYOUT_H

#include "runtime/runtime.h"

/* No offset within a frame, a code object or a string's header is larger. */
enum { FF_PYTHON_MAX_OFFSET = 376 };

struct ff_python_layout {
    unsigned minor; /* the 12 of 3.12 */
    bool free_threaded;
    uint32_t first_interpreter, next_interpreter, first_thread, next_thread;
    /* The thread's id is the kernel's from 3.11, and a pthread_t before. */
    uint32_t thread_id;
    /* In 3.11 and 3.12 the thread points at a "cframe" on the C stack, which points at the frame.
     */
    uint32_t thread_frame, cframe_frame, cframe_caller;
    /* `frame_role` is the is_entry flag in 3.11, and the frame's owner later. */
    uint32_t frame_caller, frame_code, frame_position, frame_locals, frame_role;
    /* `code_bytecode` is where the bytecode starts from 3.11, and points at a bytes object before.
     */
    uint32_t code_name, code_file, code_lines, code_first_line, code_bytecode;
    uint32_t object_type, object_size, bytes_data;
    uint32_t text_length, text_state, text_ascii_data;
    uint32_t type_shared_keys;
};

/* What a binary's symbols say. Add a process's load bias to the addresses. */
struct ff_python_build {
    unsigned minor; /* 0 if the process's memory must say */
    uint64_t runtime, version;
    /* The function that runs bytecode, and the part that the compiler moved away as seldom run. */
    struct ff_python_range {
        uint64_t start, size;
    } loop[2];
};

bool ff_python_recognises(struct ff_binary *binary);
/* The caller frees the result. NULL, with `err` set, if the binary is not understood. */
struct ff_python_build *ff_python_read_build(struct ff_binary *binary, struct ff_error *err);
enum ff_runtime_attach ff_python_read_layout(const struct ff_python_build *build,
                                             const struct ff_runtime_target *target,
                                             struct ff_python_layout *layout, struct ff_error *err);

#endif
