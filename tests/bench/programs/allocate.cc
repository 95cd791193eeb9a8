// Programs that do little but allocate. It prints the CPU seconds that the work took.
// usage: allocate containers|threads|bare
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <vector>

// Builds an index of short strings and throws it away, over and over.
static void containers(int rounds)
{
    unsigned random = 1;
    for (int round = 0; round < rounds; round++) {
        std::map<unsigned, std::vector<std::string>> index;
        for (int i = 0; i < 2000; i++) {
            random = random * 1664525 + 1013904223;
            index[random >> 23].emplace_back(16 + (random >> 8) % 200, 'x');
        }
    }
}

// Nothing but malloc and free, at their fastest: the worst case.
static void bare()
{
    for (int i = 0; i < 10000000; i++) {
        void *volatile block = malloc(16 + i % 128);
        free(block);
    }
}

int main(int count, char **arguments)
{
    std::string mode = count > 1 ? arguments[1] : "";
    clock_t start = clock();
    if (mode == "bare") {
        bare();
    } else if (mode == "threads") {
        std::thread other(containers, 250);
        containers(250);
        other.join();
    } else {
        containers(500);
    }
    printf("%.6f\n", double(clock() - start) / CLOCKS_PER_SEC);
}
