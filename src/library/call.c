#include "library/call.h"

#include <stdio.h>

#include "base/arguments.h"
#include "base/escape.h"
#include "filters/transform/transform.h"

static void pass_on(void *context, enum ff_level level, const char *text)
{
    (void)level;
    const struct flamefold_options *options = context;
    struct ff_buf safe = {0};
    ff_escape_plain(&safe, ff_span_of(text));
    options->warn(options->context, ff_buf_string(&safe));
    ff_buf_free(&safe);
}

static bool copy_options(struct ff_call *call, const struct flamefold_options *options)
{
    /* The first release's struct ends with `context`. */
    if (options->size < offsetof(struct flamefold_options, context) + sizeof options->context)
        return ff_fail_usage(&call->err,
                             "set the options' size to sizeof(struct flamefold_options)");
    for (size_t i = sizeof *options; i < options->size; i++)
        if (((const char *)options)[i])
            return ff_fail_usage(&call->err,
                                 "the options use a field that needs a newer libflamefold");
    memcpy(&call->options, options, FF_MIN(options->size, sizeof *options));
    if (options->warn)
        call->diag = (struct ff_diag){.message = pass_on, .context = &call->options};
    return true;
}

bool ff_call_begin(struct ff_call *call, const struct flamefold_options *options,
                   const struct ff_option_binding *own)
{
    memset(call, 0, sizeof *call);
    if (options && !copy_options(call, options))
        return false;
    const char *const *words = call->options.arguments;
    if (!words)
        return true;
    size_t count = 0;
    while (words[count])
        count++;
    struct ff_option_binding bindings[FF_GROUP_COUNT + 1];
    if (own)
        bindings[0] = *own;
    ff_settings_bind(&call->settings, bindings + (own != NULL));
    ff_strings rest = {0};
    bool ok = ff_parse_arguments(words, count, FF_ARGUMENTS_FILES, bindings,
                                 FF_GROUP_COUNT + (own != NULL), &rest, &call->err) &&
              (!rest.count || ff_fail_usage(&call->err, "'%s' is not an option", rest.items[0])) &&
              (!call->settings.output.paths.count ||
               ff_fail_usage(&call->err, "-o is not for the library") ||
               ff_way_out(&call->err, "give flamefold_write_file() the path"));
    free(rest.items);
    ff_settings_settle(&call->settings);
    return ok && ff_transform_check(&call->settings.filter, &call->err);
}

bool ff_call_end(struct ff_call *call, bool ok, struct flamefold_error *error)
{
    ff_settings_release(&call->settings);
    if (ok || !error)
        return ok;
    struct ff_buf safe = {0};
    ff_escape_plain(&safe, ff_span_of(ff_error_text(&call->err).text));
    const char *text = safe.failed ? "out of memory" : ff_buf_string(&safe);
    size_t len = strnlen(text, sizeof error->message - 1);
    while (len && (text[len] & 0xc0) == 0x80)
        len--;
    memcpy(error->message, text, len);
    error->message[len] = '\0';
    ff_buf_free(&safe);
    return false;
}

struct flamefold_profile *ff_call_yield(struct ff_call *call, bool ok, struct ff_profile *made,
                                        struct flamefold_error *error)
{
    struct flamefold_profile *result = ok ? malloc(sizeof *result) : NULL;
    if (result) {
        const char *counts = call->settings.diff.counts;
        result->profile = *made;
        snprintf(result->counts, sizeof result->counts, "%s", counts ? counts : "");
    } else {
        ff_profile_free(made);
    }
    ff_call_end(call, ok && (result || ff_fail_memory(&call->err)), error);
    return result;
}

unsigned ff_call_wants(const struct ff_call *call)
{
    return FF_WANT_LABELS | FF_WANT_LINES | FF_WANT_COLUMNS | FF_WANT_ADDRESSES | FF_WANT_BOUNDS |
           ff_transform_wants(&call->settings.filter) |
           (call->settings.export.no_timestamps ? 0 : FF_WANT_TIME) |
           (call->settings.draw.flamechart ? FF_WANT_ORDER : 0);
}
