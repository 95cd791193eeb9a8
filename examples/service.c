/* A service that returns its own flame graph: GET /flamegraph.svg shows what it did since the last
 * such request, and any other path does some work. It prints its port, on loopback.
 *
 *     cc service.c $(pkg-config --cflags --libs flamefold) -o service
 */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <flamefold.h>

__attribute__((noinline)) static unsigned count_primes(unsigned below)
{
    unsigned count = 0;
    for (unsigned number = 2; number < below; number++) {
        unsigned divisor = 2;
        while (divisor * divisor <= number && number % divisor)
            divisor++;
        count += divisor * divisor > number;
    }
    return count;
}

static void send_flame_graph(int client, struct flamefold_sampler *sampler)
{
    struct flamefold_error error;
    struct flamefold_options options = {
        .size = sizeof options,
        .arguments = (const char *const[]){"--title", "Prime service", NULL},
    };
    struct flamefold_profile *profile = flamefold_sampler_dump(sampler, NULL, &error);
    char *svg = profile ? flamefold_write_memory(profile, "svg", NULL, &options, &error) : NULL;
    if (svg)
        dprintf(client, "HTTP/1.0 200 OK\r\nContent-Type: image/svg+xml\r\n\r\n%s", svg);
    else
        dprintf(client, "HTTP/1.0 500 Internal Server Error\r\n\r\n%s\n", error.message);
    flamefold_free(svg);
    flamefold_profile_free(profile);
}

int main(void)
{
    struct flamefold_error error;
    struct flamefold_sampler *sampler = flamefold_sampler_new(NULL, &error);
    if (!sampler || flamefold_sampler_start(sampler, &error) != 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 8) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        perror("listen");
        return 1;
    }
    dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));

    signal(SIGPIPE, SIG_IGN);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        char request[4096] = "";
        if (read(client, request, sizeof request - 1) <= 0)
            continue;
        if (strstr(request, "GET /flamegraph.svg ") == request)
            send_flame_graph(client, sampler);
        else
            dprintf(client, "HTTP/1.0 200 OK\r\n\r\n%u primes\n", count_primes(1000000));
    }
    flamefold_sampler_free(sampler);
    return 1;
}
