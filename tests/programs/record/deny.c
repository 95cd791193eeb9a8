/* Runs a command under a seccomp filter, as a container does.
 * usage: deny [--kill] [--ptrace | --memory] COMMAND...
 * perf_event_open is denied, and ptrace or process_vm_readv too if asked. With --kill a denied
 * call is fatal. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    unsigned action = SECCOMP_RET_ERRNO | EPERM, second = SYS_perf_event_open;
    int first = 1;
    for (; first < argc && argv[first][0] == '-'; first++) {
        if (strcmp(argv[first], "--kill") == 0)
            action = SECCOMP_RET_KILL_PROCESS;
        else
            second = strcmp(argv[first], "--memory") == 0 ? SYS_process_vm_readv : SYS_ptrace;
    }
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (first < argc && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(argv[first], argv + first);
    perror("deny");
    return 127;
}
