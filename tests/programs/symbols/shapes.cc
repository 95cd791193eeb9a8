// Mangled names, and functions that DWARF describes inside a namespace or another function.
volatile int sink;

namespace shapes
{
template <typename T> struct Box {
    __attribute__((always_inline)) T side(T value) const
    {
        return sink = value + 1;
    }
    __attribute__((noinline)) T area(T value) const
    {
        return side(value) * value;
    }
};
} // namespace shapes

int main(int argc, char **)
{
    struct Local {
        __attribute__((noinline)) static int twice(int value)
        {
            return shapes::Box<int>().side(value) * 2;
        }
    };
    return shapes::Box<int>().area(argc) + Local::twice(argc);
}
