#include "arch/arch.h"

#include "base/array.h"

static const struct ff_arch *const all[] = {&ff_arch_x86_64, &ff_arch_aarch64};

const struct ff_arch *ff_arch_named(struct ff_span name)
{
    for (size_t i = 0; i < FF_COUNT(all); i++)
        if (ff_span_is(name, all[i]->name))
            return all[i];
    return NULL;
}

const struct ff_arch *ff_arch_of_machine(unsigned machine)
{
    for (size_t i = 0; i < FF_COUNT(all); i++)
        if (all[i]->machine == machine)
            return all[i];
    return NULL;
}

void ff_registers_from_perf(struct ff_registers *registers, const struct ff_arch *arch,
                            uint64_t mask, const void *values)
{
    *registers = (struct ff_registers){0};
    for (const char *at = values; mask; mask &= mask - 1, at += sizeof(uint64_t)) {
        int bit = __builtin_ctzll(mask);
        uint64_t value;
        memcpy(&value, at, sizeof value);
        if (arch->perf_mask >> bit & 1)
            ff_register_set(registers, arch->perf_registers[bit], value);
    }
}

uint64_t ff_perf_mask_of(const struct ff_arch *arch, uint64_t registers)
{
    uint64_t mask = 0;
    for (uint64_t left = arch->perf_mask; left; left &= left - 1) {
        int bit = __builtin_ctzll(left);
        if (registers & FF_REG_BIT(arch->perf_registers[bit]))
            mask |= UINT64_C(1) << bit;
    }
    return mask;
}
