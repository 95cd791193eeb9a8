#include "record/alloc/preloadable.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arch/host.h"
#include "symbols/elf_file.h"

/* The loader ignores LD_PRELOAD in a program that gains privileges as it starts. */
static const char *privilege_of(const char *program)
{
    struct stat file;
    if (stat(program, &file) != 0)
        return NULL;
    if (file.st_mode & S_ISUID && file.st_uid != getuid())
        return "is set-user-id";
    if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid())
        return "is set-group-id";
    if (getuid() && getxattr(program, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

static bool has_loader(const struct ff_elf *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

bool ff_is_preloadable(const char *program, struct ff_error *why)
{
    const char *privilege = privilege_of(program);
    if (privilege)
        return ff_fail(why, "%s %s, so the library that samples malloc cannot be loaded into it",
                       program, privilege) ||
               ff_way_out(why,
                          "record a plain copy of the file, as a user who has the rights it needs");
    int fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return true;
    struct ff_elf file = {0};
    bool is_elf = ff_elf_open(&file, fd), ok = true;
    bool is_loader = ff_span_starts(ff_span_basename(ff_span_of(program)), "ld-linux");
    close(fd);
    if (is_elf && (file.header.e_machine != FF_HOST_ARCH->machine ||
                   file.header.e_ident[EI_CLASS] != ELFCLASS64))
        ok = ff_fail(why,
                     "%s is not an %s program, so the library that samples malloc cannot be "
                     "loaded into it",
                     program, FF_HOST_ARCH->machine == EM_X86_64 ? "x86-64" : FF_HOST_ARCH->name) ||
             ff_way_out(why, "-e page-faults shows where it first touches memory");
    else if (is_elf && !is_loader && !has_loader(&file))
        ok = ff_fail(why,
                     "%s is statically linked, so the library that samples malloc cannot be loaded "
                     "into it",
                     program) ||
             ff_way_out(
                 why,
                 "link it dynamically, or use -e page-faults to see where it first touches memory");
    ff_elf_close(&file);
    return ok;
}
