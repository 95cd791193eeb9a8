#include "record/async/async.h"

#include <unistd.h>

#include "base/module.h"
#include "runtime/node/journal.h"

/* Within double quotes in NODE_OPTIONS, a backslash takes the next character as it is. */
static void add_require(struct ff_buf *options, struct ff_span path)
{
    ff_buf_text(options, "--require \"");
    for (size_t i = 0; i < path.len; i++) {
        if (path.ptr[i] == '"' || path.ptr[i] == '\\')
            ff_buf_byte(options, '\\');
        ff_buf_byte(options, path.ptr[i]);
    }
    ff_buf_byte(options, '"');
}

/* Ours comes first, so that it sees what the user's own preloads arrange. */
static bool preload(struct ff_launch *launch, struct ff_span script)
{
    const char *users = ff_launch_getenv(launch, "NODE_OPTIONS");
    struct ff_buf options = {0}, pid = {0};
    add_require(&options, script);
    if (users)
        ff_buf_printf(&options, " %s", users);
    ff_buf_i64(&pid, getpid());
    bool ok = ff_launch_setenv(launch, "NODE_OPTIONS", ff_buf_string(&options)) &&
              ff_launch_setenv(launch, "FLAMEFOLD_ASYNC", ff_buf_string(&pid)) && !options.failed &&
              !pid.failed;
    ff_buf_free(&options);
    ff_buf_free(&pid);
    return ok;
}

bool ff_async_prepare(struct ff_recording *recording, struct ff_error *err)
{
    if (!recording->options.engine.async)
        return true;
    if (!recording->launch)
        return ff_fail_usage(err,
                             "--async loads code into Node as it starts, so it needs a command") ||
               ff_way_out(err, "use it like `record --async -- node app.js`");
    if (!recording->stacks || ff_recording_has_event(recording, "alloc"))
        return ff_fail_usage(err, "--async is for Node, with the perf or ptrace engine");
    struct ff_buf script = {0};
    bool ok = ff_module_path(FF_ASYNC_SCRIPT, &script, err) &&
              (preload(recording->launch, ff_buf_view(&script)) || ff_fail_memory(err));
    ff_buf_free(&script);
    return ok;
}
