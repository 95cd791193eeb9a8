/* The libFuzzer targets for what is read from programs. FF_TARGET says what the input is:
 *   elf  a whole ELF file
 *   cfi  the .eh_frame section of the ELF file that FF_PROGRAM names
 *   go   a Go function table
 *   jitdump  a runtime's jit-PID.dump */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/host.h"
#include "symbols/elf/go_table.h"
#include "symbols/jitdump/jitdump.h"
#include "symbols/jitdump/records.h"
#include "unwind/unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { PLACES = 64, CODE_START = 0x400000, STACK_START = 0x7000000, STACK_WORDS = 64 };

static bool find_code(void *context, uint64_t address, struct ff_code *code)
{
    *code = *(const struct ff_code *)context;
    return address >= code->start && address < code->end;
}

/* The stack alternates between frame pointers and return addresses, so that walks go on. */
static void unwind_from(struct ff_unwinder *unwinder, struct ff_code *code, uint64_t pc)
{
    uint64_t stack[STACK_WORDS], addresses[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = i % 2 ? pc + 7 * i : STACK_START + (i + 2) * sizeof *stack;
    struct ff_unwind_input input = {.arch = FF_HOST_ARCH,
                                    .stack = stack,
                                    .stack_size = sizeof stack,
                                    .find_code = find_code,
                                    .context = code};
    ff_register_set(&input.registers, FF_REG_PC, pc);
    ff_register_set(&input.registers, FF_REG_SP, STACK_START);
    if (pc % 3)
        ff_register_set(&input.registers, FF_REG_FP, STACK_START + FF_ARCH_FRAME_RECORD);
    ff_unwind(unwinder, &input, addresses, FF_COUNT(addresses));
}

/* Unwinds from places spread over `length` bytes at offset `first`, and may name them too. */
static void use_image(struct ff_span image, uint64_t first, uint64_t length, bool names)
{
    struct ff_symbol_options options = {.lines = true};
    struct ff_symbols *symbols = ff_symbols_new(&options);
    struct ff_unwinder *unwinder = ff_unwinder_new();
    struct ff_binary_spec spec = {
        .path = FF_SPAN("/nonexistent/input"), .image = image.ptr, .image_size = image.len};
    struct ff_code code = {.start = CODE_START,
                           .end = CODE_START + image.len,
                           .binary = ff_symbols_binary(symbols, &spec)};
    for (uint64_t i = 0; i < PLACES; i++) {
        uint64_t place = first + length * i / PLACES;
        struct ff_symbol found[FF_MAX_INLINE_DEPTH];
        if (names)
            ff_binary_lookup(code.binary, place, found);
        unwind_from(unwinder, &code, CODE_START + place);
    }
    ff_unwinder_free(unwinder);
    ff_symbols_free(symbols);
}

static void fuzz_elf(struct ff_span input)
{
    struct ff_elf file = {0};
    if (!ff_elf_copy(&file, input))
        return;
    GElf_Shdr text = ff_elf_section(&file, ".text").header,
              plt = ff_elf_section(&file, ".plt").header;
    ff_elf_close(&file);
    use_image(input, text.sh_offset, text.sh_size ? text.sh_size : input.len, true);
    if (plt.sh_size)
        use_image(input, plt.sh_offset, plt.sh_size, true);
}

static void fuzz_cfi(struct ff_span input)
{
    struct ff_elf file = {0};
    const char *program = getenv("FF_PROGRAM");
    int fd = program ? open(program, O_RDONLY) : -1;
    if (fd < 0 || !ff_elf_open(&file, fd) || !ff_elf_range(&file, 0, file.size).len)
        abort();
    close(fd);
    GElf_Shdr text = ff_elf_section(&file, ".text").header,
              frames = ff_elf_section(&file, ".eh_frame").header;
    memcpy(file.bytes + frames.sh_offset, input.ptr, FF_MIN(input.len, frames.sh_size));
    use_image((struct ff_span){file.bytes, file.size}, text.sh_offset, text.sh_size, false);
    ff_elf_close(&file);
}

static void fuzz_go(struct ff_span input)
{
    struct ff_go_table table;
    struct ff_go_function function;
    if (!ff_go_table_parse(&table, input, CODE_START))
        return;
    /* Before Go 1.18 the table does not state where the code starts. */
    uint64_t start = table.text_start ? table.text_start : CODE_START;
    for (uint64_t offset = 0; offset < input.len; offset += input.len / 512 + 1)
        ff_go_table_find(&table, start + offset, true, &function);
}

static void use_jitted(struct ff_binary *dump, struct ff_unwinder *unwinder,
                       const struct ff_jitted *jitted)
{
    struct ff_jitdump_function function;
    struct ff_symbol found[FF_MAX_INLINE_DEPTH];
    uint64_t address = jitted->start + jitted->bytes.len / 2;
    ff_jitdump_seek(dump, jitted->time);
    if (!ff_jitdump_find(dump, address, &function))
        return;
    ff_binary_lookup(dump, function.place + (address - function.start), found);
    unwind_from(unwinder,
                &(struct ff_code){function.start, function.start + function.bytes.len,
                                  function.place, dump, NULL},
                address);
}

/* The file grows once while it is read, as that of a running process does. */
static void fuzz_jitdump(struct ff_span input)
{
    char path[32];
    int fd = memfd_create("jitdump", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct ff_symbol_options options = {.lines = true, .symfs = "/"};
    struct ff_symbols *symbols = ff_symbols_new(&options);
    struct ff_unwinder *unwinder = ff_unwinder_new();
    struct ff_binary *dump =
        ff_symbols_jitdump(symbols, &(struct ff_binary_spec){.path = ff_span_of(path)},
                           (struct ff_jitdump_mapping){0});
    if (write(fd, input.ptr, input.len / 2) < 0)
        abort();
    ff_jitdump_seek(dump, 0);
    if (pwrite(fd, input.ptr, input.len, 0) < 0)
        abort();
    struct ff_jitdump_records records = {0};
    ff_jitdump_parse(&records, &input);
    for (size_t i = 0; i < records.codes.count; i += records.codes.count / PLACES + 1)
        use_jitted(dump, unwinder, &records.codes.items[i]);
    ff_jitdump_records_free(&records);
    ff_unwinder_free(unwinder);
    ff_symbols_free(symbols);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = getenv("FF_TARGET");
    struct ff_span input = {(const char *)data, size};
    if (!size)
        return 0;
    if (!target || strcmp(target, "elf") == 0)
        fuzz_elf(input);
    else if (strcmp(target, "cfi") == 0)
        fuzz_cfi(input);
    else if (strcmp(target, "jitdump") == 0)
        fuzz_jitdump(input);
    else
        fuzz_go(input);
    return 0;
}
