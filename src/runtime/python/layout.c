#include "runtime/python/layout.h"

#include <errno.h>

#include "os/process.h"
#include "symbols/elf_symbols.h"

enum { OLDEST = 8, NEWEST = 15, FIRST_DESCRIBED = 13 };

#define OBJECTS                                                                                    \
    .object_type = 8, .object_size = 16, .bytes_data = 32, .text_length = 16, .text_state = 32
#define BEFORE_3_11                                                                                \
    OBJECTS, .first_interpreter = 32, .first_thread = 8, .next_thread = 8, .thread_id = 176,       \
             .thread_frame = 24, .frame_caller = 24, .frame_code = 32, .code_name = 112,           \
             .code_file = 104, .code_lines = 120, .code_first_line = 40, .code_bytecode = 48,      \
             .text_ascii_data = 48
#define WITH_CFRAMES                                                                               \
    OBJECTS, .first_interpreter = 40, .next_thread = 8, .thread_frame = 56, .frame_position = 56,  \
             .frame_locals = 72, .code_name = 128, .code_file = 112, .code_lines = 136

/* From offsetof() on each version's headers. From 3.13 most offsets may change in a patch release,
 * and are read from the table that starts _PyRuntime. */
static const struct ff_python_layout layouts[] = {
    {.minor = 8, BEFORE_3_11, .frame_position = 104, .frame_locals = 360},
    {.minor = 9, BEFORE_3_11, .frame_position = 104, .frame_locals = 360},
    {.minor = 10, BEFORE_3_11, .frame_position = 96, .frame_locals = 352},
    {.minor = 11,
     WITH_CFRAMES,
     .first_thread = 16,
     .thread_id = 160,
     .cframe_frame = 8,
     .cframe_caller = 16,
     .frame_caller = 48,
     .frame_code = 32,
     .frame_role = 68,
     .code_first_line = 72,
     .code_bytecode = 184,
     .text_ascii_data = 48,
     .type_shared_keys = 872},
    {.minor = 12,
     WITH_CFRAMES,
     .first_thread = 72,
     .thread_id = 144,
     .cframe_frame = 0,
     .cframe_caller = 8,
     .frame_caller = 8,
     .frame_code = 0,
     .frame_role = 70,
     .code_first_line = 68,
     .code_bytecode = 192,
     .text_ascii_data = 40,
     .type_shared_keys = 880},
    {.minor = 13, .type_shared_keys = 880},
    {.minor = 14, .type_shared_keys = 880},
    {.minor = 15, .type_shared_keys = 888},
};

#define FIELD(name) offsetof(struct ff_python_layout, name)

/* Where _Py_DebugOffsets states each offset, in 3.13, 3.14 and 3.15. */
static const struct {
    size_t field;
    uint16_t place[NEWEST - FIRST_DESCRIBED + 1];
} described[] = {
    {FIELD(first_interpreter), {40, 40, 40}},  {FIELD(next_interpreter), {64, 64, 64}},
    {FIELD(first_thread), {72, 72, 72}},       {FIELD(next_thread), {168, 192, 192}},
    {FIELD(thread_frame), {184, 208, 208}},    {FIELD(thread_id), {200, 224, 248}},
    {FIELD(frame_caller), {232, 256, 320}},    {FIELD(frame_code), {240, 264, 328}},
    {FIELD(frame_position), {248, 272, 336}},  {FIELD(frame_locals), {256, 280, 344}},
    {FIELD(frame_role), {264, 288, 352}},      {FIELD(code_file), {280, 320, 384}},
    {FIELD(code_name), {296, 336, 400}},       {FIELD(code_lines), {304, 344, 408}},
    {FIELD(code_first_line), {312, 352, 416}}, {FIELD(code_bytecode), {344, 384, 448}},
    {FIELD(object_type), {360, 408, 472}},     {FIELD(object_size), {520, 600, 696}},
    {FIELD(bytes_data), {528, 608, 704}},      {FIELD(text_state), {544, 624, 720}},
    {FIELD(text_length), {552, 632, 728}},     {FIELD(text_ascii_data), {560, 640, 736}},
};

static bool has_symbol(struct ff_binary *binary, const char *name)
{
    struct ff_elf_symbol symbol;
    return ff_binary_find_symbol(binary, name, &symbol);
}

/* A program that links libpython has no interpreter of its own, and so is passed over. */
bool ff_python_recognises(struct ff_binary *binary)
{
    struct ff_span name = ff_span_basename(ff_span_of(ff_binary_path(binary)));
    return (ff_span_starts(name, "python") || ff_span_starts(name, "libpython") ||
            ff_span_starts(name, "uwsgi")) &&
           has_symbol(binary, "_PyEval_EvalFrameDefault");
}

static bool refuse_version(unsigned minor, struct ff_error *err)
{
    ff_fail(err, "Python 3.%u cannot be read from outside, only 3.%d to 3.%d", minor, OLDEST,
            NEWEST);
    return minor > NEWEST && ff_way_out(err, "start it with -X perf");
}

/* Py_Version came with 3.11. Older releases are told apart by a function that each added. */
static unsigned version_by_exports(struct ff_binary *binary)
{
    static const char *const added[] = {"PyContext_New", "PyConfig_Clear", "PyFrame_GetBack",
                                        "PyIter_Send"};
    unsigned minor = OLDEST - 2;
    for (size_t i = 0; i < FF_COUNT(added) && has_symbol(binary, added[i]); i++)
        minor++;
    return minor;
}

struct ff_python_build *ff_python_read_build(struct ff_binary *binary, struct ff_error *err)
{
    struct ff_python_build build = {0};
    struct ff_elf_symbol symbol;
    if (ff_binary_find_symbol(binary, "Py_Version", &symbol))
        build.version = symbol.value;
    else if ((build.minor = version_by_exports(binary)) < OLDEST) {
        refuse_version(build.minor, err);
        return NULL;
    }
    if (!ff_binary_find_symbol(binary, "_PyRuntime", &symbol)) {
        ff_fail(err, "%s lacks the symbol _PyRuntime, so its Python frames cannot be read",
                ff_binary_path(binary));
        return NULL;
    }
    build.runtime = symbol.value;
    if (ff_binary_find_symbol(binary, "_PyEval_EvalFrameDefault", &symbol))
        build.loop[0] = (struct ff_python_range){symbol.value, symbol.size};
    if (ff_binary_find_symbol(binary, "_PyEval_EvalFrameDefault.cold", &symbol))
        build.loop[1] = (struct ff_python_range){symbol.value, symbol.size};
    struct ff_python_build *copy = malloc(sizeof *copy);
    if (copy)
        *copy = build;
    else
        ff_fail_memory(err);
    return copy;
}

static bool take_described(const uint64_t *table, struct ff_python_layout *layout)
{
    layout->free_threaded = table[2] != 0;
    for (size_t i = 0; i < FF_COUNT(described); i++) {
        uint64_t offset =
            table[described[i].place[layout->minor - FIRST_DESCRIBED] / sizeof *table];
        bool in_small_object = described[i].field >= FIELD(frame_caller);
        if (offset > (in_small_object ? FF_PYTHON_MAX_OFFSET : UINT16_MAX * 16U))
            return false;
        *(uint32_t *)((char *)layout + described[i].field) = (uint32_t)offset;
    }
    return true;
}

enum ff_runtime_attach ff_python_read_layout(const struct ff_python_build *build,
                                             const struct ff_runtime_target *target,
                                             struct ff_python_layout *layout, struct ff_error *err)
{
    uint64_t table[96], version = 0;
    errno = 0;
    if (ff_process_read(target->pid, build->runtime + target->load_bias, table, sizeof table) !=
        sizeof table) {
        /* Its data is not mapped yet, or the process has gone. */
        if (errno != EPERM && errno != ENOSYS)
            return FF_ATTACH_LATER;
        ff_fail_errno(err, "Python frames need the memory of process %d", target->pid);
        ff_way_out(
            err, "`flamefold doctor -p PID` says why; or start Python 3.12 or later with -X perf");
        return FF_ATTACH_FAILED;
    }
    if (!build->minor &&
        !ff_process_read(target->pid, build->version + target->load_bias, &version, sizeof version))
        return FF_ATTACH_LATER;
    /* Anything else means that the process has called exec since. */
    if (!build->minor && version >> 24 != 3)
        return FF_ATTACH_LATER;
    unsigned minor = build->minor ? build->minor : version >> 16 & 0xff;
    if (minor < OLDEST || minor > NEWEST) {
        refuse_version(minor, err);
        return FF_ATTACH_FAILED;
    }
    *layout = layouts[minor - OLDEST];
    if (minor < FIRST_DESCRIBED)
        return FF_ATTACH_DONE;
    if (memcmp(table, "xdebugpy", 8) != 0)
        return FF_ATTACH_LATER;
    if (take_described(table, layout))
        return FF_ATTACH_DONE;
    ff_fail(err, "this Python 3.%u describes itself in a way that is not understood", minor);
    ff_way_out(err, "start it with -X perf");
    return FF_ATTACH_FAILED;
}
