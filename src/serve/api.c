#include "serve/api.h"
#include "base/parallel.h"

#include "analysis/lines/line_costs.h"
#include "base/escape.h"
#include "filters/transform/names/function_names.h"
#include "filters/transform/transform.h"
#include "pipeline/emit.h"
#include "pipeline/events.h"
#include "profile/rekey.h"
#include "render/explorer/html.h"
#include "render/explorer/panels.h"
#include "render/explorer/payload.h"
#include "serve/access.h"
#include "serve/files.h"
#include "serve/live.h"
#include "serve/query.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
enum { MAX_RANGES = 2, MAX_CELLS = 100000, DEFAULT_SCRAPE_SECONDS = 30, MAX_ANSWER = 256 << 20 };

struct call {
    struct ff_api *api;
    const struct ff_request *request;
    struct ff_response *response;
    struct ff_error *err;
};

static bool get_page(const struct call *call)
{
    call->response->media_type = "text/html; charset=utf-8";
    ff_html_served_page(&call->response->body);
    return true;
}

static bool get_status(const struct call *call)
{
    struct ff_json_writer json = {.out = &call->response->body};
    call->response->media_type = "application/json";
    ff_json_begin(&json, NULL, '{');
    ff_json_put_quoted_int(&json, "started", call->api->started);
    call->api->feed->describe(call->api->feed, &json);
    ff_json_end(&json, '}');
    ff_buf_byte(json.out, '\n');
    return true;
}

/* Parses a time given as nanoseconds after the feed's origin. */
static bool parse_time(const struct call *call, struct ff_span text, int64_t *time)
{
    return ff_span_to_i64(text, time) &&
           !__builtin_add_overflow(*time, call->api->feed->origin, time);
}

static bool parse_ranges(const struct call *call, struct ff_time_range *ranges, size_t *count)
{
    for (size_t i = 0; i < call->request->parameter_count; i++) {
        struct ff_parameter given = call->request->parameters[i];
        if (strcmp(given.name, "range") != 0)
            continue;
        struct ff_span to = ff_span_of(given.value ? given.value : "");
        struct ff_span from = ff_span_split(&to, '~');
        if (*count == MAX_RANGES || !parse_time(call, from, &ranges[*count].from) ||
            !parse_time(call, to, &ranges[*count].to))
            return ff_fail_usage(call->err, "give at most %d of range=FROM~TO", MAX_RANGES);
        ++*count;
    }
    return true;
}

/* Gives a profile, whose callers come first, the names that a page in a file would have. */
static const struct ff_profile *name_functions(const struct call *call, struct ff_view_names *names,
                                               struct ff_profile *profile)
{
    struct ff_filter_options filter = call->api->settings->filter;
    filter.reverse = false;
    return ff_view_names_begin(names, profile, &filter, false, call->err);
}

static bool get_data(const struct call *call)
{
    struct ff_api *api = call->api;
    struct ff_time_range ranges[MAX_RANGES];
    struct ff_demand demand = {FF_WANT_TIME | FF_WANT_LABELS | FF_WANT_COLUMNS, ranges, 0,
                               &(struct ff_filter_options){0}};
    if (!parse_ranges(call, ranges, &demand.range_count))
        return false;
    struct ff_write_options options = ff_settings_for_writers(api->settings);
    options.served = true;
    struct ff_profile profile = {0};
    struct ff_view_names names = {0};
    call->response->media_type = "application/octet-stream";
    pthread_mutex_lock(&api->working);
    bool ok = api->feed->load(api->feed, &demand, &profile, call->err) &&
              ff_restore_call_order(&profile, &api->settings->filter, call->err);
    const struct ff_profile *named = ok ? name_functions(call, &names, &profile) : NULL;
    ok = named && ff_payload_write(&call->response->body, NULL, named, &options,
                                   ff_thread_count(api->settings->read.threads), call->err);
    ff_view_names_end(&names);
    ff_profile_free(&profile);
    pthread_mutex_unlock(&api->working);
    return ok;
}

static struct ff_span parameter_text(const struct call *call, const char *name)
{
    const char *value = ff_parameter(call->request, name);
    return ff_span_of(value ? value : "");
}

/* Loads what the page shows: one `range`, and filters as for /api/profile. `of` is no option. */
static bool load_shown(const struct call *call, unsigned wants, struct ff_profile *profile)
{
    struct ff_api *api = call->api;
    struct ff_error *err = call->err;
    struct ff_request options = *call->request;
    options.parameter_count = 0;
    for (size_t i = 0; i < call->request->parameter_count; i++) {
        struct ff_parameter given = call->request->parameters[i];
        if (strcmp(given.name, "range") != 0 && strcmp(given.name, "of") != 0)
            options.parameters[options.parameter_count++] = given;
    }
    struct ff_time_range ranges[MAX_RANGES];
    struct ff_settings settings;
    struct ff_demand demand = {wants | FF_WANT_TIME | FF_WANT_LABELS, ranges, 0, &settings.filter};
    bool ok = ff_query_parse(&settings, &options, api->settings, err) &&
              parse_ranges(call, ranges, &demand.range_count) &&
              api->feed->load(api->feed, &demand, profile, err) &&
              ff_restore_call_order(profile, &api->settings->filter, err) &&
              ff_query_is_affordable(&settings, profile, err) &&
              (!profile->rows.count || !settings.read.event ||
               ff_choose_event(profile, &settings.read, err));
    if (ok && demand.range_count) {
        /* Without chunks or a recorder, the page counts from the profile's start. */
        int64_t start = api->feed->origin ? 0 : profile->timeline.start;
        ff_profile_keep_time(profile, (int64_t)((uint64_t)ranges[0].from + (uint64_t)start),
                             (int64_t)((uint64_t)ranges[0].to + (uint64_t)start));
    }
    ok = ok && ff_transform(profile, &settings.filter, NULL, err);
    ff_settings_release(&settings);
    return ok;
}

/* The annotated source of the function `of`, or the ranking of the label `of`. */
static bool get_panel(const struct call *call, bool source)
{
    struct ff_api *api = call->api;
    struct ff_span of = parameter_text(call, "of");
    if (!of.len)
        return ff_fail_usage(call->err, "give the %s as of=NAME", source ? "function" : "label");
    struct ff_write_options options = ff_settings_for_writers(api->settings);
    struct ff_json_writer json = {.out = &call->response->body};
    struct ff_profile profile = {0};
    struct ff_view_names names = {0};
    call->response->media_type = "application/json";
    pthread_mutex_lock(&api->working);
    const struct ff_profile *named = load_shown(call, source ? FF_WANTS_OF_LINES : 0, &profile)
                                         ? name_functions(call, &names, &profile)
                                         : NULL;
    bool ok = named && (source ? ff_panel_source(&json, named, of, &options, call->err)
                               : ff_panel_ranking(&json, named, of.ptr, &options, call->err));
    ff_view_names_end(&names);
    ff_profile_free(&profile);
    pthread_mutex_unlock(&api->working);
    return ok;
}

static bool get_source(const struct call *call)
{
    return call->api->settings->draw.source
               ? get_panel(call, true)
               : ff_fail_usage(call->err, "this server was started with --no-source");
}

static bool get_ranking(const struct call *call)
{
    return get_panel(call, false);
}

static bool get_heatmap(const struct call *call)
{
    struct ff_cells cells = {0};
    uint64_t count = 0;
    if (!parse_time(call, parameter_text(call, "start"), &cells.start) ||
        !ff_span_to_i64(parameter_text(call, "step"), &cells.step) || cells.step <= 0 ||
        !ff_span_to_u64(parameter_text(call, "cells"), &count) || count > MAX_CELLS)
        return ff_fail_usage(call->err, "give start and step in nanoseconds, and up to %d cells",
                             MAX_CELLS);
    cells.count = count;
    cells.weights = ff_zeroed(cells.count, sizeof *cells.weights);
    if (!cells.weights)
        return ff_fail_memory(call->err);
    bool ok =
        (!call->api->live && ff_files_weigh(call->api->feed, ff_parameter(call->request, "event"),
                                            ff_parameter(call->request, "label"), &cells)) ||
        ff_fail_usage(call->err, "only a directory of chunks has this") ||
        ff_way_out(call->err, "use /api/profile?view=heatmap&to=svg");
    struct ff_json_writer json = {.out = &call->response->body};
    call->response->media_type = "application/json";
    ff_json_begin(&json, NULL, '{');
    ff_json_begin(&json, "weights", '[');
    for (size_t i = 0; ok && i < cells.count; i++)
        ff_buf_fixed(ff_json_put(&json, NULL), cells.weights[i], cells.weights[i] < 100 ? 2 : 0);
    ff_json_end(&json, ']');
    ff_json_end(&json, '}');
    ff_buf_byte(json.out, '\n');
    free(cells.weights);
    return ok;
}

static const char *media_type_of(const struct ff_plan *plan)
{
    const char *type = plan->targets.items[0].format->media_type;
    return strcmp(type, "text/plain") == 0 ? PLAIN_TEXT : type;
}

static bool get_profile(const struct call *call)
{
    struct ff_api *api = call->api;
    struct ff_error *err = call->err;
    struct ff_settings settings;
    struct ff_plan plan = {0};
    bool ok = ff_query_parse(&settings, call->request, api->settings, err) &&
              ff_plan_memory(&plan, &settings, settings.output.to ? settings.output.to : "folded",
                             &call->response->body, err);
    if (ok) {
        struct ff_demand demand = {.wants = plan.wants, .filter = &settings.filter};
        struct ff_profile profile = {0};
        call->response->media_type = media_type_of(&plan);
        plan.targets.items[0].max_bytes = MAX_ANSWER;
        pthread_mutex_lock(&api->working);
        ok = api->feed->load(api->feed, &demand, &profile, err);
        bool loaded = ok;
        ok = ok && ff_query_is_affordable(&settings, &profile, err) &&
             (!profile.rows.count || ff_choose_event(&profile, &settings.read, err)) &&
             ff_transform(&profile, &settings.filter, NULL, err) &&
             ff_emit(&profile, &plan, &settings, NULL, err);
        /* The request asked for something that this profile lacks, such as an event or a clock. */
        if (loaded && !ok && !profile.failure)
            err->kind = FF_ERROR_USAGE;
        ff_profile_free(&profile);
        pthread_mutex_unlock(&api->working);
    }
    ff_plan_free(&plan);
    ff_settings_release(&settings);
    return ok;
}

static bool post_start(const struct call *call)
{
    return ff_live_control(call->api->feed, true, ff_parameter(call->request, "event"),
                           call->err) &&
           get_status(call);
}

static bool post_stop(const struct call *call)
{
    return ff_live_control(call->api->feed, false, NULL, call->err) && get_status(call);
}

static bool get_scrape(const struct call *call)
{
    const char *seconds = ff_parameter(call->request, "seconds");
    int64_t duration = DEFAULT_SCRAPE_SECONDS * FF_SECOND;
    if (seconds && (!ff_parse_duration(ff_span_of(seconds), &duration) || duration <= 0 ||
                    duration > FF_LONGEST_SCRAPE))
        return ff_fail_usage(call->err, "seconds must be above 0 and at most %d",
                             (int)(FF_LONGEST_SCRAPE / FF_SECOND));
    struct ff_settings settings = {.export.no_timestamps = true};
    struct ff_plan plan = {0};
    struct ff_profile profile = {0};
    call->response->media_type = "application/octet-stream";
    bool ok = ff_plan_memory(&plan, &settings, "pyroscope", &call->response->body, call->err) &&
              ff_live_scrape(call->api->feed, duration, &profile, call->err) &&
              ff_emit(&profile, &plan, &settings, NULL, call->err);
    ff_profile_free(&profile);
    ff_plan_free(&plan);
    return ok;
}

static const struct route {
    const char *method, *path;
    bool (*answer)(const struct call *call);
    bool records;
} routes[] = {
    {"GET", "/", get_page, false},
    {"GET", "/api/status", get_status, false},
    {"GET", "/api/profile", get_profile, false},
    {"GET", "/api/data", get_data, false},
    {"GET", "/api/heatmap", get_heatmap, false},
    {"GET", "/api/source", get_source, false},
    {"GET", "/api/ranking", get_ranking, false},
    {"POST", "/api/start", post_start, true},
    {"POST", "/api/stop", post_stop, true},
    {"GET", "/debug/pprof/profile", get_scrape, true},
};

static enum ff_http_status dispatch(const struct call *call)
{
    const struct ff_request *request = call->request;
    const struct route *route = routes;
    while (route < routes + FF_COUNT(routes) && strcmp(route->path, request->path) != 0)
        route++;
    if (route == routes + FF_COUNT(routes)) {
        ff_fail(call->err, "no such page");
        ff_way_out(call->err, "try /, /api/status or /api/profile");
        return FF_HTTP_NOT_FOUND;
    }
    bool peeks = strcmp(request->method, "HEAD") == 0 && !route->records;
    if (strcmp(request->method, route->method) != 0 && !peeks) {
        ff_fail(call->err, "%s takes %s", route->path, route->method);
        return FF_HTTP_BAD_METHOD;
    }
    if (route->records && !call->api->live) {
        ff_fail(call->err, "this server does not record");
        ff_way_out(call->err, "start it with -p PID");
        return FF_HTTP_FORBIDDEN;
    }
    if (route->records && ff_parameter(request, "pid")) {
        ff_fail(call->err, "a request cannot name a process");
        ff_way_out(call->err, "the server records that of -p");
        return FF_HTTP_BAD_REQUEST;
    }
    if (route->answer(call) && (!call->response->body.failed || ff_fail_memory(call->err)))
        return FF_HTTP_OK;
    return call->err->kind == FF_ERROR_USAGE ? FF_HTTP_BAD_REQUEST
           : route->records                  ? FF_HTTP_CONFLICT
                                             : FF_HTTP_FAILED;
}

void ff_api_answer(void *api, const struct ff_request *request, struct ff_response *response)
{
    struct ff_error err = {0};
    struct call call = {api, request, response, &err};
    response->status = ff_admit(request, call.api->token, &err);
    if (response->status == FF_HTTP_OK)
        response->status = dispatch(&call);
    if (response->status == FF_HTTP_OK)
        return;
    ff_buf_free(&response->body);
    response->body = (struct ff_buf){0};
    response->media_type = PLAIN_TEXT;
    ff_escape_plain(&response->body, ff_span_of(ff_error_text(&err).text));
    ff_buf_byte(&response->body, '\n');
}
