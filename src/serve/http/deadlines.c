#include "serve/http/deadlines.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/thread.h"

#define CHECK_INTERVAL (250 * FF_MILLISECOND)
#define ANSWER_TIME (300 * FF_SECOND)
/* These apply while most connections are taken, so that slow clients make room for others. */
#define CROWDED_REQUEST_TIME FF_SECOND
#define CROWDED_ANSWER_TIME (20 * FF_SECOND)

struct ff_client {
    LIST_ENTRY(ff_client) link;
    struct ff_deadlines *deadlines;
    int socket; /* a duplicate, so that its number is never another connection's */
    enum ff_client_phase phase;
    int64_t since;
};

struct ff_deadlines {
    unsigned crowd;
    int64_t request_time;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    LIST_HEAD(, ff_client) clients;
    unsigned count;
    bool stopping;
};

static int64_t time_allowed(const struct ff_deadlines *deadlines, enum ff_client_phase phase)
{
    bool crowded = deadlines->count >= deadlines->crowd;
    if (phase == FF_CLIENT_ASKS)
        return crowded ? CROWDED_REQUEST_TIME : deadlines->request_time;
    if (phase == FF_CLIENT_READS)
        return crowded ? CROWDED_ANSWER_TIME : ANSWER_TIME;
    return INT64_MAX;
}

static void *enforce(void *context)
{
    struct ff_deadlines *deadlines = context;
    pthread_mutex_lock(&deadlines->lock);
    while (!deadlines->stopping) {
        int64_t now = ff_now(CLOCK_MONOTONIC), next = now + CHECK_INTERVAL;
        for (const struct ff_client *client = LIST_FIRST(&deadlines->clients); client;
             client = LIST_NEXT(client, link))
            if (now - client->since > time_allowed(deadlines, client->phase))
                shutdown(client->socket, SHUT_RDWR);
        if (deadlines->count)
            pthread_cond_timedwait(&deadlines->changed, &deadlines->lock,
                                   &(struct timespec){next / FF_SECOND, next % FF_SECOND});
        else
            pthread_cond_wait(&deadlines->changed, &deadlines->lock);
    }
    pthread_mutex_unlock(&deadlines->lock);
    return NULL;
}

struct ff_deadlines *ff_deadlines_start(unsigned max_connections, unsigned request_seconds)
{
    struct ff_deadlines *deadlines = malloc(sizeof *deadlines);
    if (!deadlines)
        return NULL;
    *deadlines = (struct ff_deadlines){.crowd = max_connections * 3 / 4,
                                       .request_time = request_seconds * FF_SECOND,
                                       .lock = PTHREAD_MUTEX_INITIALIZER};
    ff_init_monotonic_condition(&deadlines->changed);
    if (pthread_create(&deadlines->thread, NULL, enforce, deadlines) == 0)
        return deadlines;
    free(deadlines);
    return NULL;
}

void ff_deadlines_stop(struct ff_deadlines *deadlines)
{
    pthread_mutex_lock(&deadlines->lock);
    deadlines->stopping = true;
    pthread_cond_signal(&deadlines->changed);
    pthread_mutex_unlock(&deadlines->lock);
    pthread_join(deadlines->thread, NULL);
    free(deadlines);
}

struct ff_client *ff_client_add(struct ff_deadlines *deadlines, int socket)
{
    struct ff_client *client = malloc(sizeof *client);
    int copy = client ? fcntl(socket, F_DUPFD_CLOEXEC, 3) : -1;
    if (copy < 0) {
        free(client);
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    *client = (struct ff_client){
        .deadlines = deadlines, .socket = copy, .since = ff_now(CLOCK_MONOTONIC)};
    pthread_mutex_lock(&deadlines->lock);
    LIST_INSERT_HEAD(&deadlines->clients, client, link);
    deadlines->count++;
    pthread_cond_signal(&deadlines->changed);
    pthread_mutex_unlock(&deadlines->lock);
    return client;
}

void ff_client_enter(struct ff_client *client, enum ff_client_phase phase)
{
    if (!client)
        return;
    pthread_mutex_lock(&client->deadlines->lock);
    client->phase = phase;
    client->since = ff_now(CLOCK_MONOTONIC);
    pthread_mutex_unlock(&client->deadlines->lock);
}

void ff_client_remove(struct ff_client *client)
{
    if (!client)
        return;
    pthread_mutex_lock(&client->deadlines->lock);
    LIST_REMOVE(client, link);
    client->deadlines->count--;
    pthread_mutex_unlock(&client->deadlines->lock);
    close(client->socket);
    free(client);
}
