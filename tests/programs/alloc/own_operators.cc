// Replaces only the basic new and delete, with a pair whose blocks free() would not accept.
#include <cstdlib>
#include <new>

enum { HEADER = 16 };

extern "C" int run_operators();

void *operator new(std::size_t size)
{
    char *block = static_cast<char *>(malloc(size + HEADER));
    if (!block)
        throw std::bad_alloc();
    return block + HEADER;
}

void operator delete(void *block) noexcept
{
    if (block)
        free(static_cast<char *>(block) - HEADER);
}

int main()
{
    return run_operators();
}
