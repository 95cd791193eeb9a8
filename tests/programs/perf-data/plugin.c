/* Built twice, with -DPLUGIN=a name of one length, so that both copies load at one address. */
#include "spin.h"

#ifndef PLUGIN
#define PLUGIN plugin
#endif

KEPT static void PLUGIN(void)
{
    spin(60);
}

void run(void)
{
    PLUGIN();
    NOT_A_TAIL_CALL();
}
