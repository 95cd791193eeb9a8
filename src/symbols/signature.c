#include "symbols/signature.h"

#include "symbols/demangle.h"
#include "symbols/tidy.h"

bool ff_signature(struct ff_buf *out, struct ff_span symbol)
{
    struct ff_buf demangled = {0};
    ff_span_eat(&symbol, FF_SOLE_MARK);
    if (ff_demangle_with_arguments(&demangled, symbol))
        symbol = ff_buf_view(&demangled);
    struct ff_span arguments = ff_arguments_of(symbol);
    ff_buf_span(out, arguments);
    out->failed |= demangled.failed;
    ff_buf_free(&demangled);
    return arguments.len;
}
