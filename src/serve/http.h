/* What the http module, which alone links libmicrohttpd, offers. */
#ifndef FF_SERVE_HTTP_H
#define FF_SERVE_HTTP_H

#include "base/buf.h"

enum { FF_MAX_PARAMETERS = 64 };

enum ff_http_status {
    FF_HTTP_OK = 200,
    FF_HTTP_BAD_REQUEST = 400,
    FF_HTTP_UNAUTHORIZED = 401,
    FF_HTTP_FORBIDDEN = 403,
    FF_HTTP_NOT_FOUND = 404,
    FF_HTTP_BAD_METHOD = 405,
    FF_HTTP_CONFLICT = 409,
    FF_HTTP_FAILED = 500,
};

/* A header that was not sent is NULL, as is the value of a parameter without '='. */
struct ff_request {
    const char *method, *path;
    const char *host, *origin, *fetch_site, *authorization;
    struct ff_parameter {
        const char *name, *value;
    } parameters[FF_MAX_PARAMETERS];
    size_t parameter_count;
    bool malformed; /* it has too many parameters, or a NUL in one */
};

struct ff_response {
    enum ff_http_status status;
    const char *media_type;
    struct ff_buf body;
};

struct ff_http_options {
    int listener; /* a listening socket, which a started server closes when it stops */
    unsigned most_connections, idle_seconds;
    /* Called on the connection's own thread; it may block. */
    void (*answer)(void *context, const struct ff_request *request, struct ff_response *response);
    void *context;
};

struct ff_http {
    /* NULL if it failed. The options must outlive the server. */
    void *(*start)(struct ff_http_options *options);
    /* Waits for the answers that are under way. */
    void (*stop)(void *server);
};

/* The value of the last parameter of that name, or NULL. */
static inline const char *ff_parameter(const struct ff_request *request, const char *name)
{
    for (size_t i = request->parameter_count; i-- > 0;)
        if (strcmp(request->parameters[i].name, name) == 0)
            return request->parameters[i].value;
    return NULL;
}

#endif
