/* C++'s new and delete. Those of the C++ library call malloc and free, and are only passed on to.
 * Those of allocators such as jemalloc do not, and are sampled here. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "record/alloc/preload/preload.h"

/* The bits of a form's number. Only delete can be SIZED. */
enum { ARRAY = 1, ALIGNED = 2, NOTHROW = 4, SIZED = 8, NEW_FORMS = 8, DELETE_FORMS = 12 };

/* Every form takes at most three words, and ignores the registers that it has no use for. */
typedef void *new_function(size_t size, size_t second, const void *third);
typedef void delete_function(void *block, size_t second, size_t third);

// clang-format off
#define EACH_NEW(X) \
    X(0, _Znwm) X(1, _Znam) X(2, _ZnwmSt11align_val_t) X(3, _ZnamSt11align_val_t) \
    X(4, _ZnwmRKSt9nothrow_t) X(5, _ZnamRKSt9nothrow_t) \
    X(6, _ZnwmSt11align_val_tRKSt9nothrow_t) X(7, _ZnamSt11align_val_tRKSt9nothrow_t)
#define EACH_DELETE(X) \
    X(0, _ZdlPv) X(1, _ZdaPv) X(2, _ZdlPvSt11align_val_t) X(3, _ZdaPvSt11align_val_t) \
    X(4, _ZdlPvRKSt9nothrow_t) X(5, _ZdaPvRKSt9nothrow_t) \
    X(6, _ZdlPvSt11align_val_tRKSt9nothrow_t) X(7, _ZdaPvSt11align_val_tRKSt9nothrow_t) \
    X(8, _ZdlPvm) X(9, _ZdaPvm) X(10, _ZdlPvmSt11align_val_t) X(11, _ZdaPvmSt11align_val_t)
// clang-format on

#define NAME(form, symbol) #symbol,
static const char *const new_names[] = {EACH_NEW(NAME)};
static const char *const delete_names[] = {EACH_DELETE(NAME)};

#define DECLARE_NEW(form, symbol) EXPORT new_function symbol;
#define DECLARE_DELETE(form, symbol) EXPORT delete_function symbol;
EACH_NEW(DECLARE_NEW)
EACH_DELETE(DECLARE_DELETE)

/* The next definitions. They are NULL in a C program, even once it has loaded C++ code. */
static new_function *next_new[NEW_FORMS];
static delete_function *next_delete[DELETE_FORMS];
/* The same, for those that need nothing from us. */
static new_function *_Atomic plain_new[NEW_FORMS];
static delete_function *_Atomic plain_delete[DELETE_FORMS];
static atomic_bool found;

static bool is_allocators(const void *function)
{
    Dl_info own, allocator;
    return function && dladdr(function, &own) && dladdr(ff_next.malloc, &allocator) &&
           own.dli_fbase == allocator.dli_fbase;
}

/* The C++ library's commonest forms of delete only jump on, so going straight to where they lead
 * wins back the time that our own jumps take. */
static void take_shortcuts(void)
{
    Dl_info info;
    for (unsigned form = 0; form <= SIZED; form += SIZED)
        if (plain_delete[form] && dladdr(plain_delete[form], &info) &&
            strstr(info.dli_fname, "/libstdc++.so"))
            plain_delete[form] = form ? _ZdlPv : (delete_function *)(void (*)(void))free;
}

/* An allocator may build some forms on its own malloc, where they would be counted twice. */
static bool calls_malloc(unsigned form)
{
    enum { ALIGNMENT = 64 };
    delete_function *release = next_delete[form & ~NOTHROW];
    if (!release)
        return false;
    void *block;
    bool seen = ff_is_seen(next_new[form], ALIGNMENT, &block);
    release(block, ALIGNMENT, 0);
    return seen;
}

__attribute__((constructor)) static void find_operators(void)
{
    if (found || !ff_find_allocator())
        return;
    int saved = errno;
    /* The messages of failed lookups are not the program's allocations. */
    bool busy = ff_thread.busy;
    ff_thread.busy = true;
    void *first = dlsym(RTLD_NEXT, new_names[0]);
    bool own = is_allocators(first);
    for (unsigned form = 0; first && form < DELETE_FORMS; form++) {
        next_delete[form] = dlsym(RTLD_NEXT, delete_names[form]);
        plain_delete[form] = own ? NULL : next_delete[form];
    }
    for (unsigned form = 0; first && form < NEW_FORMS; form++)
        next_new[form] = dlsym(RTLD_NEXT, new_names[form]);
    take_shortcuts();
    found = true;
    for (unsigned form = 0; form < NEW_FORMS; form++)
        if (!own || !is_allocators(next_new[form]) || calls_malloc(form))
            plain_new[form] = next_new[form];
    /* The first call takes the message, and the second frees it. */
    while (dlerror())
        continue;
    ff_thread.busy = busy;
    errno = saved;
}

/* Only the C++ library can run the new handler and throw. */
static void *fail_new(size_t size, size_t second, const void *third, unsigned form)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        new_function *function = library ? dlsym(library, new_names[form]) : NULL;
        if (function)
            return function(size, second, third);
    }
    if (!(form & NOTHROW))
        abort();
    return NULL;
}

static void *allocate(size_t size, size_t alignment, unsigned form)
{
    void *block = NULL;
    if (!(form & ALIGNED) || alignment <= sizeof(void *))
        return ff_next.malloc(size ? size : 1);
    return ff_next.posix_memalign(&block, alignment, size ? size : 1) ? NULL : block;
}

/* With no next definition, this and other_delete() do as the standard's defaults do. Those are all
 * built on the basic forms, which the program may have replaced. */
static SLOW void *other_new(size_t size, size_t second, const void *third, unsigned form)
{
    if (!LIKELY(found))
        find_operators();
    if (plain_new[form])
        return plain_new[form](size, second, third);
    if (!next_new[form] && (form & (ARRAY | NOTHROW)) == ARRAY)
        return (form & ALIGNED ? _ZnwmSt11align_val_t : _Znwm)(size, second, third);
    void *block =
        next_new[form] ? next_new[form](size, second, third) : allocate(size, second, form);
    if (!block && !next_new[form])
        return fail_new(size, second, third, form);
    return LIKELY(ff_passes(size))
               ? block
               : ff_sample(block, size, form & ARRAY ? FF_MALLOC_NEW_ARRAY : FF_MALLOC_NEW,
                           CALLER());
}

static SLOW void other_delete(void *block, size_t second, size_t third, unsigned form)
{
    if (!LIKELY(found))
        find_operators();
    if (ff_may_be_tracked(block))
        ff_release_ticket(ff_untrack(block));
    if (next_delete[form])
        next_delete[form](block, second, third);
    else if (!(form & ~ALIGNED))
        ff_next.free(block);
    else if (form & ALIGNED)
        _ZdlPvSt11align_val_t(block, form & SIZED ? third : second, 0);
    else
        _ZdlPv(block, 0, 0);
}

#define DEFINE_NEW(form, symbol)                                                                   \
    void *symbol(size_t size, size_t second, const void *third)                                    \
    {                                                                                              \
        new_function *plain = plain_new[form];                                                     \
        return LIKELY(plain) ? plain(size, second, third) : other_new(size, second, third, form);  \
    }

#define DEFINE_DELETE(form, symbol)                                                                \
    void symbol(void *block, size_t second, size_t third)                                          \
    {                                                                                              \
        delete_function *plain = plain_delete[form];                                               \
        if (LIKELY(plain))                                                                         \
            plain(block, second, third);                                                           \
        else                                                                                       \
            other_delete(block, second, third, form);                                              \
    }

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
