#include "support.h"

#include "render/color/palette.h"
#include "render/scene/label.h"

/* With every character one em wide, `room` is a number of characters. */
static void assert_label(const char *name, double room, const char *expected)
{
    struct ff_font font;
    struct ff_buf label = {0};
    ff_font_estimate(&font, &(struct ff_draw_options){.fontwidth = {1, true}});
    struct ff_neighbours none = {0};
    ff_fit_label(&font, &none, ff_span_of(name), room + 0.1, &label);
    ff_neighbours_free(&none);
    assert_string_equal(ff_buf_string(&label), expected);
    ff_buf_free(&label);
}

static void labels_lose_qualifiers_before_their_end(void **state)
{
    (void)state;
    assert_label("java/util/TimSort.mergeAt_[j]", 25, "java/util/TimSort.mergeAt");
    assert_label("java/util/TimSort.mergeAt", 24, "TimSort.mergeAt");
    assert_label("java/util/TimSort.mergeAt", 14, "mergeAt");
    assert_label("java/util/TimSort.mergeAt", 6, "merge\u2026");
    assert_label("java/util/TimSort.mergeAt", 2, "");
    assert_label("net/http.(*conn).serve", 14, "(*conn).serve");
    assert_label("libc.so.1`malloc", 10, "malloc");
    assert_label("ns::Pool::~Pool", 6, "~Pool");
}

static void labels_lose_arguments_and_locations_first(void **state)
{
    (void)state;
    assert_label("std::vector<std::pair<a, b> >::push_back(int)", 22, "std::vector::push_back");
    assert_label("std::ostream::operator<<(int)", 19, "ostream::operator<<");
    assert_label("JS:*checkBlock /src/lib/tsc.js:12:3", 12, "checkBlock");
    assert_label("JS:* /src/lib/tsc.js:12:3", 12, "tsc.js:12:3");
    assert_label("parse (lib/json/decoder.py:40)", 12, "parse");
    assert_label("<a::Vec<T> as b::Drop>::drop::h0123456789abcdef", 12, "a::Vec::drop");
}

static void labels_never_shrink_to_an_appendage(void **state)
{
    (void)state;
    assert_label("do_sock_write.isra.10", 8, "do_sock\u2026");
    assert_label("main.serve.func1", 11, "serve.func1");
    assert_label("[libcrypto.so.3]", 8, "[libcry\u2026");
    assert_label("kworker/0:1", 6, "kwork\u2026");
    assert_label("\u89e3\u6790\u3059\u308b\u95a2\u6570", 4.1, "\u89e3\u6790\u3059\u2026");
}

static void ink_is_readable_on_any_fill(void **state)
{
    (void)state;
    for (ff_color fill = 0; fill <= 0xffffff; fill += 251)
        assert_true(ff_contrast(ff_ink_on(fill), fill) >= 4.5);
}

static void colours_do_not_depend_on_the_order_of_frames(void **state)
{
    (void)state;
    static const char *const names[] = {"read", "java/io/File.read", "v8::Run", "tcp_send_[k]"};
    struct ff_profile profiles[2];
    struct ff_error err;
    for (size_t side = 0; side < 2; side++) {
        struct ff_profile *profile = &profiles[side];
        assert_true(ff_profile_init(profile, 0, &err));
        ff_column_id column = ff_column(profile, FF_SPAN(""), "", false);
        for (size_t i = 0; i < FF_COUNT(names); i++) {
            struct ff_span name = ff_span_of(names[side ? FF_COUNT(names) - 1 - i : i]);
            ff_node_id node = ff_child(profile, FF_ROOT, ff_named_frame(profile, name, 0));
            ff_add(profile, ff_row(profile, node, 0, column), FF_VALUE_ONE, 0);
        }
    }
    for (unsigned by = FF_COLOR_BY_NAME; by <= FF_COLOR_BY_MODULE; by++) {
        struct ff_palette palettes[2];
        for (size_t side = 0; side < 2; side++)
            assert_true(ff_palette_init(&palettes[side], &profiles[side],
                                        &(struct ff_draw_options){.color_by = by}, &err));
        for (ff_frame_id frame = 1; frame <= FF_COUNT(names); frame++)
            assert_int_equal(ff_palette_color(&palettes[0], frame),
                             ff_palette_color(&palettes[1], FF_COUNT(names) + 1 - frame));
    }
    ff_profile_free(&profiles[0]);
    ff_profile_free(&profiles[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_lose_qualifiers_before_their_end),
        cmocka_unit_test(labels_lose_arguments_and_locations_first),
        cmocka_unit_test(labels_never_shrink_to_an_appendage),
        cmocka_unit_test(ink_is_readable_on_any_fill),
        cmocka_unit_test(colours_do_not_depend_on_the_order_of_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
