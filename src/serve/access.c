#include "serve/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/io/source.h"

#define DEFAULT_PORT "7171"
enum { SHORTEST_TOKEN = 16, LONGEST_TOKEN = 512, BACKLOG = 64, LOOPBACK_NET = 127 };

/* The characters of a token: those that need no escaping in a URL or a header. */
static bool is_token_byte(char c)
{
    return ff_is_alpha(c) || ff_is_digit(c) || c == '-' || c == '_' || c == '.' || c == '~';
}

bool ff_read_token(const char *path, struct ff_buf *token, struct ff_error *err)
{
    const char *given = getenv("FLAMEFOLD_TOKEN");
    if (path) {
        struct ff_source source;
        struct ff_span text;
        if (!ff_source_open(&source, path, NULL, err))
            return false;
        if (ff_source_all(&source, 2 * (size_t)LONGEST_TOKEN, &text))
            ff_buf_span(token, ff_span_trim(text));
        ff_source_close(&source);
    } else if (given && *given) {
        ff_buf_text(token, given);
    } else {
        return true;
    }
    return (token->len >= SHORTEST_TOKEN && token->len <= LONGEST_TOKEN &&
            ff_span_all(ff_buf_view(token), is_token_byte)) ||
           ff_fail_usage(err, "%s: a token is %d to %d letters, digits, '-', '_', '.' or '~'",
                         path ? path : "FLAMEFOLD_TOKEN", SHORTEST_TOKEN, LONGEST_TOKEN) ||
           ff_way_out(err, "`openssl rand -hex 16` makes one");
}

static bool is_loopback_literal(const char *name)
{
    struct in_addr four;
    struct in6_addr six;
    return (inet_pton(AF_INET, name, &four) == 1 && ntohl(four.s_addr) >> 24 == LOOPBACK_NET) ||
           (inet_pton(AF_INET6, name, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

/* Splits NAME:PORT or [NAME]:PORT, and returns the port, which may be missing. */
static struct ff_span split_port(struct ff_span text, char name[NI_MAXHOST])
{
    size_t colon = ff_span_ends(text, "]") ? FF_NOT_FOUND : ff_span_last_index(text, ':');
    struct ff_span host = ff_span_head(text, FF_MIN(colon, text.len));
    if (ff_span_ends(host, "]") && ff_span_eat(&host, "["))
        host.len--;
    snprintf(name, NI_MAXHOST, "%.*s", (int)host.len, host.ptr);
    return colon == FF_NOT_FOUND ? FF_SPAN("") : ff_span_from(text, colon + 1);
}

static struct addrinfo *resolve(const char *where, struct ff_error *err)
{
    char host[NI_MAXHOST] = "";
    struct ff_span port = ff_span_of(where);
    if (!ff_span_all(port, ff_is_digit))
        port = split_port(port, host);
    uint64_t number = 0;
    if (port.len && !(ff_span_to_u64(port, &number) && number <= UINT16_MAX)) {
        ff_fail_usage(err, "--listen takes PORT or ADDRESS:PORT, not '%s'", where);
        return NULL;
    }
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found = NULL;
    int cause =
        getaddrinfo(*host ? host : "127.0.0.1", port.len ? port.ptr : DEFAULT_PORT, &hints, &found);
    if (cause)
        ff_fail_usage(err, "--listen %s: %s", where, gai_strerror(cause));
    return cause ? NULL : found;
}

static int open_listener(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), yes = 1;
    if (fd < 0)
        return -1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static void describe_listener(int fd, const char *host, struct ff_span token, struct ff_buf *url)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char port[NI_MAXSERV] = "", own_name[NI_MAXHOST] = "";
    if (getsockname(fd, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    if ((strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0) &&
        gethostname(own_name, sizeof own_name - 1) == 0)
        host = own_name;
    ff_buf_printf(url, strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
    ff_buf_text(url, token.len ? "?token=" : "");
    ff_buf_span(url, token);
}

int ff_listen(const char *where, struct ff_span token, struct ff_buf *url, struct ff_error *err)
{
    struct addrinfo *address = resolve(where ? where : DEFAULT_PORT, err);
    if (!address)
        return -1;
    char host[NI_MAXHOST] = "";
    getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    int fd = -1;
    if (!token.len && !is_loopback_literal(host)) {
        ff_fail_usage(err, "--listen %s: an address other than loopback needs a token", where);
        ff_way_out(err, "set FLAMEFOLD_TOKEN or give --token-file");
    } else {
        fd = open_listener(address);
        if (fd < 0 && !where && errno == EADDRINUSE) {
            ((struct sockaddr_in *)address->ai_addr)->sin_port = 0;
            fd = open_listener(address);
        }
        if (fd < 0)
            ff_fail_errno(err, "cannot listen on %s", where ? where : host);
        else
            describe_listener(fd, host, token, url);
    }
    freeaddrinfo(address);
    return fd;
}

/* Compares in constant time, so that timing does not reveal the token. */
static bool is_token(const char *offered, struct ff_span token)
{
    if (!offered || strlen(offered) != token.len)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < token.len; i++)
        difference |= (unsigned char)(offered[i] ^ token.ptr[i]);
    return !difference;
}

static bool has_token(const struct ff_request *request, struct ff_span token)
{
    static const char scheme[] = "Bearer ";
    const char *header = request->authorization;
    return is_token(ff_parameter(request, "token"), token) ||
           (header && strncasecmp(header, scheme, strlen(scheme)) == 0 &&
            is_token(header + strlen(scheme), token));
}

/* Other host names are refused to prevent DNS rebinding. Any port is accepted, so that port
 * forwarding works. */
static bool is_loopback_host(const char *host)
{
    char name[NI_MAXHOST];
    struct ff_span port = split_port(ff_span_of(host), name);
    return (!port.len || ff_span_all(port, ff_is_digit)) &&
           (strcasecmp(name, "localhost") == 0 || is_loopback_literal(name));
}

/* A link from another site may open the page, which holds no data. */
static bool comes_from_another_site(const struct ff_request *request)
{
    if (request->origin) {
        struct ff_span origin = ff_span_of(request->origin);
        if (!(ff_span_eat(&origin, "http://") || ff_span_eat(&origin, "https://")) ||
            strcasecmp(origin.ptr, request->host) != 0)
            return true;
    }
    const char *site = request->fetch_site;
    return site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0 &&
           strcmp(request->path, "/") != 0;
}

enum ff_http_status ff_admit(const struct ff_request *request, struct ff_span token,
                             struct ff_error *err)
{
    if (!request->host || (!token.len && !is_loopback_host(request->host))) {
        ff_fail(err, "without a token, this server answers only to localhost and loopback "
                     "addresses in the Host header");
        return FF_HTTP_FORBIDDEN;
    }
    if (comes_from_another_site(request)) {
        ff_fail(err, "this server does not answer pages of another origin");
        return FF_HTTP_FORBIDDEN;
    }
    if (token.len && !has_token(request, token)) {
        ff_fail(err, "give the server's token, as ?token=TOKEN or 'Authorization: Bearer TOKEN'");
        return FF_HTTP_UNAUTHORIZED;
    }
    if (request->malformed) {
        ff_fail(err, "a request has at most %d parameters, and no NUL in them", FF_MAX_PARAMETERS);
        return FF_HTTP_BAD_REQUEST;
    }
    return FF_HTTP_OK;
}
