/* Spins with a frame pointer that leads round in a circle, as junk in that register can. */
int main(void)
{
    void *junk[2] = {junk, (void *)0x1234};
    __asm__ volatile("mov %%rbp, %%r12; mov %0, %%rbp; mov $400000000, %%ecx\n"
                     "1: dec %%ecx; jnz 1b; mov %%r12, %%rbp"
                     :
                     : "a"(junk)
                     : "rcx", "r12", "memory");
    return 0;
}
