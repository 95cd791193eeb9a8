#include "symbols/names.h"

#include "symbols/demangle.h"
#include "symbols/tidy.h"

static struct ff_span text_of(const struct ff_names *names, uint32_t id)
{
    return id == FF_NONE ? FF_SPAN("") : names->texts.texts.items[id];
}

static uint32_t make_name(struct ff_names *names, struct ff_span symbol, const char *suffix)
{
    names->demangled.len = names->tidied.len = 0;
    if (!names->mangled && ff_demangle(&names->demangled, symbol))
        symbol = ff_buf_view(&names->demangled);
    ff_tidy_name(&names->tidied, symbol);
    ff_buf_text(&names->tidied, suffix);
    return ff_strtab_intern(&names->texts, ff_buf_view(&names->tidied));
}

struct ff_span ff_names_frame(struct ff_names *names, struct ff_span symbol)
{
    uint32_t id = ff_map_get(&names->by_symbol, (uintptr_t)symbol.ptr, symbol.len);
    if (id == FF_NONE && (id = make_name(names, symbol, "")) != FF_NONE)
        ff_map_put(&names->by_symbol, (uintptr_t)symbol.ptr, symbol.len, id);
    return text_of(names, id);
}

struct ff_span ff_names_join(struct ff_names *names, struct ff_span symbol, const char *suffix)
{
    return text_of(names, make_name(names, symbol, suffix));
}

struct ff_span ff_names_path(struct ff_names *names, const char *directory, const char *file)
{
    names->tidied.len = 0;
    if (directory && file[0] != '/')
        ff_buf_printf(&names->tidied, "%s/", directory);
    ff_buf_text(&names->tidied, file);
    return text_of(names, ff_strtab_intern(&names->texts, ff_buf_view(&names->tidied)));
}

void ff_names_free(struct ff_names *names)
{
    ff_strtab_free(&names->texts);
    ff_map_free(&names->by_symbol);
    ff_buf_free(&names->demangled);
    ff_buf_free(&names->tidied);
}
