/* `record --async`: has every Node that a command starts load the script in module/. Its journal is
 * read by src/runtime/node. */
#ifndef FF_RECORD_ASYNC_ASYNC_H
#define FF_RECORD_ASYNC_ASYNC_H

#include "record/engine.h"

/* Call it once the engine has been prepared. It does nothing without --async. */
bool ff_async_prepare(struct ff_recording *recording, struct ff_error *err);

#endif
