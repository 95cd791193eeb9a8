#include "analysis/names/shorten.h"
#include "support.h"

/* `names` and `expected` are separated by bars. */
static void assert_labels(const char *names, size_t columns, const char *expected)
{
    struct ff_neighbours neighbours = {0};
    struct ff_buf label = {0}, all = {0};
    for (struct ff_span rest = ff_span_of(names); rest.len;)
        ff_neighbours_add(&neighbours, ff_span_split(&rest, '|'));
    for (struct ff_span rest = ff_span_of(names); rest.len;) {
        ff_shorten(&neighbours, ff_span_split(&rest, '|'), ff_columns(columns), &label);
        ff_buf_span(&all, ff_buf_view(&label));
        ff_buf_text(&all, rest.len ? "|" : "");
    }
    assert_string_equal(ff_buf_string(&all), expected);
    ff_neighbours_free(&neighbours);
    ff_buf_free(&label);
    ff_buf_free(&all);
}

static void hosts_and_files_keep_their_start(void **state)
{
    (void)state;
    assert_labels("web01.prod.example.com", 12, "web01.prod");
    assert_labels("web01.prod.example.co.uk", 6, "web01");
    assert_labels("web01.folded|web02.folded", 7, "web01|web02");
    assert_labels("runs/web01/cpu.pb.gz|runs/web02/cpu.pb.gz", 9, "web01…cpu|web02…cpu");
    assert_labels("web01.eu.example.com|web01.us.example.com", 8, "web01.eu|web01.us");
    assert_labels("web01.prod.acme|web02.prod.acme", 10, "web01…acme|web02…acme");
    assert_labels("webserver01|webserver02", 7, "webs…01|webs…02");
    assert_labels("webserver01|webserver02", 4, "…01|…02");
}

static void methods_of_one_name_keep_part_of_their_class(void **state)
{
    (void)state;
    const char *names = "java/lang/reflect/Method.invoke|sun/NativeAccessor.invoke|"
                        "sun/DelegatingAccessor.invoke|app/Handler.handle";
    assert_labels(names, 13, "Method.invoke|Native…invoke|Delega…invoke|handle");
    assert_labels(names, 6, "Metho…|Nativ…|Deleg…|handle");
}

static void template_arguments_go_first_but_for_what_differs(void **state)
{
    (void)state;
    assert_labels("std::map<std::basic_string<char>, int>::operator[]", 30, "std::map::operator[]");
    assert_labels("std::operator< <char, std::allocator<char> >", 30, "std::operator<");
    assert_labels("geo::area<std::ratio<1, 1000> >(int) const", 30, "geo::area(int) const");
    assert_labels("std::vector<app::Order, A>::clear|std::vector<lib::Price, A>::clear", 30,
                  "std::vector::clear…Order|std::vector::clear…Price");
    assert_labels("to<long, int, Options>|to<int, long, Options>", 10, "to…long|to…int");
    assert_labels("sys::backtrace::begin::<<a::B as c::D>::spawn<e::F>, ()>", 10, "begin");
    assert_labels("rustc::run::<(), driver::main::{closure#0}>::{closure#1}", 18,
                  "run::{closure#1}");
    assert_labels("q::execute::<q::Single, false>|q::execute::<q::Vector, false>", 15,
                  "execute…Single|execute…Vector");
    assert_labels("slices.Sort[go.shape.[]int,go.shape.int]", 20, "slices.Sort");
}

static void names_that_start_alike_keep_where_they_differ(void **state)
{
    (void)state;
    assert_labels("checkTypeArguments|checkTypeParameters", 10, "chec…Argu…|chec…Para…");
    assert_labels("(anonymous) lib/app.js:10|(anonymous) lib/app.js:20", 15,
                  "(anonymous)…10|(anonymous)…20");
}

static void an_unnamed_function_keeps_the_start_of_its_address(void **state)
{
    (void)state;
    assert_labels("[app+0x1af0]|[app+0x15b0]", 9, "0x1af0|0x15b0");
    assert_labels("[postgres+0x3a1f20]|[postgres+0x3a2260]", 7, "0x3a1f…|0x3a22…");
    assert_labels("[app+0x1af0]|[libz.so+0x1af0]", 11, "app+0x1af0|libz+0x1af0");
    assert_labels("[_ssl.cpython-311-x86_64-linux-gnu.so+0xb0d0]", 30, "_ssl+0xb0d0");
}

static void a_python_function_outlasts_its_file(void **state)
{
    (void)state;
    assert_labels("_WorkItem.run concurrent/futures/thread.py", 25, "_WorkItem.run thread.py");
    assert_labels("_WorkItem.run concurrent/futures/thread.py", 15, "_WorkItem.run");
    assert_labels("_find_and_load <frozen importlib._bootstrap>", 20, "_find_and_load");
}

static void wide_characters_take_two_columns(void **state)
{
    (void)state;
    assert_labels("解析する関数", 7, "解析す…");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_and_files_keep_their_start),
        cmocka_unit_test(methods_of_one_name_keep_part_of_their_class),
        cmocka_unit_test(template_arguments_go_first_but_for_what_differs),
        cmocka_unit_test(names_that_start_alike_keep_where_they_differ),
        cmocka_unit_test(an_unnamed_function_keeps_the_start_of_its_address),
        cmocka_unit_test(a_python_function_outlasts_its_file),
        cmocka_unit_test(wide_characters_take_two_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
