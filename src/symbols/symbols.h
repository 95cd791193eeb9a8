/* Names for addresses in programs, libraries, the kernel and JIT code.
 *
 * Any thread may call any of these but ff_symbols_free(). Nothing is opened before its first
 * lookup. Lookups in one binary take turns and cost about a microsecond, so callers keep the
 * answers. Binaries, and the text in answers, last as long as the store, but see
 * ff_jit_unload(). */
#ifndef FF_SYMBOLS_SYMBOLS_H
#define FF_SYMBOLS_SYMBOLS_H

#include "symbols/options.h"

struct ff_symbols;
/* Anything that holds code. A "place" in it is an offset in the file for an ELF binary (address -
 * start of the mapping + offset of the mapping), and the address itself for the kernel or JIT. */
struct ff_binary;

/* Unknown if `len` is 0. Trailing zeros, with which older perf pads an id, are ignored. */
struct ff_build_id {
    uint8_t bytes[20];
    uint8_t len;
};

/* `options` must outlive the store. NULL if memory ran out. */
struct ff_symbols *ff_symbols_new(const struct ff_symbol_options *options);
void ff_symbols_free(struct ff_symbols *symbols);

/* Only `path` is required. Everything is copied. */
struct ff_binary_spec {
    struct ff_span path;         /* as the process saw it; "[vdso]" is understood */
    struct ff_build_id build_id; /* a file that has another is never used */
    uint64_t inode;              /* tells apart files that had one path and no known build id */
    uint32_t version;            /* and builds that were written over each other */
    bool is_gone;                /* the file that ran is known to be no longer there */
    const char *root;            /* the process's root directory, such as /proc/PID/root */
    const char *mapped_file;     /* tried first, such as /proc/PID/map_files/START-END */
    const void *image;           /* the file's bytes, used instead of any path */
    size_t image_size;
};

/* Each of these three returns NULL only if memory ran out. */

/* The same path, build id, inode and version give the same binary. */
struct ff_binary *ff_symbols_binary(struct ff_symbols *symbols, const struct ff_binary_spec *spec);

/* The kernel with its modules and BPF programs, from kallsyms. If `anchor` (such as "_text") is not
 * empty, it stood at `anchor_address` during the recording, which corrects for a reboot since.
 * `build_id` may be NULL. A store has one kernel: the first call describes it. */
struct ff_binary *ff_symbols_kernel(struct ff_symbols *symbols, const struct ff_build_id *build_id,
                                    struct ff_span anchor, uint64_t anchor_address);

/* What a recording without the kernel's build id says of its kernel. */
enum ff_kernel_evidence {
    FF_KERNEL_RUNNING,      /* it is this machine's */
    FF_KERNEL_SAME_RELEASE, /* of another machine, so its text must also have the same size */
    FF_KERNEL_UNKNOWN,      /* its text must have the same size and address */
    FF_KERNEL_OTHER,
};

/* Has /proc/kallsyms used only if it fits. `end` is where the text ended in the recording, or 0.
 * Call it before the first lookup. */
void ff_kernel_doubt(struct ff_binary *kernel, enum ff_kernel_evidence evidence, uint64_t end);

/* The code listed in /tmp/perf-PID.map. For a live process, `root` is /proc/PID/root, under which
 * the map is also sought by the PID that the process has in its own namespace; otherwise NULL. */
struct ff_binary *ff_symbols_jit(struct ff_symbols *symbols, uint32_t pid, const char *root);

/* Reads the lines that a JIT map has gained, and says whether there were any: earlier answers may
 * then be out of date, since a later line takes over the addresses that it covers. */
bool ff_binary_refresh(struct ff_binary *binary);

/* Closes a JIT map and frees its lines, and with them the text of earlier answers. A later lookup
 * reads the file anew, which may by then be that of another process with the same id. */
void ff_jit_unload(struct ff_binary *map);

/* A runtime reuses addresses, and its map does not say when. But the lines are in order of time, so
 * the addresses that are sampled show how far down the map the program has got. Pass them here in
 * order of time, and look up the place that is returned. Those returned earlier keep their names;
 * if `*outdated` gets set, an address may no longer lead to the place that it did. */
uint64_t ff_jit_place(struct ff_binary *map, uint64_t address, bool *outdated);
/* Samples that all lie at reused addresses cannot show how far down the map the program has got, so
 * a map without progress is assumed to grow with time. Call this after every FF_JIT_TICK
 * nanoseconds of samples. The result has the meaning of `*outdated` above. */
bool ff_jit_tick(struct ff_binary *map);
enum { FF_JIT_TICK = 100000000 };

/* Opens the file now, while its process and `root` still exist. */
void ff_binary_open(struct ff_binary *binary);

struct ff_symbol {
    struct ff_span name;   /* demangled and tidied: ready to be a frame's name */
    struct ff_span file;   /* empty without --lines, or if unknown */
    struct ff_span module; /* "[ext4]" for a kernel module, otherwise empty */
    uint32_t line;         /* 0 without --lines, or if unknown */
    bool inlined;
    struct ff_span mangled; /* what `name` was made from; may be zeroed */
    /* Of the outermost symbol: the place where its function starts, and its size. 0 if unknown. */
    uint64_t start;
    uint32_t size;
};

enum { FF_MAX_INLINE_DEPTH = 64 };

/* Fills in the function at `place` and then, outermost first, those inlined there. Returns how many
 * that makes: 0 if the place has no name. For a return address, pass the place before it. */
size_t ff_binary_lookup(struct ff_binary *binary, uint64_t place,
                        struct ff_symbol found[FF_MAX_INLINE_DEPTH]);

enum ff_binary_state {
    FF_BINARY_NAMED,      /* it has a full table of names */
    FF_BINARY_STRIPPED,   /* only exported functions have names, and no debug file was found */
    FF_BINARY_MISSING,    /* there is no such file, or JIT map */
    FF_BINARY_CHANGED,    /* the file, or running kernel, is not known to be the one that ran */
    FF_BINARY_UNREADABLE, /* no permission, not a regular file, or not valid ELF */
    FF_BINARY_NO_MEMORY,  /* it is there, but memory ran out while it was opened */
    FF_BINARY_RESTRICTED, /* kallsyms hides its addresses: see kernel.kptr_restrict */
};

/* Why lookups may fail. It loads the binary's tables. */
enum ff_binary_state ff_binary_state(struct ff_binary *binary);
/* As given, or "[kernel.kallsyms]", or "/tmp/perf-PID.map". */
const char *ff_binary_path(const struct ff_binary *binary);
bool ff_binary_is_jit_map(const struct ff_binary *binary);
/* Binaries are numbered from 0 in order of arrival. */
uint32_t ff_binary_id(const struct ff_binary *binary);

#endif
