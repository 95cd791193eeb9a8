#include <microhttpd.h>
#include <stdlib.h>

#include "base/module.h"
#include "serve/http.h"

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
    options->answer(options->context, &request, &response);
    return send_response(connection, &response);
}

static void *start(struct ff_http_options *options)
{
    return MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD |
                                MHD_USE_POLL | MHD_USE_ITC,
                            0, NULL, NULL, handle, options, MHD_OPTION_LISTEN_SOCKET,
                            options->listener, MHD_OPTION_CONNECTION_LIMIT,
                            options->most_connections, MHD_OPTION_CONNECTION_TIMEOUT,
                            options->idle_seconds, MHD_OPTION_END);
}

static void stop(void *server)
{
    MHD_stop_daemon(server);
}

FF_EXPORT const struct ff_http ff_module = {start, stop};
