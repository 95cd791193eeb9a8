/* The inflate module: ISA-L behind the interface of base/compression/inflate.h. */
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/compression/inflate.h"
#include "base/module.h"

static void begin_member(struct inflate_state *gzip)
{
    isal_inflate_init(gzip);
    gzip->crc_flag = ISAL_GZIP;
}

static void *open_isal(void)
{
    struct inflate_state *gzip = malloc(sizeof *gzip);
    if (gzip)
        begin_member(gzip);
    return gzip;
}

static struct ff_inflated step_isal(void *state, struct ff_span input, char *into, size_t room)
{
    struct inflate_state *gzip = state;
    gzip->next_in = (uint8_t *)input.ptr;
    gzip->avail_in = (uint32_t)input.len;
    gzip->next_out = (uint8_t *)into;
    gzip->avail_out = (uint32_t)room;
    int status = isal_inflate(gzip);
    struct ff_inflated result = {input.len - gzip->avail_in, room - gzip->avail_out,
                                 gzip->block_state == ISAL_BLOCK_FINISH, NULL};
    if (status != ISAL_DECOMP_OK)
        result.damage = status == ISAL_INCORRECT_CHECKSUM ? "incorrect data check"
                        : status == ISAL_INVALID_WRAPPER  ? "incorrect header check"
                                                          : "invalid block";
    else if (result.member_ended)
        begin_member(gzip);
    return result;
}

static void *copy_isal(void *state)
{
    struct inflate_state *copy = malloc(sizeof *copy);
    return copy ? memcpy(copy, state, sizeof *copy) : NULL;
}

FF_EXPORT const struct ff_inflater ff_module = {open_isal, step_isal, copy_isal, free};
