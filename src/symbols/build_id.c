#include "symbols/build_id.h"

#include <elf.h>

struct ff_build_id ff_build_id_of(struct ff_span bytes)
{
    struct ff_build_id id = {.len = (uint8_t)FF_MIN(bytes.len, sizeof id.bytes)};
    memcpy(id.bytes, bytes.ptr, id.len);
    return id;
}

static struct ff_span take_padded(struct ff_span *notes, size_t len)
{
    struct ff_span field = ff_span_head(*notes, len);
    *notes = ff_span_from(*notes, (field.len + 3) & ~(size_t)3);
    return field;
}

struct ff_build_id ff_build_id_in_notes(struct ff_span notes)
{
    Elf64_Nhdr note;
    while (notes.len >= sizeof note) {
        memcpy(&note, take_padded(&notes, sizeof note).ptr, sizeof note);
        struct ff_span owner = take_padded(&notes, note.n_namesz);
        struct ff_span content = take_padded(&notes, note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && ff_span_equal(owner, FF_SPAN("GNU\0")))
            return ff_build_id_of(content);
    }
    return (struct ff_build_id){0};
}

bool ff_build_id_accepts(const struct ff_build_id *wanted, const struct ff_build_id *actual)
{
    for (size_t i = 0; wanted->len && i < sizeof wanted->bytes; i++)
        if ((i < wanted->len ? wanted->bytes[i] : 0) != (i < actual->len ? actual->bytes[i] : 0))
            return false;
    return true;
}

void ff_build_id_path(struct ff_buf *path, const struct ff_build_id *id)
{
    ff_buf_text(path, "/.build-id/");
    for (size_t i = 0; i < id->len; i++)
        ff_buf_printf(path, "%02x%s", id->bytes[i], i ? "" : "/");
}

bool ff_build_id_cache_path(struct ff_buf *path, const struct ff_symbol_options *options,
                            const struct ff_build_id *id, const char *suffix)
{
    const char *directory =
        options->build_id_dir ? options->build_id_dir : secure_getenv("PERF_BUILDID_DIR");
    const char *home = secure_getenv("HOME");
    if (!id->len || (!directory && !home))
        return false;
    path->len = 0;
    ff_buf_printf(path, "%s%s", directory ? directory : home, directory ? "" : "/.debug");
    ff_build_id_path(path, id);
    ff_buf_text(path, suffix);
    return true;
}
