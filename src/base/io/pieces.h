/* Output that is made piece by piece on several threads, and written in order. */
#ifndef FF_BASE_IO_PIECES_H
#define FF_BASE_IO_PIECES_H

#include "base/io/sink.h"

/* A good size for a piece. A much larger one is written as it is made, while the others wait. */
enum { FF_PIECE_SIZE = 256 << 10 };

/* `lane` is below FF_MAX_THREADS, and holds one piece at a time. */
struct ff_piece_maker {
    /* Gives the next piece to `lane`; false if none is left. The calls do not overlap. */
    bool (*choose)(void *context, unsigned lane);
    /* Appends that piece. Setting out->failed fails the sink. */
    void (*make)(void *context, unsigned lane, struct ff_buf *out);
    void *context;
};

/* `size` is a guess at the bytes in all. Small output is not worth starting threads for. */
void ff_sink_write_pieces(struct ff_sink *sink, struct ff_piece_maker maker, double size);

#endif
