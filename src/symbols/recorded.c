#include "symbols/recorded.h"

#include "symbols/binary.h"
#include "symbols/code.h"

/* Anything but hexadecimal, such as Go's own kind of build id, gives none. */
static struct ff_build_id parse_build_id(struct ff_span text)
{
    struct ff_build_id id = {0};
    for (uint64_t byte; text.len && id.len < sizeof id.bytes; text = ff_span_from(text, 2)) {
        if (text.len < 2 || !ff_span_hex_to_u64(ff_span_head(text, 2), &byte))
            return (struct ff_build_id){0};
        id.bytes[id.len++] = (uint8_t)byte;
    }
    return id;
}

struct ff_binary *ff_mapping_binary(struct ff_symbols *symbols, const struct ff_profile *profile,
                                    struct ff_mapping mapping)
{
    struct ff_binary_spec spec = {.path = ff_string(profile, mapping.file),
                                  .build_id = parse_build_id(ff_string(profile, mapping.build_id))};
    if (ff_span_starts(spec.path, "[kernel"))
        return NULL;
    struct ff_binary *binary = ff_symbols_binary(symbols, &spec);
    return binary && (spec.build_id.len || (binary->options->symfs && spec.path.ptr[0] == '/'))
               ? binary
               : NULL;
}

ff_str ff_intern_build_id(struct ff_profile *profile, struct ff_binary *binary)
{
    struct ff_build_id id = ff_binary_build_id(binary);
    struct ff_buf text = {0};
    for (size_t i = 0; i < id.len; i++)
        ff_buf_printf(&text, "%02x", id.bytes[i]);
    ff_str interned = ff_intern(profile, ff_buf_view(&text));
    ff_profile_allocated(profile, !text.failed);
    ff_buf_free(&text);
    return interned;
}

bool ff_add_function_start(struct ff_buf *name, struct ff_binary *binary, uint64_t place)
{
    struct ff_code_range function;
    if (!ff_binary_function_bounds(binary, place, &function))
        return false;
    ff_buf_printf(name, "+0x%jx", (uintmax_t)function.address);
    return true;
}
