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

static size_t character_start(const struct ff_buf *buf, size_t start, size_t at)
{
    while (at > start && (buf->data[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* Compilers and interpreters name their files last, so the end is kept. */
static void drop_middle(struct ff_buf *buf, size_t start)
{
    if (buf->failed || buf->len - start <= MAX_COMMAND)
        return;
    size_t head = character_start(buf, start, start + MAX_COMMAND / 2);
    size_t tail = character_start(buf, buf->len - MAX_COMMAND / 3, buf->len - MAX_COMMAND / 4);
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

enum brevity { WHOLE, NO_DIRECTORIES, NO_OPTIONS, NO_VALUES };

/* Returns how many words it kept. */
static size_t add_arguments(struct ff_buf *buf, struct ff_span arguments, enum brevity brevity)
{
    size_t start = buf->len, kept = 0;
    bool dropped = false;
    for (struct ff_span before = FF_SPAN(""), word; arguments.len; before = word) {
        word = ff_span_split(&arguments, ' ');
        bool option = ff_span_starts(word, "-");
        if (brevity >= NO_DIRECTORIES && !option && !ff_span_has(word, "://") &&
            !ff_span_ends(word, "/"))
            word = ff_span_basename(word);
        /* A word after an option is often its value, and compilers name a file several times. */
        bool is_value =
            kept && (brevity == NO_VALUES ? ff_span_starts(before, "-") : ff_span_is(before, "-o"));
        if (brevity >= NO_OPTIONS &&
            (option || is_value || has_word(ff_span_from(ff_buf_view(buf), start), word) ||
             !(!before.len || is_file_name(word) || ff_span_is(before, "-m")))) {
            dropped = true;
            continue;
        }
        ff_buf_byte(buf, ' ');
        ff_buf_span(buf, word);
        kept++;
    }
    ff_buf_text(buf, dropped ? " " ELLIPSIS : "");
    return kept;
}

/* As in `sh -c` or `node -e`, but not `cc -c -O2 main.c`. The start of a script says the most. */
static bool runs_script(struct ff_span arguments)
{
    if (!ff_span_eat(&arguments, "-c ") && !ff_span_eat(&arguments, "-e "))
        return false;
    struct ff_span word = ff_span_split(&arguments, ' ');
    return !ff_span_starts(word, "-") && !is_file_name(word);
}

void ff_buf_short_command(struct ff_buf *buf, struct ff_span command, size_t max_length)
{
    size_t start = buf->len;
    command = ff_span_head(command, MAX_COMMAND);
    ff_buf_span(buf, ff_span_basename(ff_span_split(&command, ' ')));
    size_t after_program = buf->len;
    bool is_script = runs_script(command);
    for (enum brevity brevity = WHOLE; brevity <= (is_script ? WHOLE : NO_VALUES); brevity++) {
        buf->len = after_program;
        if (!add_arguments(buf, command, brevity)) {
            buf->len = after_program;
            add_arguments(buf, command, NO_DIRECTORIES);
            break;
        }
        if (buf->len - start <= max_length)
            break;
    }
    if (buf->len - start > max_length && !buf->failed) {
        buf->len = character_start(buf, start, start + max_length);
        ff_buf_text(buf, ELLIPSIS);
    }
}
