#include "profile/origin.h"

#include <strings.h>
#include <sys/utsname.h>

enum { MAX_COMMAND = 2048, MAX_EXTENSION = 5 };

#define ELLIPSIS "\u2026"

static bool names_secret(struct ff_span key)
{
    static const char *const endings[] = {"password",   "passwd",     "passphrase", "secret",
                                          "token",      "apikey",     "api-key",    "api_key",
                                          "access-key", "access_key", "secret-key", "secret_key"};
    for (size_t i = 0; i < FF_COUNT(endings); i++) {
        size_t length = strlen(endings[i]);
        if (key.len >= length && strncasecmp(key.ptr + key.len - length, endings[i], length) == 0)
            return true;
    }
    return false;
}

/* Hides the value of KEY=VALUE, and the password of scheme://user:password@host. */
static void add_word(struct ff_buf *buf, struct ff_span word)
{
    for (size_t i = 0; i < word.len; i++) {
        if (word.ptr[i] == '=' && names_secret(ff_span_head(word, i))) {
            ff_buf_span(buf, ff_span_head(word, i + 1));
            ff_buf_text(buf, "***");
            return;
        }
    }
    size_t scheme = ff_span_find(word, "://"), at = ff_span_last_index(word, '@');
    if (scheme != FF_NOT_FOUND && at != FF_NOT_FOUND && scheme < at) {
        size_t colon = ff_span_index(ff_span_from(ff_span_head(word, at), scheme + 3), ':');
        if (colon != FF_NOT_FOUND) {
            ff_buf_span(buf, ff_span_head(word, scheme + 3 + colon + 1));
            ff_buf_text(buf, "***");
            word = ff_span_from(word, at);
        }
    }
    ff_buf_span(buf, word);
}

/* Compilers and interpreters name their files last, so the end is kept. */
static void drop_middle(struct ff_buf *buf, size_t start)
{
    if (buf->failed || buf->len - start <= MAX_COMMAND)
        return;
    size_t head = start + MAX_COMMAND / 2, tail = buf->len - MAX_COMMAND / 4;
    while ((buf->data[head] & 0xc0) == 0x80 && head > start)
        head--;
    while (tail < buf->len && (buf->data[tail] & 0xc0) == 0x80)
        tail++;
    struct ff_span gap = FF_SPAN(" " ELLIPSIS " ");
    memcpy(buf->data + head, gap.ptr, gap.len);
    memmove(buf->data + head + gap.len, buf->data + tail, buf->len - tail);
    buf->len -= tail - head - gap.len;
}

void ff_buf_command(struct ff_buf *buf, struct ff_span arguments, char separator)
{
    size_t start = buf->len;
    for (bool secret = false; arguments.len;) {
        struct ff_span argument = ff_span_split(&arguments, separator), word = {0};
        if (secret && argument.len)
            argument = FF_SPAN("***");
        /* An argument may be a script, with lines and options of its own. */
        for (bool first = true; (argument = ff_span_trim_start(argument)).len; first = false) {
            word = ff_span_word(&argument);
            ff_buf_text(buf, buf->len > start ? " " : "");
            add_word(buf, secret && !first ? FF_SPAN("***") : word);
            secret = word.ptr[0] == '-' && names_secret(word) && !ff_span_has(word, "=");
        }
    }
    drop_middle(buf, start);
}

void ff_set_command(struct ff_profile *profile, struct ff_span arguments, char separator)
{
    struct ff_buf command = {0};
    ff_buf_command(&command, arguments, separator);
    if (ff_profile_allocated(profile, !command.failed))
        profile->command = ff_intern(profile, ff_buf_view(&command));
    ff_buf_free(&command);
}

void ff_set_own_host(struct ff_profile *profile)
{
    struct utsname system;
    if (uname(&system) == 0)
        profile->host = ff_intern_text(profile, system.nodename);
}

static bool is_file_name(struct ff_span name)
{
    size_t dot = ff_span_last_index(name, '.');
    return dot != FF_NOT_FOUND && dot && dot + 1 < name.len &&
           name.len - dot - 1 <= MAX_EXTENSION && ff_is_alpha(name.ptr[dot + 1]);
}

static bool has_word(struct ff_span text, struct ff_span word)
{
    while (text.len)
        if (ff_span_equal(ff_span_split(&text, ' '), word))
            return true;
    return false;
}

enum brevity { WHOLE, NO_DIRECTORIES, NO_OPTIONS, ONLY_FILES };

static void add_arguments(struct ff_buf *buf, struct ff_span arguments, enum brevity brevity)
{
    size_t start = buf->len;
    bool after_option = false, dropped = false;
    for (bool first = true; arguments.len; first = false) {
        struct ff_span word = ff_span_split(&arguments, ' ');
        bool option = ff_span_starts(word, "-");
        if (brevity >= NO_DIRECTORIES && !option && !ff_span_has(word, "://") &&
            !ff_span_ends(word, "/"))
            word = ff_span_basename(word);
        /* A word after an option is often its value, and compilers name a file several times. */
        bool telling = !option && (first || is_file_name(word) || brevity < ONLY_FILES) &&
                       !(after_option && brevity == ONLY_FILES && buf->len > start) &&
                       !has_word(ff_span_from(ff_buf_view(buf), start), word);
        after_option = option;
        if (brevity >= NO_OPTIONS && !telling) {
            dropped = true;
            continue;
        }
        ff_buf_byte(buf, ' ');
        ff_buf_span(buf, word);
    }
    ff_buf_text(buf, dropped ? " " ELLIPSIS : "");
}

void ff_buf_short_command(struct ff_buf *buf, struct ff_span command, size_t max_length)
{
    size_t start = buf->len;
    command = ff_span_head(command, MAX_COMMAND);
    struct ff_span program = ff_span_basename(ff_span_split(&command, ' '));
    for (enum brevity brevity = WHOLE; brevity <= ONLY_FILES; brevity++) {
        buf->len = start;
        ff_buf_span(buf, program);
        add_arguments(buf, command, brevity);
        if (buf->len - start <= max_length)
            break;
    }
}
