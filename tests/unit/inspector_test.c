/* What Node's inspector sends. */
#include "tests/unit/support.h"

#include "record/inspector/reply.h"

static struct ff_inspector_reply parse(const char *text)
{
    struct ff_inspector_reply reply;
    struct ff_error err = {0};
    assert_true(ff_inspector_parse_reply(ff_span_of(text), &reply, &err));
    return reply;
}

TEST(members_of_a_reply_may_come_in_any_order)
{
    struct ff_inspector_reply reply = parse("{ \"result\": {\"id\": 9, \"error\": 1}, \"id\": 4 }");
    assert_int_equal(reply.id, 4);
    assert_true(reply.has_result);
    assert_int_equal(reply.error.len, 0);

    reply = parse("{\"error\":{\"code\":-1},\"id\":5}");
    assert_int_equal(reply.id, 5);
    assert_false(reply.has_result);
    assert_true(ff_span_is(reply.error, "{\"code\":-1}"));

    assert_true(parse("{\"params\":{},\"method\":\"NodeRuntime.waitingForDisconnect\"}").exiting);
    assert_false(parse("{\"params\":{\"method\":\"NodeRuntime.waitingForDisconnect\"}}").exiting);
}

TEST(a_list_of_targets_is_read_only_once_it_is_whole)
{
    struct ff_span list =
        FF_SPAN("[{\"webSocketDebuggerUrl\":\"ws:\\/\\/h\\/ab-12\",\"title\":\"} ]\"}]");
    struct ff_buf id = {0};
    for (size_t len = 0; len < list.len; len++)
        assert_false(ff_inspector_parse_targets((struct ff_span){list.ptr, len}, &id));
    assert_true(ff_inspector_parse_targets(list, &id));
    assert_string_equal(ff_buf_string(&id), "ab-12");
    ff_buf_free(&id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_of_a_reply_may_come_in_any_order),
        cmocka_unit_test(a_list_of_targets_is_read_only_once_it_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
