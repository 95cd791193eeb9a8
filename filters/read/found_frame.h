/* Frames for readers that look addresses up in binaries. */
#ifndef FF_READ_FOUND_FRAME_H
#define FF_READ_FOUND_FRAME_H

#include "profile/profile.h"
#include "symbols/signature.h"
#include "symbols/symbols.h"

/* `frame` with the function, source line and `kind` of what ff_binary_lookup() found. */
static inline ff_frame_id ff_found_frame(struct ff_profile *profile, struct ff_frame frame,
                                         const struct ff_symbol *found, enum ff_kind kind)
{
    frame.name = ff_intern(profile, found->name);
    frame.symbol = ff_may_have_signature(found->mangled) ? ff_intern(profile, found->mangled) : 0;
    frame.file = ff_intern(profile, found->file);
    frame.line = found->line;
    frame.kind = kind;
    return ff_intern_frame(profile, frame);
}

#endif
