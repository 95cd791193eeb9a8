#include "base/regex.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* The limit on matching steps from one starting point in a name. Ordinary patterns take a few per
 * byte. */
enum { MATCH_LIMIT = 2000000, JIT_STACK = 4 << 20 };

struct ff_regex {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    struct ff_buf pattern;
    bool literal;
    int failure;
};

static void explain(struct ff_span pattern, int code, size_t offset, struct ff_error *err)
{
    if (ff_span_starts(pattern, "*")) {
        struct ff_buf regex = {0};
        struct ff_span glob = ff_span_from(pattern, 1);
        bool open_end = ff_span_eat_end(&glob, "*");
        for (size_t i = 0; i < glob.len; i++) {
            if (glob.ptr[i] == '*')
                ff_buf_byte(&regex, '.');
            else if (glob.ptr[i] && strchr("\\^$.|?+()[]{}", glob.ptr[i]))
                ff_buf_byte(&regex, '\\');
            ff_buf_byte(&regex, glob.ptr[i]);
        }
        ff_fail_usage(err,
                      "'%.*s' is a wildcard pattern, but patterns are regular expressions: "
                      "use '%s%s'",
                      FF_SHOW(pattern), ff_buf_string(&regex), open_end ? "" : "$");
        ff_buf_free(&regex);
        return;
    }
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof reason);
    ff_fail_usage(err, "bad regular expression '%.*s' at offset %zu: %s", FF_SHOW(pattern), offset,
                  (const char *)reason);
    ff_way_out(err, "--fixed-strings takes patterns literally");
}

/* Names may hold any bytes, so matching is by byte unless the pattern needs characters. */
static pcre2_code *compile(struct ff_span pattern, bool literal, int *code, size_t *offset)
{
    bool ascii = true;
    for (size_t i = 0; i < pattern.len; i++)
        ascii &= !(pattern.ptr[i] & 0x80);
    PCRE2_SPTR text = (PCRE2_SPTR)pattern.ptr;
    pcre2_code *compiled = NULL;
    if (!ascii && !literal)
        compiled = pcre2_compile(text, pattern.len, PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, code,
                                 offset, NULL);
    return compiled
               ? compiled
               : pcre2_compile(text, pattern.len, literal ? PCRE2_LITERAL : 0, code, offset, NULL);
}

/* The length of the name such as "[app+0x1f0]" that starts `text`, or 0. */
static size_t unnamed_function_length(struct ff_span text)
{
    size_t end = ff_span_starts(text, "[") ? ff_span_index(text, ']') : FF_NOT_FOUND;
    if (end == FF_NOT_FOUND)
        return 0;
    struct ff_span inside = ff_span_from(ff_span_head(text, end), 1);
    size_t plus = ff_span_last_index(inside, '+');
    if (plus == FF_NOT_FOUND || !plus || ff_span_index(inside, '\\') != FF_NOT_FOUND ||
        ff_span_index(inside, '[') != FF_NOT_FOUND)
        return 0;
    struct ff_span address = ff_span_from(inside, plus + 1);
    return ff_span_eat(&address, "0x") && address.len && ff_span_all(address, ff_is_hex) ? end + 1
                                                                                         : 0;
}

/* Such a name is pasted from a table. As a class of characters it would match nearly anything. */
static void quote_unnamed_functions(struct ff_buf *out, struct ff_span pattern)
{
    while (pattern.len) {
        size_t name = unnamed_function_length(pattern), length = name;
        if (ff_span_starts(pattern, "\\Q"))
            length = ff_span_find(pattern, "\\E");
        else if (!name)
            length = pattern.ptr[0] == '\\' ? 2 : 1;
        length = FF_MIN(length, pattern.len);
        ff_buf_text(out, name ? "\\Q" : "");
        ff_buf_span(out, ff_span_head(pattern, length));
        ff_buf_text(out, name ? "\\E" : "");
        pattern = ff_span_from(pattern, length);
    }
}

struct ff_regex *ff_regex_new(struct ff_span pattern, bool literal, struct ff_error *err)
{
    int code = 0;
    size_t offset = 0;
    struct ff_buf quoted = {0};
    if (!literal)
        quote_unnamed_functions(&quoted, pattern);
    pcre2_code *compiled = quoted.len > pattern.len && !quoted.failed
                               ? compile(ff_buf_view(&quoted), false, &code, &offset)
                               : NULL;
    ff_buf_free(&quoted);
    /* An error's offset is in the pattern as it was typed. */
    if (!compiled)
        compiled = compile(pattern, literal, &code, &offset);
    if (!compiled) {
        explain(pattern, code, offset, err);
        return NULL;
    }
    struct ff_regex *regex = calloc(1, sizeof *regex);
    if (!regex) {
        pcre2_code_free(compiled);
        ff_fail_memory(err);
        return NULL;
    }
    regex->code = compiled;
    regex->literal = literal;
    regex->data = pcre2_match_data_create_from_pattern(compiled, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    ff_buf_span(&regex->pattern, pattern);
    if (!regex->data || !regex->limits) {
        ff_regex_free(regex);
        ff_fail_memory(err);
        return NULL;
    }
    pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
    /* Where executable memory is forbidden, the interpreter does the matching. */
    if (pcre2_jit_compile(compiled, PCRE2_JIT_COMPLETE) == 0) {
        regex->stack = pcre2_jit_stack_create(32 << 10, JIT_STACK, NULL);
        pcre2_jit_stack_assign(regex->limits, NULL, regex->stack);
    }
    return regex;
}

void ff_regex_free(struct ff_regex *regex)
{
    if (!regex)
        return;
    pcre2_jit_stack_free(regex->stack);
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->data);
    pcre2_code_free(regex->code);
    ff_buf_free(&regex->pattern);
    free(regex);
}

void ff_regex_limit(struct ff_regex *regex, size_t steps)
{
    pcre2_set_match_limit(regex->limits, (uint32_t)FF_MIN(steps, MATCH_LIMIT));
}

bool ff_regex_matches(struct ff_regex *regex, struct ff_span text)
{
    if (regex->failure)
        return false;
    int result =
        pcre2_match(regex->code, (PCRE2_SPTR)text.ptr, text.len, 0, 0, regex->data, regex->limits);
    if (result < PCRE2_ERROR_NOMATCH)
        regex->failure = result;
    return result >= 0;
}

bool ff_regex_replace(struct ff_regex *regex, struct ff_span text, struct ff_span replacement,
                      struct ff_buf *out)
{
    uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
                       PCRE2_SUBSTITUTE_UNSET_EMPTY |
                       (regex->literal ? PCRE2_SUBSTITUTE_LITERAL : 0);
    if (!ff_regex_matches(regex, text))
        return false;
    int result = PCRE2_ERROR_NOMEMORY;
    out->len = 0;
    size_t len = text.len + replacement.len;
    for (int attempt = 0; attempt < 2 && result == PCRE2_ERROR_NOMEMORY; attempt++) {
        if (!ff_buf_reserve(out, len))
            break;
        len = out->capacity;
        result = pcre2_substitute(regex->code, (PCRE2_SPTR)text.ptr, text.len, 0, options,
                                  regex->data, regex->limits, (PCRE2_SPTR)replacement.ptr,
                                  replacement.len, (PCRE2_UCHAR *)out->data, &len);
    }
    if (result < 0)
        regex->failure = result;
    else
        out->len = len;
    return result > 0;
}

bool ff_regex_ok(const struct ff_regex *regex, struct ff_error *err)
{
    if (!regex->failure)
        return true;
    struct ff_span pattern = ff_buf_view(&regex->pattern);
    if (regex->failure == PCRE2_ERROR_MATCHLIMIT || regex->failure == PCRE2_ERROR_JIT_STACKLIMIT)
        return ff_fail_usage(err, "the pattern '%.*s' backtracks too much", FF_SHOW(pattern)) ||
               ff_way_out(err, "avoid nested repeats such as (a+)+");
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(regex->failure, reason, sizeof reason);
    return ff_fail_usage(err, "cannot apply '%.*s': %s", FF_SHOW(pattern), (const char *)reason);
}
