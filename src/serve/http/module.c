#include <microhttpd.h>
#include <stdlib.h>

#include "base/module.h"
#include "serve/http.h"
#include "serve/http/deadlines.h"

struct server {
    struct MHD_Daemon *daemon;
    struct ff_deadlines *deadlines;
};

static void enter(struct MHD_Connection *connection, enum ff_client_phase phase)
{
    ff_client_enter(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        phase);
}

static void on_connection(void *deadlines, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = ff_client_add(
            deadlines,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        ff_client_remove(*client);
}

static void on_answered(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode code)
{
    (void)context, (void)state, (void)code;
    enter(connection, FF_CLIENT_ASKS);
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     size_t name_len, const char *value, size_t value_len)
{
    (void)kind;
    struct ff_request *request = context;
    if (request->parameter_count == FF_MAX_PARAMETERS || strlen(name) != name_len ||
        (value && strlen(value) != value_len))
        request->malformed = true;
    else if (name_len)
        request->parameters[request->parameter_count++] = (struct ff_parameter){name, value};
    return MHD_YES;
}

static enum MHD_Result send_response(struct MHD_Connection *connection,
                                     struct ff_response *response)
{
    static const char *const always[][2] = {
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Content-Security-Policy", "frame-ancestors 'none'"},
    };
    struct MHD_Response *reply = MHD_create_response_from_buffer_with_free_callback(
        response->body.len, response->body.data, free);
    if (!reply) {
        free(response->body.data);
        return MHD_NO;
    }
    for (size_t i = 0; i < FF_COUNT(always); i++)
        MHD_add_response_header(reply, always[i][0], always[i][1]);
    MHD_add_response_header(reply, "Content-Type", response->media_type);
    if (response->status == FF_HTTP_UNAUTHORIZED)
        MHD_add_response_header(reply, "WWW-Authenticate", "Bearer");
    enum MHD_Result result = MHD_queue_response(connection, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

/* No request has a body. Answering only at the second call keeps the connection open. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *body_size, /* NOLINT(readability-non-const-parameter) */
                              void **state)
{
    (void)version, (void)body;
    const struct ff_http_options *options = context;
    if (!*state) {
        const char *length =
            MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
        if ((length && strcmp(length, "0") != 0) ||
            MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Transfer-Encoding")) {
            struct ff_response refusal = {.status = FF_HTTP_BAD_REQUEST,
                                          .media_type = "text/plain"};
            ff_buf_text(&refusal.body, "a request has no body; put its parameters in the URL\n");
            return send_response(connection, &refusal);
        }
        *state = connection;
        return MHD_YES;
    }
    if (*body_size)
        return MHD_NO;
    struct ff_request request = {
        .method = method,
        .path = path,
        .host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
        .origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin"),
        .fetch_site = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Sec-Fetch-Site"),
        .authorization = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization"),
    };
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &request);
    struct ff_response response = {0};
    enter(connection, FF_CLIENT_WAITS);
    options->answer(options->context, &request, &response);
    enter(connection, FF_CLIENT_READS);
    return send_response(connection, &response);
}

static void stop(void *context)
{
    struct server *server = context;
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->deadlines)
        ff_deadlines_stop(server->deadlines);
    free(server);
}

static void *start(struct ff_http_options *options)
{
    struct server *server = calloc(1, sizeof *server);
    if (!server)
        return NULL;
    server->deadlines = ff_deadlines_start(options->most_connections, options->idle_seconds);
    if (server->deadlines)
        server->daemon = MHD_start_daemon(
            MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL |
                MHD_USE_ITC,
            0, NULL, NULL, handle, options, MHD_OPTION_LISTEN_SOCKET, options->listener,
            MHD_OPTION_CONNECTION_LIMIT, options->most_connections, MHD_OPTION_CONNECTION_TIMEOUT,
            options->idle_seconds, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server->deadlines,
            MHD_OPTION_NOTIFY_COMPLETED, on_answered, NULL, MHD_OPTION_END);
    if (server->daemon)
        return server;
    stop(server);
    return NULL;
}

FF_EXPORT const struct ff_http ff_module = {start, stop};
