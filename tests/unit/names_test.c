/* Readable names from signatures. */
#include <locale.h>

#include "format/java_names.h"
#include "profile/frames.h"
#include "tests/unit/support.h"

static void check(void (*append)(struct buffer *, const char *), const char *input, const char *expected) {
    AUTO(buffer) struct buffer out = {0};
    append(&out, input);
    assert_string_equal(buffer_text(&out), expected);
}

static void check_path(const char *signature, const char *source, const char *expected) {
    AUTO(buffer) struct buffer out = {0};
    java_append_source_path(&out, signature, source);
    assert_string_equal(buffer_text(&out), expected);
}

TEST(types_and_parameters_read_as_in_source) {
    check(java_append_type, "Lorg/h2/Foo$Bar;", "org.h2.Foo$Bar");
    check(java_append_type, "[[Ljava/lang/Object;", "java.lang.Object[][]");
    check(java_append_parameters, "()V", "()");
    check(java_append_parameters, "(BCDFIJSZ)I", "(byte, char, double, float, int, long, short, boolean)");
    check(java_append_parameters, "([Ljava/lang/String;I[[JLa)b;)V", "(java.lang.String[], int, long[][], a)b)");
}

TEST(hidden_classes_read_the_same_on_every_jdk) {
    check(java_append_type, "Lp/Foo$$Lambda$12/1831932724;", "p.Foo$$Lambda");
    check(java_append_type, "Lp/Foo$$Lambda$12/0x0000000800c03000;", "p.Foo$$Lambda");
    check(java_append_type, "Lp/Foo$$Lambda$12.0x0000000800c03000;", "p.Foo$$Lambda");
    check(java_append_type, "LFoo$$Lambda.0x00007f3c01000a00;", "Foo$$Lambda");
    check(java_append_type, "Ljava/lang/invoke/LambdaForm$MH.0x0000000800c04400;", "java.lang.invoke.LambdaForm$MH");
}

TEST(ordinary_classes_keep_their_numbers) {
    check(java_append_type, "Lp/Foo$12;", "p.Foo$12");
    check(java_append_type, "La/12;", "a.12");
    check(java_append_type, "Lp/Desugared$$Lambda$3;", "p.Desugared$$Lambda$3");
}

TEST(modified_utf8_becomes_valid) {
    check(java_append_name, "x\xed\xa0\xb5\xed\xb2\xb3y", "x\xf0\x9d\x92\xb3y");
    check(java_append_name,
          "gr\xc3\xb6\xc3\x9f"
          "e\xe2\x82\xac",
          "gr\xc3\xb6\xc3\x9f"
          "e\xe2\x82\xac");
    check(java_append_name, "\xc0\x80|\xed\xa0\xb5|\n|\xff|;", "\xef\xbf\xbd|\xef\xbf\xbd|\xef\xbf\xbd|\xef\xbf\xbd|:");
}

TEST(a_source_path_has_the_package) {
    check_path("Lp/q/Foo$Bar;", "Other.kt", "p/q/Other.kt");
    check_path("LFoo;", "Foo.java", "Foo.java");
    check_path("Lp/Foo;", "/home/build/p/Foo.groovy", "p/Foo.groovy");
    check_path("Lp/Foo$Bar$1;", NULL, "p/Foo.java");
    check_path("Lp/$Proxy;", NULL, "p/$Proxy.java");
    check_path("Lp/Foo$$Lambda$1/0x0000000800c03000;", "Foo.java", "p/Foo.java");
}

TEST(any_signature_gives_one_line_of_valid_utf8_with_no_semicolon) {
    static const char *const pieces[] = {"L",
                                         ";",
                                         "[",
                                         "(",
                                         ")",
                                         "/",
                                         ".",
                                         "I",
                                         "0x1f",
                                         "123456",
                                         "$$Lambda$",
                                         "a",
                                         "\n",
                                         "\xed\xa0\xb5",
                                         "\xed\xb2\xb3",
                                         "\xed",
                                         "\xc0\x80",
                                         "\xf4\x90",
                                         "\x80"};
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    AUTO(buffer) struct buffer input = {0}, out = {0};
    uint64_t seed = 3;
    for (int round = 0; round < 50000; round++) {
        AUTO_FREE char *text = strdup(random_text(&seed, &input, pieces, ARRAY_LENGTH(pieces), 10));
        buffer_clear(&out);
        java_append_type(&out, text);
        java_append_name(&out, text);
        java_append_parameters(&out, text);
        java_append_source_path(&out, text, round % 2 ? text : NULL);
        assert_int_equal(strcspn(buffer_text(&out), ";\n"), out.size);
        assert_int_not_equal(mbstowcs(NULL, buffer_text(&out), 0), (size_t)-1);
    }
}

static void check_stable(const char *symbol, const char *expected) {
    AUTO(store) struct store store;
    store_init(&store);
    assert_string_equal(store_text(&store, frames_of_symbol(&store, symbol, true).full_name), expected);
    assert_string_equal(store_text(&store, frames_of_symbol(&store, expected, true).full_name), expected);
}

TEST(generated_classes_lose_what_changes_between_runs) {
    static const char *const names[][2] = {
        {"Ljdk/proxy2/$Proxy17;run()V", "jdk.proxy.$Proxy.run()"},
        {"com.sun.proxy.$Proxy0.run(com.sun.proxy.$Proxy1[], int)",
         "com.sun.proxy.$Proxy.run(com.sun.proxy.$Proxy[], int)"},
        {"sun.reflect.GeneratedMethodAccessor12.invoke()", "sun.reflect.GeneratedMethodAccessor.invoke()"},
        {"java.lang.invoke.LambdaForm$DMH012.invokeStatic()", "java.lang.invoke.LambdaForm$DMH.invokeStatic()"},
        {"p.A$$EnhancerBySpringCGLIB$$9f3a1c2e.CGLIB$pay$3()", "p.A$$EnhancerBySpringCGLIB.CGLIB$pay()"},
        {"p.A$$EnhancerByCGLIB$$1f_2$$FastClassByCGLIB$$abcdef.invoke()",
         "p.A$$EnhancerByCGLIB$$FastClassByCGLIB.invoke()"},
        {"p.A$$SpringCGLIB$$0.pay()", "p.A$$SpringCGLIB.pay()"},
        {"p.A$$EnhancerByGuice$$12345678.pay()", "p.A$$EnhancerByGuice.pay()"},
        {"p.A_$$_jvst3fa_1.pay()", "p.A_$$_jvst.pay()"},
        {"p.A$ByteBuddy$QxKzWpLm$auxiliary$Ab12Cd34.call()", "p.A$ByteBuddy$auxiliary.call()"},
        {"p.A$MockitoMock$1234567890.pay$accessor$Ab12Cd34()", "p.A$MockitoMock.pay$accessor()"},
        {"p.A$HibernateProxy$Zz9Yy8Xx.pay$original$Ab12Cd34()", "p.A$HibernateProxy.pay$original()"},
        {"user$eval123$fn__124$iter__5__auto__.invoke()", "user$eval$fn$iter__auto__.invoke()"},
        {"script1735198743210123.run()", "script.run()"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        check_stable(names[i][0], names[i][1]);
}

TEST(names_that_people_or_compilers_chose_keep_their_numbers) {
    static const char *const names[] = {
        "p.Outer$1.run()",       "p.A.lambda$main$0()",        "p.Http2$Proxy2.run()",  "p.A.step__2()",
        "p.script12.run()",      "p.A$eval2x.run()",           "p.A.access$100(p.A)",   "p.myjdk.proxy1.A.run()",
        "p.A$ByteBuddy$1.run()", "p.A$_run_closure1.doCall()", "p.A$.$anonfun$main$1()"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        check_stable(names[i], names[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_and_parameters_read_as_in_source),
        cmocka_unit_test(hidden_classes_read_the_same_on_every_jdk),
        cmocka_unit_test(ordinary_classes_keep_their_numbers),
        cmocka_unit_test(generated_classes_lose_what_changes_between_runs),
        cmocka_unit_test(names_that_people_or_compilers_chose_keep_their_numbers),
        cmocka_unit_test(modified_utf8_becomes_valid),
        cmocka_unit_test(a_source_path_has_the_package),
        cmocka_unit_test(any_signature_gives_one_line_of_valid_utf8_with_no_semicolon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
