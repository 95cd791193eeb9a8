/* Numbers, names and escapes. */
#include "tests/unit/support.h"

#include "base/escape.h"
#include "profile/chunk_name.h"
#include "symbols/tidy.h"

struct pair {
    const char *input, *expected;
};

static void check_pairs(void (*convert)(struct ff_buf *, struct ff_span), const struct pair *pairs,
                        size_t count)
{
    struct ff_buf out = {0};
    for (size_t i = 0; i < count; i++) {
        out.len = 0;
        convert(&out, ff_span_of(pairs[i].input));
        assert_string_equal(ff_buf_string(&out),
                            pairs[i].expected ? pairs[i].expected : pairs[i].input);
    }
    ff_buf_free(&out);
}

static void reprint(struct ff_buf *out, struct ff_span text)
{
    static const char *const faults[] = {"", "no", "negative", "large"};
    ff_value value;
    enum ff_value_syntax syntax = ff_value_parse(text, &value);
    if (syntax == FF_VALUE_OK)
        ff_buf_value(out, value);
    ff_buf_text(out, faults[syntax]);
}

TEST(counts_are_read_exactly)
{
    static const struct pair pairs[] = {
        {"9223372036854775807", NULL},
        {"0.000000000000000001", NULL},
        {"9223372036854775808", "large"},
        {"1.50E+3", "1500"},
        {"25e-2", "0.25"},
        {".5", "0.5"},
        {"1e999", "large"},
        {"1e-999", "0"},
        {"0000000000000000000000007", "7"},
        {"-0", "0"},
        {"-2", "negative"},
        {"1e", "no"},
        {".", "no"},
        {"0x10", "no"},
        {"nan", "no"},
    };
    check_pairs(reprint, pairs, FF_COUNT(pairs));
}

static void as_quantity(struct ff_buf *out, struct ff_span text)
{
    ff_value value = 0;
    ff_value_parse(ff_span_split(&text, ' '), &value);
    ff_buf_quantity(out, value, text.ptr);
}

TEST(quantities_use_the_scale_of_their_unit)
{
    static const struct pair pairs[] = {
        {"1250000000 nanoseconds", "1.25 s"},
        {"999900 nanoseconds", "1 ms"},
        {"1536 bytes", "1.5 KiB"},
        {"1 samples", "1 sample"},
        {"12345678 samples", "12,345,678 samples"},
        {"12345678 cycles", "12.3 M cycles"},
        {"1000.126 ", "1,000.13"},
        {"0.00123 ", "0.0012"},
        {"0 bytes", "0 B"},
    };
    check_pairs(as_quantity, pairs, FF_COUNT(pairs));
}

TEST(only_the_argument_list_is_cut_from_a_name)
{
    static const struct pair pairs[] = {
        {"ns::f(int, char (*)(long)) const &", "ns::f"},
        {"f(int) [clone .cold]", "f"},
        {"f(int)@plt", "f@plt"},
        {"f(int)_[k]", "f_[k]"},
        {"f(int) const::{lambda(long)#1}::operator()(long) const",
         "f(int) const::{lambda(long)#1}::operator()"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"operator<< <char>(stream&, char)", "operator<< <char>"},
        {"A::operator>>(int)", "A::operator>>"},
        {"A::operator bool() const", "A::operator bool"},
        {"my_operator(int)", "my_operator"},
        {"a::(anonymous namespace)::f(int)", "a::(anonymous namespace)::f"},
        {"Less<(1>2)>::f(int)", "Less<(1>2)>::f"},
        {"Lorg/A;.f([ILorg/B;)[Lorg/C;", "Lorg/A:.f"},
        {"Lorg/A;.f(Lorg/cut/of", "Lorg/A:.f"},
        {"net/http.(*Client).Do", NULL},
        {"main.F[go.shape.func(int) bool].g", NULL},
        {"core::ptr::drop_in_place<(A, fn(u8) -> B)>", NULL},
        {"JS:*f /srv/copy(2)/a.js:1:2", NULL},
        {"py::f:/srv/a (old).py", NULL},
        {"-[NSString(Extras) trim]", NULL},
        {"StubRoutines (2)", NULL},
    };
    check_pairs(ff_tidy_name, pairs, FF_COUNT(pairs));
}

TEST(xml_gets_only_characters_that_it_allows)
{
    static const struct pair pairs[] = {
        {"<a href=\"x\">&'", "&lt;a href=&quot;x&quot;&gt;&amp;&#39;"},
        {"caf\xc3\xa9 \xf0\x9f\x94\xa5", NULL},
        {"\x01\xff\xef\xbf\xbf", "\u2401\ufffd\ufffd"},
        {"\xc0\xaf\xed\xa0\x80\xe2\x82", "\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd"},
    };
    check_pairs(ff_escape_xml, pairs, FF_COUNT(pairs));
}

TEST(json_cannot_end_a_script)
{
    check_pairs(ff_escape_json,
                &(struct pair){"</script>\"\\\n", "\"\\u003c/script\\u003e\\\"\\\\\\u000a\""}, 1);
}

TEST(a_chunk_name_covers_its_time_and_nothing_else_parses)
{
    struct ff_buf name = {0};
    struct ff_chunk_name chunk = {1740837720000400000, 1740837780000400000, FF_SPAN("web-1/a")};
    ff_chunk_name_format(&name, chunk);
    assert_string_equal(ff_buf_string(&name),
                        "flamefold-20250301T140200.000Z-60001ms-web-1_a.pb.gz");
    assert_true(ff_chunk_name_parse(ff_buf_view(&name), &chunk));
    assert_int_equal(chunk.start, 1740837720000000000);
    assert_int_equal(chunk.end, 1740837780001000000);
    assert_false(ff_chunk_name_parse(FF_SPAN("flamefold-notes-about-the-recording.pb.gz"), &chunk));
    ff_buf_text(&name, ".bak");
    assert_false(ff_chunk_name_parse(ff_buf_view(&name), &chunk));
    ff_buf_free(&name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_read_exactly),
        cmocka_unit_test(quantities_use_the_scale_of_their_unit),
        cmocka_unit_test(only_the_argument_list_is_cut_from_a_name),
        cmocka_unit_test(xml_gets_only_characters_that_it_allows),
        cmocka_unit_test(json_cannot_end_a_script),
        cmocka_unit_test(a_chunk_name_covers_its_time_and_nothing_else_parses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
