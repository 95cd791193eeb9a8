/* Files built into the program. */
#ifndef FF_BASE_EMBED_H
#define FF_BASE_EMBED_H

#include "base/span.h"

/* At file scope, defines `static struct ff_span name(void)`, which returns the bytes of `path`.
 * The path is relative to the top of the source tree, and the object needs it as a prerequisite,
 * and the flags of EMBEDDING, in the Makefile. */
#define FF_EMBED(name, path)                                                                       \
    __asm__(".pushsection .rodata\n"                                                               \
            "ff_embedded_" #name ":\n"                                                             \
            ".incbin \"" path "\"\n"                                                               \
            "ff_embedded_" #name "_end:\n"                                                         \
            ".popsection\n");                                                                      \
    extern const char ff_embedded_##name[] __attribute__((visibility("hidden")));                  \
    extern const char ff_embedded_##name##_end[] __attribute__((visibility("hidden")));            \
    static struct ff_span name(void)                                                               \
    {                                                                                              \
        return (struct ff_span){ff_embedded_##name, (uintptr_t)ff_embedded_##name##_end -          \
                                                        (uintptr_t)ff_embedded_##name};            \
    }

#endif
