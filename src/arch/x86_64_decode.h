#ifndef FF_ARCH_X86_64_DECODE_H
#define FF_ARCH_X86_64_DECODE_H

#include "arch/arch.h"

enum { RIP = FF_REG_PC, RSP = FF_REG_SP, RBP = FF_REG_FP };
enum { RAX = FF_REG_OTHER, RBX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };

struct ff_instruction ff_x86_64_decode(struct ff_span code);

#endif
