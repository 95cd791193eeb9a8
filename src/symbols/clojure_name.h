/* The classes and methods that Clojure compiles a function to. */
#ifndef FF_SYMBOLS_CLOJURE_NAME_H
#define FF_SYMBOLS_CLOJURE_NAME_H

#include "base/buf.h"

/* One call passes through these in order, and may skip any. */
enum ff_clojure_method {
    FF_NOT_CLOJURE,
    FF_CLOJURE_INVOKE,
    FF_CLOJURE_INVOKE_PRIM,
    FF_CLOJURE_INVOKE_STATIC,
};

/* Of "my_app/core$do_hard__GT_work.invoke:core.clj:6" */
struct ff_clojure_name {
    enum ff_clojure_method method;
    struct ff_span class_name; /* "my_app/core$do_hard__GT_work" */
    struct ff_span rest;       /* ":core.clj:6" */
};

/* Takes a method as any JVM profiler writes it. */
struct ff_clojure_name ff_clojure_name_parse(struct ff_span method);
/* Appends the name in the source, such as "my-app.core/do-hard->work". Without `numbered`, it
 * lacks the numbers that the compiler gives closures, which differ from run to run. */
void ff_clojure_name_add(struct ff_buf *out, const struct ff_clojure_name *name, bool numbered);

#endif
