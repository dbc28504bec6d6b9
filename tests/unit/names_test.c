#include "tests/unit/unit.h"

#include "common/vm/hotspot/java_names.h"
#include "convert/runtime/ruby/hooks.h"
#include "convert/symbol/names.h"
#include "convert/write/escape.h"

/* `expected` is "name|signature|file|start line|tier|runtime|kind". */
static void assert_parses(enum runtime_id runtime, const char *name, const char *expected)
{
	CLEANUP(intern_free) struct intern_table strings = {0};
	struct frame frame = parse_code_name(name, runtime, &strings);
	AUTO_FREE char *found = xformat(
		"%s|%s|%s|%u|%s|%s|%s", intern_text(&strings, frame.name),
		intern_text(&strings, frame.signature), intern_text(&strings, frame.file), frame.start_line,
		intern_text(&strings, frame.tier), runtime_name(frame.runtime), frame_kind_names[frame.kind]);
	assert_string_equal(found, expected);
}

TEST(v8_functions_split_into_name_file_and_tier)
{
	static const char *const cases[][2] = {
		{"LazyCompile:~hot /p.js:3", "hot||/p.js|3|ignition|v8|interpreted"},
		{"Function:^get g /a b/p.js:8", "get g||/a b/p.js|8|sparkplug|v8|compiled"},
		{"JS:*hot /p.js:3:13", "hot||/p.js|3|turbofan|v8|compiled"},
		{"JS:+'hot /p.js:3:13", "hot||/p.js|3|maglev|v8|compiled"},
		{"JS:o*hot /p.js:3:13", "hot||/p.js|3|turbofan|v8|compiled"},
		{"JS:open /p.js:3:13", "open||/p.js|3|ignition|v8|interpreted"},
		{"JS:~GET /users /srv/routes.js:9:2", "GET /users||/srv/routes.js|9|ignition|v8|interpreted"},
		{"JS:~run evalmachine.<anonymous>:2:1",
	         "run||evalmachine.<anonymous>|2|ignition|v8|interpreted"},
		{"Eval:~ node:fs:1:1", "(anonymous)||node:fs|1|ignition|v8|interpreted"},
		{"Eval:~ :1:1", "(anonymous)|||1|ignition|v8|interpreted"},
		{"Script:~ file:///my%20app/esm.mjs:1:1",
	         "(anonymous)||/my app/esm.mjs|1|ignition|v8|interpreted"},
		{"JS:*hot /a/path/that/was/cu", "hot|||0|turbofan|v8|compiled"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_parses(RUNTIME_JIT, cases[i][0], cases[i][1]);
}

TEST(v8_code_that_is_not_javascript_is_named_too)
{
	static const char *const cases[][2] = {
		{"Function:fib-1-liftoff", "fib|||0|liftoff|v8|compiled"},
		{"JS:wasm-function[2]-2-turbofan", "wasm-function[2]|||0|turbofan|v8|compiled"},
		{"RegExp:fo+", "/fo+/|||0|regexp|v8|compiled"},
		{"RegExp.> src: 'fo+' flags: 'gi'", "/fo+/gi|||0|regexp|v8|compiled"},
		{"RegExp.< src: '' flags: ''", "//|||0|regexp|v8|compiled"},
		{"Builtin:ArrayPush", "ArrayPush|||0||v8|stub"},
		{"BytecodeHandler:Add.Wide", "AddWideHandler|||0||v8|stub"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_parses(RUNTIME_JIT, cases[i][0], cases[i][1]);
}

TEST(every_jvm_agent_gives_the_same_name)
{
	static const char *const names[] = {"shop.Cart.total(int,java.lang.String[])",
	                                    "long shop.Cart.total(int, java.lang.String[])",
	                                    "Lshop/Cart;total(I[Ljava/lang/String;)J"};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_parses(RUNTIME_JVM, names[i],
		              "shop.Cart.total|(int,java.lang.String[])||0||jvm|compiled");
	assert_parses(RUNTIME_JVM, "Lshop/Cart;::total", "shop.Cart.total|||0||jvm|compiled");
	assert_parses(RUNTIME_JVM, "StubRoutines (1)", "StubRoutines (1)|||0||jvm|stub");
}

TEST(other_producers_names_stay_whole)
{
	assert_parses(RUNTIME_JIT, "Function::call(int)", "Function::call(int)|||0||jit|compiled");
	assert_parses(RUNTIME_JIT, "py::Cart.total:/srv/cart.py",
	              "Cart.total||/srv/cart.py|0||jit|interpreted");
}

TEST(class_names_are_stable_and_in_utf8)
{
	static const char *const cases[][2] = {
		{"shop/Cart$$Lambda$12/1831932724", "shop.Cart$$Lambda"},
		{"shop/Cart$$Lambda$1.0x0000000800c00a08", "shop.Cart$$Lambda"},
		{"Cart$$Lambda.0x00007f0001", "Cart$$Lambda"},
		{"java/lang/invoke/LambdaForm$MH.0x0000000800c01000", "java.lang.invoke.LambdaForm$MH"},
		{"shop/Cart$1", "shop.Cart$1"},
		{"Caf\xc3\xa9\xed\xa0\xb5\xed\xb2\x9c", "Caf\u00e9\U0001d49c"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(buffer_free) struct buffer name = {0};
		java_put_class_name(&name, cases[i][0], strlen(cases[i][0]));
		assert_string_equal(buffer_string(&name), cases[i][1]);
	}
}

TEST(generated_names_lose_what_each_boot_makes_anew)
{
	static const char *const ruby[][2] = {
		{"#<Class:0x00007f3a1c0412d0>#_app_views_a_html_erb___4406461963185411012_2460",
	         "#<Class>#_app_views_a_html_erb"},
		{"block in Base#_views_a_erb__440646196318541101_8", "block in Base#_views_a_erb"},
		{"Tilt::CompiledTemplates#__tilt_1860", "Tilt::CompiledTemplates#__tilt"},
		{"Hash#sha__256_1", "Hash#sha__256_1"},
		{"Migration#run_20240101120000_2", "Migration#run_20240101120000_2"},
		{"_1", "_1"},
	};
	CLEANUP(intern_free) struct intern_table strings = {0};
	for (size_t i = 0; i < ARRAY_SIZE(ruby); i++)
		assert_string_equal(intern_text(&strings, ruby_intern_stable_name(&strings, ruby[i][0])),
		                    ruby[i][1]);
	assert_parses(RUNTIME_JVM, "Lshop/Cart$$EnhancerBySpringCGLIB$$1a2b3c4d;total()J",
	              "shop.Cart$$EnhancerBySpringCGLIB.total|()||0||jvm|compiled");
	assert_parses(RUNTIME_JVM, "Lshop/Cart$HibernateProxy$x7KqP0aZ;total()J",
	              "shop.Cart$HibernateProxy.total|()||0||jvm|compiled");
}

TEST(names_stay_text_in_each_output)
{
	static const char name[] = "a;<b>\n\x1b[2J\xc2\x9b\xff\xed\xa0\x80\U0001f600";
	AUTO_FREE char *folded = escaped(name, TEXT_FOLDED), *xml = escaped(name, TEXT_XML);
	assert_string_equal(folded, "a:<b> ?[2J?\ufffd\ufffd\ufffd\ufffd\U0001f600");
	assert_string_equal(xml, "a;&lt;b&gt; ?[2J?\ufffd\ufffd\ufffd\ufffd\U0001f600");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(v8_functions_split_into_name_file_and_tier),
		cmocka_unit_test(v8_code_that_is_not_javascript_is_named_too),
		cmocka_unit_test(every_jvm_agent_gives_the_same_name),
		cmocka_unit_test(other_producers_names_stay_whole),
		cmocka_unit_test(class_names_are_stable_and_in_utf8),
		cmocka_unit_test(generated_names_lose_what_each_boot_makes_anew),
		cmocka_unit_test(names_stay_text_in_each_output),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
