/* Runs plugin.so, writes next.so over it, runs that, and at last empties the file. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

/* Until this much CPU time has been used in all. */
static void run_plugin(char *milliseconds)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    ((int (*)(int, char **))dlsym(plugin, "run"))(2, (char *[]){"plugin", milliseconds});
    dlclose(plugin);
}

int main(void)
{
    run_plugin("700");
    if (system("LD_PRELOAD= cp next.so plugin.so") != 0)
        return 1;
    run_plugin("2000");
    return truncate("plugin.so", 0);
}
