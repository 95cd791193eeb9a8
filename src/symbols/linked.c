#include "symbols/linked.h"

#include <unistd.h>

#include "os/files.h"
#include "symbols/elf_file.h"

enum { MAX_STRINGS = 64 << 10 };

bool ff_linked_library(const char *path, const char *prefix, struct ff_buf *name)
{
    struct ff_elf file = {0};
    bool found = false;
    int fd = ff_open_regular(path);
    if (fd < 0)
        return false;
    if (ff_elf_open(&file, fd)) {
        struct ff_section strings = ff_elf_section(&file, ".dynstr");
        struct ff_span rest = ff_elf_range(&file, strings.header.sh_offset,
                                           FF_MIN(strings.header.sh_size, MAX_STRINGS));
        while (rest.len && !found) {
            struct ff_span string = ff_span_split(&rest, 0);
            if ((found = ff_span_starts(string, prefix)))
                ff_buf_span(name, string);
        }
    }
    ff_elf_close(&file);
    close(fd);
    return found;
}
