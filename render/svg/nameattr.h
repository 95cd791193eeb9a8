/* The file of --nameattr: a line holds a name, then KEY=VALUE fields, separated by tabs. */
#ifndef FF_RENDER_SVG_NAMEATTR_H
#define FF_RENDER_SVG_NAMEATTR_H

#include "base/buf.h"
#include "base/strtab.h"

struct ff_name_attributes {
    struct ff_span title; /* replaces the hover text, unless empty */
    struct ff_span xml;   /* well-formed attributes, each after a space */
    bool is_link;
};

/* A zeroed struct is an empty table. */
struct ff_nameattr {
    struct ff_strtab names;
    FF_ARRAY(struct ff_name_attributes) attributes;
    struct ff_arena arena;
};

bool ff_nameattr_read(struct ff_nameattr *table, const char *path, struct ff_error *err);
/* NULL if the file does not list the name. */
const struct ff_name_attributes *ff_nameattr_find(const struct ff_nameattr *table,
                                                  struct ff_span name);
void ff_nameattr_free(struct ff_nameattr *table);

#endif
