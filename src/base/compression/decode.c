#include "base/compression/decode.h"

#include <stdlib.h>
#include <zstd.h>

#include "base/compression/inflate.h"
#include "base/unicode.h"

enum { SNIFF_SIZE = 4096, ZSTD_WINDOW_BITS = 30, UTF16_STEP = 64 << 10, MAX_GZIP_HEADER = 4096 };

struct decoder {
    struct ff_stream stream;
    struct ff_source inner;
    enum ff_encoding encoding;
    const struct ff_inflater *inflater;
    void *gzip;
    ZSTD_DStream *zstd;
    bool mid_frame;
    struct ff_buf text; /* UTF-8 of which `taken` bytes have been handed out */
    size_t taken;
};

static bool is_text(char c)
{
    return (unsigned char)c >= 0x20 || ff_is_space(c);
}

/* With no byte order mark, UTF-16 shows as ASCII text in which every other byte is NUL. */
static bool is_bare_utf16(struct ff_span head, size_t low)
{
    size_t len = FF_MIN(head.len, 16) & ~(size_t)1;
    for (size_t i = 0; i < len; i += 2)
        if (head.ptr[i + 1 - low] || !is_text(head.ptr[i + low]))
            return false;
    return len >= 6;
}

enum ff_encoding ff_encoding_of(struct ff_source *source)
{
    struct ff_span head = ff_source_peek(source, SNIFF_SIZE);
    bool skippable_frame = head.len && (head.ptr[0] & 0xf0) == 0x50 &&
                           ff_span_starts(ff_span_from(head, 1), "\x2a\x4d\x18");
    if (ff_span_starts(head, "\x1f\x8b"))
        return FF_ENCODING_GZIP;
    if (ff_span_starts(head, "\x28\xb5\x2f\xfd") || skippable_frame)
        return FF_ENCODING_ZSTD;
    if (ff_span_starts(head, "\xff\xfe") || is_bare_utf16(head, 0))
        return FF_ENCODING_UTF16_LE;
    if (ff_span_starts(head, "\xfe\xff") || is_bare_utf16(head, 1))
        return FF_ENCODING_UTF16_BE;
    size_t carriage_return = ff_span_index(ff_span_head(head, SNIFF_SIZE - 1), '\r');
    if (carriage_return != FF_NOT_FOUND && ff_span_index(head, '\n') == FF_NOT_FOUND &&
        ff_span_all(ff_span_head(head, SNIFF_SIZE), is_text))
        return FF_ENCODING_CR_LINES;
    return FF_ENCODING_PLAIN;
}

/* Each step turns some of `input` into at most `room` bytes, and returns how many or -1. */

static ssize_t step_gzip(struct decoder *self, struct ff_span input, char *into, size_t room,
                         struct ff_error *err)
{
    /* Archivers pad the last member with zeros. */
    if (!self->mid_frame && !input.ptr[0]) {
        ff_source_skip(&self->inner, 1);
        return 0;
    }
    if (!self->mid_frame)
        input = ff_source_peek(&self->inner, MAX_GZIP_HEADER);
    struct ff_inflated step = self->inflater->step(self->gzip, ff_span_head(input, 1U << 30), into,
                                                   FF_MIN(room, 1U << 30));
    ff_source_skip(&self->inner, step.taken);
    if (step.damage) {
        ff_fail(err, "the gzip data is damaged near byte %ju (%s)", (uintmax_t)self->inner.offset,
                step.damage);
        return -1;
    }
    self->mid_frame = !step.member_ended;
    return (ssize_t)step.made;
}

static ssize_t step_zstd(struct decoder *self, struct ff_span input, char *into, size_t room,
                         struct ff_error *err)
{
    ZSTD_inBuffer in = {input.ptr, input.len, 0};
    ZSTD_outBuffer out = {into, room, 0};
    size_t status = ZSTD_decompressStream(self->zstd, &out, &in);
    ff_source_skip(&self->inner, in.pos);
    if (ZSTD_isError(status)) {
        ff_fail(err, "the zstd data is damaged near byte %ju (%s)", (uintmax_t)self->inner.offset,
                ZSTD_getErrorName(status));
        return -1;
    }
    self->mid_frame = status != 0;
    return (ssize_t)out.pos;
}

static bool transcode(struct decoder *self, struct ff_span input, struct ff_error *err)
{
    const char *encoding = self->encoding == FF_ENCODING_UTF16_BE ? "UTF-16BE" : "UTF-16LE";
    struct ff_span rest = ff_span_head(input, UTF16_STEP);
    if (!ff_buf_take_utf16(&self->text, &rest, encoding,
                           !self->inner.ended || rest.len < input.len))
        return ff_fail_errno(err, "iconv cannot convert from %s", encoding) ||
               ff_way_out(err, "save the file as UTF-8");
    ff_source_skip(&self->inner, (size_t)(rest.ptr - input.ptr));
    return true;
}

static ssize_t step_utf16(struct decoder *self, struct ff_span input, char *into, size_t room,
                          struct ff_error *err)
{
    if (!self->mid_frame) {
        self->text.len = self->taken = 0;
        if (!transcode(self, input, err))
            return -1;
    }
    if (self->text.failed) {
        ff_fail_memory(err);
        return -1;
    }
    struct ff_span part = ff_span_head(ff_span_from(ff_buf_view(&self->text), self->taken), room);
    memcpy(into, part.ptr, part.len);
    self->taken += part.len;
    self->mid_frame = self->taken < self->text.len;
    return (ssize_t)part.len;
}

static ssize_t step_lines(struct decoder *self, struct ff_span input, char *into, size_t room)
{
    size_t len = FF_MIN(input.len, room);
    for (size_t i = 0; i < len; i++)
        into[i] = (char)(input.ptr[i] == '\r' ? '\n' : input.ptr[i]);
    ff_source_skip(&self->inner, len);
    return (ssize_t)len;
}

static ssize_t read_decoded(struct ff_stream *stream, char *into, size_t room, struct ff_error *err)
{
    struct decoder *self = (struct decoder *)stream;
    for (;;) {
        struct ff_span input = ff_source_peek(&self->inner, 4);
        if (self->inner.failed) {
            *err = self->inner.error;
            return -1;
        }
        if (!input.len && !self->mid_frame)
            return 0;
        ssize_t made =
            self->encoding == FF_ENCODING_GZIP       ? step_gzip(self, input, into, room, err)
            : self->encoding == FF_ENCODING_ZSTD     ? step_zstd(self, input, into, room, err)
            : self->encoding == FF_ENCODING_CR_LINES ? step_lines(self, input, into, room)
                                                     : step_utf16(self, input, into, room, err);
        if (made)
            return made;
        if (!input.len && self->mid_frame) {
            ff_fail(err, "the compressed data is cut off after %ju bytes",
                    (uintmax_t)self->inner.offset);
            ff_way_out(err, "copy the file again");
            return -1;
        }
    }
}

static void close_decoder(struct ff_stream *stream)
{
    struct decoder *self = (struct decoder *)stream;
    if (self->gzip)
        self->inflater->close(self->gzip);
    ZSTD_freeDStream(self->zstd);
    ff_buf_free(&self->text);
    ff_source_close(&self->inner);
    free(self);
}

struct ff_stream *ff_decoder_new(enum ff_encoding encoding, const struct ff_source *inner)
{
    struct decoder *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->stream = (struct ff_stream){read_decoded, close_decoder};
    self->encoding = encoding;
    bool ready = true;
    if (encoding == FF_ENCODING_GZIP) {
        self->inflater = ff_inflater_for(inner->size);
        self->gzip = self->inflater->open();
        ready = self->gzip != NULL;
    } else if (encoding == FF_ENCODING_ZSTD) {
        self->zstd = ZSTD_createDStream();
        ready = self->zstd != NULL;
        if (ready)
            ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    }
    if (!ready) {
        free(self);
        return NULL;
    }
    self->inner = *inner;
    return &self->stream;
}
