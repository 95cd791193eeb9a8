/* The server's answers; docs/serve.md lists them. */
#ifndef FF_SERVE_API_H
#define FF_SERVE_API_H

#include <pthread.h>

#include "serve/feed.h"
#include "serve/http.h"

struct ff_api {
    struct ff_feed *feed;
    bool live; /* the feed is from ff_live_open(), and not from ff_files_open() */
    const struct ff_settings *settings;
    struct ff_span token;
    int64_t started; /* tells an open page that the server is another */
    /* Held while a profile is loaded and written, so that memory does not grow with the callers. */
    pthread_mutex_t working;
};

/* `api` is a struct ff_api. */
void ff_api_answer(void *api, const struct ff_request *request, struct ff_response *response);

#endif
