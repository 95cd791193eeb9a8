// Each form of new, a hundred times. It is built as a program and as a plugin for a C program.
#include <cstdint>
#include <new>

#define NAMED extern "C" __attribute__((noinline))

template <int size> struct Plain {
    char bytes[size];
};

struct alignas(256) Aligned {
    char bytes[512];
};

template <typename T> static T *used(T *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

NAMED void by_new()
{
    delete used(new Plain<100>);
}

NAMED void by_array()
{
    delete[] used(new char[200]);
}

NAMED void by_nothrow()
{
    delete used(new (std::nothrow) Plain<300>);
}

NAMED bool by_aligned()
{
    Aligned *one = used(new Aligned), *two = used(new Aligned[2]);
    bool aligned = (reinterpret_cast<uintptr_t>(one) | reinterpret_cast<uintptr_t>(two)) % 256 == 0;
    delete one;
    delete[] two;
    return aligned;
}

NAMED void never_deleted()
{
    used(new Plain<70>);
}

NAMED bool fails_properly()
{
    static volatile std::size_t too_much = PTRDIFF_MAX / 2;
    try {
        used(new char[too_much]);
    } catch (const std::bad_alloc &) {
        return !used(new (std::nothrow) char[too_much]);
    }
    return false;
}

NAMED int run_operators()
{
    bool ok = fails_properly();
    for (int i = 0; i < 100; i++) {
        by_new();
        by_array();
        by_nothrow();
        ok &= by_aligned();
        never_deleted();
    }
    return !ok;
}

int main()
{
    return run_operators();
}
