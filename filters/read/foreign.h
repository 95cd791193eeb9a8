/* Input that no reader takes: the formats that are known but not read, and the refusal. */
#ifndef FF_READ_FOREIGN_H
#define FF_READ_FOREIGN_H

#include "filters/read/reader.h"

struct ff_foreign_format;

/* The known format that `head` starts, or NULL. */
const struct ff_foreign_format *ff_foreign_format_of(struct ff_span head);
/* Whether `head` has more control bytes than any text, however odd its names. */
bool ff_is_binary(struct ff_span head);
/* Always false. The error names the format if it is known, and otherwise quotes the input. */
bool ff_refuse_input(struct ff_span head, struct ff_error *err);

#endif
