#include "spin.h"

namespace geometry
{
/* addr2line, on which perf relies, misnames inlined C++ functions that are static. */
inline __attribute__((always_inline)) void measure()
{
    for (volatile int i = 0; i < 500000; i = i + 1)
        continue;
}

template <typename T> struct Shape {
    KEPT T area(T side) const
    {
        for (long end = cpu_milliseconds() + 100; cpu_milliseconds() < end;)
            measure();
        return side * side;
    }
};
} // namespace geometry

int main(int argc, char **)
{
    return geometry::Shape<int>().area(argc) + geometry::Shape<double>().area(argc) == 0;
}
