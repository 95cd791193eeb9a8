#include "record/inspector/devtools.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io/source.h"
#include "codec/json_writer.h"

/* From RFC 6455. */
enum { FINAL = 0x80, OPCODE = 0x0f, TEXT = 1, CLOSE = 8, MASKED = 0x80 };
enum { LENGTH_16 = 126, LENGTH_64 = 127 };
enum { READ_SIZE = 64 << 10, MAX_RESPONSE = 64 << 10 };

static void disconnect(struct ff_devtools *client)
{
    if (client->connected)
        close(client->fd);
    client->connected = false;
}

static bool lost(struct ff_devtools *client, struct ff_error *err)
{
    disconnect(client);
    return ff_fail(err, "the inspector closed the connection");
}

/* Requests are far smaller than a socket's buffer. */
static bool transmit(struct ff_devtools *client, struct ff_buf *bytes, struct ff_error *err)
{
    bool sent = client->connected && !bytes->failed &&
                send(client->fd, bytes->data, bytes->len, MSG_NOSIGNAL) == (ssize_t)bytes->len;
    ff_buf_free(bytes);
    return sent || lost(client, err);
}

static bool receive(struct ff_devtools *client, int64_t deadline, struct ff_error *err)
{
    struct ff_buf *input = &client->input;
    if (input->len + client->message.len > FF_MAX_WHOLE_INPUT)
        return ff_fail(err, "the inspector's reply passes the limit of 1 GiB") ||
               ff_way_out(err, "use --loop");
    if (!ff_buf_reserve(input, READ_SIZE))
        return ff_fail_memory(err);
    while (client->connected) {
        ssize_t got = recv(client->fd, input->data + input->len, READ_SIZE, 0);
        if (got > 0) {
            input->len += (size_t)got;
            return true;
        }
        if (got == 0 || (errno != EAGAIN && errno != EINTR))
            break;
        int64_t left = deadline - ff_now(CLOCK_MONOTONIC);
        if (left <= 0)
            return ff_fail(err, "the inspector does not answer") ||
                   ff_way_out(err, "the process may be stopped, or blocked in a synchronous call");
        poll(&(struct pollfd){client->fd, POLLIN, 0}, 1, (int)(left / FF_MILLISECOND) + 1);
    }
    return lost(client, err);
}

static void consume(struct ff_buf *input, size_t count)
{
    input->len -= count;
    memmove(input->data, input->data + count, input->len);
}

/* Receives until the input holds `end`. */
static bool receive_through(struct ff_devtools *client, const char *end, int64_t deadline,
                            struct ff_error *err)
{
    while (!ff_span_has(ff_buf_view(&client->input), end))
        if (client->input.len > MAX_RESPONSE ? !ff_fail(err, "it is not an inspector")
                                             : !receive(client, deadline, err))
            return false;
    return true;
}

/* Connects anew, and leaves what follows the response's header in the input. */
static bool request(struct ff_devtools *client, pid_t pid, const struct ff_tcp_socket *listener,
                    const char *path, bool upgrade, int64_t deadline, struct ff_error *err)
{
    disconnect(client);
    client->input.len = 0;
    client->fd = ff_connect_to(pid, listener, deadline, err);
    client->connected = client->fd >= 0;
    if (!client->connected)
        return false;
    /* The key, like the mask of a frame, guards against proxies, and there are none. */
    struct ff_buf text = {0};
    ff_buf_printf(&text, "GET /%s HTTP/1.1\r\nHost: localhost:%u\r\n%s\r\n", path, listener->port,
                  upgrade ? "Connection: Upgrade\r\nUpgrade: websocket\r\n"
                            "Sec-WebSocket-Version: 13\r\n"
                            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                          : "");
    if (!transmit(client, &text, err) || !receive_through(client, "\r\n\r\n", deadline, err))
        return false;
    struct ff_span response = ff_buf_view(&client->input);
    size_t header_size = ff_span_find(response, "\r\n\r\n") + 4;
    ff_span_word(&response);
    if (!ff_span_is(ff_span_word(&response), upgrade ? "101" : "200"))
        return ff_fail(err, "it is not an inspector, or --inspect-publish-uid hides its address");
    consume(&client->input, header_size);
    return true;
}

static bool is_id_byte(char c)
{
    return ff_is_hex(c) || c == '-';
}

/* Receives the body of /json/list. Only the target's id is taken from it, never a host or port. */
static bool receive_target_id(struct ff_devtools *client, struct ff_buf *id, int64_t deadline,
                              struct ff_error *err)
{
    while (!ff_inspector_parse_targets(ff_buf_view(&client->input), id)) {
        if (client->input.len > MAX_RESPONSE)
            return ff_fail(err, "it is not an inspector");
        if (!receive(client, deadline, err))
            return false;
    }
    return ff_span_all(ff_buf_view(id), is_id_byte) || ff_fail(err, "it is not an inspector");
}

bool ff_devtools_open(struct ff_devtools *client, pid_t pid, const struct ff_tcp_socket *listener,
                      int64_t deadline, struct ff_error *err)
{
    struct ff_buf id = {0};
    bool ok = request(client, pid, listener, "json/list", false, deadline, err) &&
              receive_target_id(client, &id, deadline, err) &&
              request(client, pid, listener, ff_buf_string(&id), true, deadline, err);
    ff_buf_free(&id);
    if (!ok) {
        ff_error_prefix(err, "port %u", listener->port);
        ff_devtools_close(client);
    }
    return ok;
}

bool ff_devtools_send(struct ff_devtools *client, const char *method,
                      struct ff_devtools_parameter parameter, struct ff_error *err)
{
    uint8_t header[6] = {FINAL | TEXT, MASKED};
    struct ff_buf frame = {0};
    ff_buf_add(&frame, header, sizeof header);
    struct ff_json_writer json = {.out = &frame};
    ff_json_begin(&json, NULL, '{');
    ff_json_put_int(&json, "id", ++client->last_id);
    ff_json_put_text(&json, "method", method);
    ff_json_begin(&json, "params", '{');
    if (parameter.text)
        ff_json_put_text(&json, parameter.name, parameter.text);
    else if (parameter.number)
        ff_json_put_int(&json, parameter.name, parameter.number);
    else if (parameter.name)
        ff_json_put_bool(&json, parameter.name, true);
    ff_json_end(&json, '}');
    ff_json_end(&json, '}');
    if (!frame.failed) {
        size_t len = frame.len - sizeof header;
        if (len >= LENGTH_16) {
            ff_buf_free(&frame);
            return ff_fail(err, "the request %s is too long", method);
        }
        frame.data[1] = (char)(MASKED | len);
    }
    return transmit(client, &frame, err);
}

/* False if the input does not hold all of the next frame. */
static bool take_frame(struct ff_devtools *client)
{
    const uint8_t *bytes = (const uint8_t *)client->input.data;
    size_t have = client->input.len;
    if (have < 2)
        return false;
    uint64_t len = bytes[1] & ~MASKED;
    size_t start = 2 + (len == LENGTH_16 ? 2 : len == LENGTH_64 ? 8 : 0);
    for (size_t i = 2; i < FF_MIN(start, have); i++)
        len = (i > 2 ? len << 8 : 0) | bytes[i];
    if (have < start || have - start < len)
        return false;
    if ((bytes[0] & OPCODE) == CLOSE) {
        disconnect(client);
    } else if ((bytes[0] & OPCODE) < CLOSE) {
        ff_buf_add(&client->message, bytes + start, len);
        client->whole = bytes[0] & FINAL;
    }
    consume(&client->input, start + len);
    return true;
}

static bool next_message(struct ff_devtools *client, int64_t deadline, struct ff_error *err)
{
    if (client->whole)
        client->message.len = 0;
    for (client->whole = false; !client->whole;)
        if (!take_frame(client) && !receive(client, deadline, err))
            return false;
    if (client->message.failed)
        return ff_fail_memory(err);
    if (!ff_inspector_parse_reply(ff_buf_view(&client->message), &client->reply, err)) {
        ff_error_prefix(err, "the inspector's reply");
        return false;
    }
    client->exiting |= client->reply.exiting;
    return true;
}

bool ff_devtools_call(struct ff_devtools *client, const char *method,
                      struct ff_devtools_parameter parameter, int64_t deadline,
                      struct ff_error *err)
{
    if (!ff_devtools_send(client, method, parameter, err))
        return false;
    const struct ff_inspector_reply *reply = &client->reply;
    while (next_message(client, deadline, err)) {
        /* The error for a request that could not be parsed has no id. */
        if (reply->id == client->last_id || (!reply->id && reply->error.len))
            return reply->has_result ||
                   ff_fail(err, "the inspector refused %s: %.*s", method, FF_SHOW(reply->error));
    }
    return false;
}

void ff_devtools_poll(struct ff_devtools *client)
{
    struct ff_error ignored;
    while (next_message(client, 0, &ignored)) {
    }
}

void ff_devtools_close(struct ff_devtools *client)
{
    disconnect(client);
    ff_buf_free(&client->input);
    ff_buf_free(&client->message);
    *client = (struct ff_devtools){0};
}
