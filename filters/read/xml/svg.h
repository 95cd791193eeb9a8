/* The boxes of a flame graph SVG, between the reading of its XML and the rebuilding of stacks. */
#ifndef FF_READ_XML_SVG_H
#define FF_READ_XML_SVG_H

#include "filters/read/reader.h"

struct ff_svg_box {
    ff_frame_id frame;
    ff_value total;
    /* In whatever the picture measures in. */
    ff_value left, right, y;

    uint32_t parent; /* an earlier box, or FF_NONE */
    ff_value callees;
    ff_node_id node;
};

/* Sorts boxes from the root's row outwards, and sets `parent` and `callees` by which box rests on
 * which. Returns how many boxes outside the root's row rest on none. */
size_t ff_svg_stack_boxes(struct ff_svg_box *boxes, size_t count);

#endif
