#include "filters/read/cutter.h"

#include "base/io/source.h"

/* A buffer starts with room for the record that the previous block left unfinished, so that the
 * new block need not be moved. */
enum { CARRY_ROOM = 64 << 10, BLOCK_START = FF_BLOCK_PADDING + CARRY_ROOM };

static char *make_room(struct ff_buf *buffer, size_t len)
{
    return ff_buf_reserve(buffer, BLOCK_START + len + 1 + FF_BLOCK_PADDING)
               ? buffer->data + BLOCK_START
               : NULL;
}

char *ff_block_room(struct ff_buf *buffer)
{
    return make_room(buffer, FF_BLOCK_SIZE);
}

/* Puts the carry before the block of `len` bytes, and returns where the text starts; NULL if the
 * block joined a long record that is not yet worth searching again. */
static char *join_carry(struct ff_cutter *cutter, struct ff_buf *buffer, size_t *len)
{
    struct ff_buf *carry = &cutter->carry;
    char *block = buffer->data + BLOCK_START;
    if (carry->len <= CARRY_ROOM) {
        *len += carry->len;
        return memcpy(block - carry->len, ff_buf_view(carry).ptr, carry->len);
    }
    ff_buf_add(carry, block, *len);
    if (!cutter->ended && carry->len < FF_MIN(2 * cutter->searched, FF_MAX_LINE))
        return NULL;
    *len = carry->len;
    block = make_room(buffer, *len);
    return block ? memcpy(block, carry->data, *len) : NULL;
}

struct ff_span ff_cut_block(struct ff_cutter *cutter, struct ff_buf *buffer, size_t len,
                            size_t seam)
{
    cutter->ended = len < FF_BLOCK_SIZE || seam != FF_NOT_FOUND;
    len -= seam == FF_NOT_FOUND ? 0 : seam;
    char *text = join_carry(cutter, buffer, &len);
    if (!text)
        return FF_SPAN("");
    memset(text - FF_BLOCK_PADDING, '\n', FF_BLOCK_PADDING);
    cutter->added_newline = cutter->ended && *(text + len - 1) != '\n';
    if (cutter->added_newline)
        text[len++] = '\n';
    memset(text + len, 0, FF_BLOCK_PADDING);
    struct ff_span all = {text, len};
    size_t whole = cutter->ended           ? len
                   : cutter->whole_records ? cutter->whole_records(all)
                                           : ff_whole_lines(all);
    cutter->carry.len = 0;
    ff_buf_span(&cutter->carry, ff_span_from(all, whole));
    cutter->searched = cutter->carry.len;
    cutter->ended |= cutter->too_long = cutter->carry.len >= FF_MAX_LINE;
    cutter->offset += whole;
    return ff_span_head(all, whole);
}

static size_t find_seam(const struct ff_cutter *cutter, struct ff_span text)
{
    size_t first = ff_span_index(text, '\n');
    if (first == FF_NOT_FOUND)
        return FF_NOT_FOUND;
    text = ff_span_from(text, first + 1);
    size_t lines = ff_whole_lines(text);
    if (!cutter->whole_records)
        return text.len - lines;
    /* Lines that all look whole may be the middle of one long record. */
    size_t whole = cutter->whole_records(text);
    return whole && whole < lines ? text.len - whole : FF_NOT_FOUND;
}

size_t ff_find_seam(const struct ff_cutter *cutter, struct ff_span text)
{
    size_t seam = text.len > FF_NEAR_SEAM
                      ? find_seam(cutter, ff_span_from(text, text.len - FF_NEAR_SEAM))
                      : FF_NOT_FOUND;
    return seam != FF_NOT_FOUND ? seam : find_seam(cutter, text);
}
