/* The processor's registers and frames. PLT names need it too, so it is described a layer down. */
#include "symbols/arch.h"
