#include "base/unicode.h"

#include <errno.h>
#include <iconv.h>
#include <sys/types.h>
#include <utf8proc.h>

uint32_t ff_utf8_next(struct ff_span *text)
{
    const uint8_t *bytes = (const uint8_t *)text->ptr;
    int32_t character = bytes[0];
    ssize_t len = character < 0x80 ? 1 : utf8proc_iterate(bytes, (ssize_t)text->len, &character);
    *text = ff_span_from(*text, len > 0 ? (size_t)len : 1);
    return len > 0 ? (uint32_t)character : FF_REPLACEMENT_CHARACTER;
}

void ff_buf_utf8(struct ff_buf *buf, uint32_t character)
{
    if (character < 0x80) {
        ff_buf_byte(buf, (char)character);
        return;
    }
    uint8_t bytes[4];
    size_t len = (size_t)utf8proc_encode_char((int32_t)character, bytes);
    ff_buf_span(buf, (struct ff_span){(const char *)bytes, len});
}

unsigned ff_character_columns(uint32_t character)
{
    /* utf8proc gives no width to controls, which we show as pictures, nor to spacing marks such as
     * Devanagari's vowel signs, which fonts do give room. */
    if (character < 0xa0 || utf8proc_category((int32_t)character) == UTF8PROC_CATEGORY_MC)
        return 1;
    return (unsigned)utf8proc_charwidth((int32_t)character);
}

bool ff_buf_take_utf16(struct ff_buf *buf, struct ff_span *text, const char *encoding,
                       bool more_follows)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    while (text->len >= 2) {
        char utf8[4096], *out = utf8, *in = (char *)text->ptr;
        size_t room = sizeof utf8;
        int problem = iconv(converter, &in, &text->len, &out, &room) == (size_t)-1 ? errno : 0;
        text->ptr = in;
        ff_buf_span(buf, ff_span_between(utf8, out));
        if (problem == EINVAL && more_follows)
            break;
        if (problem && problem != E2BIG && text->len >= 2) {
            ff_buf_utf8(buf, FF_REPLACEMENT_CHARACTER);
            *text = ff_span_from(*text, 2);
        }
    }
    iconv_close(converter);
    if (!more_follows)
        *text = ff_span_from(*text, text->len);
    return true;
}
