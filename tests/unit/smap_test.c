#include "common/vm/hotspot/java_smap.h"

#include "tests/unit/unit.h"

#define KOTLIN_SOURCES                                                                               \
	"SMAP\nMain.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Main.kt\nshop/MainKt\n+ 2 Util.kt\nshop/UtilKt\n" \
	"+ 3 fake.kt\nkotlin/jvm/internal/FakeKt\n*L\n1#1,13:1\n4#2,3:14\n1#3:17\n"
#define KOTLIN_CALLS "*S KotlinDebug\n*F\n+ 1 Main.kt\nshop/MainKt\n*L\n"

/* Where a row with that line goes, after a row of line 2. */
static void assert_mapped(const char *text, uint32_t line, const char *expected)
{
	CLEANUP(java_smap_free) struct java_smap smap = {0};
	CLEANUP(buffer_free) struct buffer rows = {0}, texts = {0}, none = {0};
	buffer_put(&rows, (struct line_row[]){{0, 2}, {5, line}}, 2 * sizeof(struct line_row));
	java_smap_parse(&smap, text);
	java_smap_apply(&smap, &none, &none, &rows, &texts);
	const struct line_row *row = &BUFFER_ITEMS(rows, struct line_row)[1];
	const char *all = buffer_string(&texts);
	AUTO_FREE char *place =
		xformat("%s:%u %s %s:%u", all + row->origin.file, row->line, all + row->origin.function,
	                all + row->origin.call_file, row->origin.call_line);
	assert_string_equal(place, expected);
}

TEST(kotlins_lines_have_their_function_and_their_call)
{
	static const char text[] = KOTLIN_SOURCES KOTLIN_CALLS "4#1:14,3\n*E\n";
	assert_mapped(text, 9, "shop/Main.kt:9  :0");
	assert_mapped(text, 15, "shop/Util.kt:5 shop.UtilKt.<inline> shop/Main.kt:4");
	assert_mapped(text, 17, "shop/Main.kt:2  :0");
	assert_mapped(text, 18, ":18  :0");
}

TEST(older_kotlin_ends_each_stratum_and_counts_a_calls_lines)
{
	assert_mapped(KOTLIN_SOURCES "*E\n" KOTLIN_CALLS "4#1,3:14\n*E", 16,
	              "shop/Util.kt:6 shop.UtilKt.<inline> shop/Main.kt:4");
}

TEST(a_page_has_ranges_of_generated_lines)
{
	static const char text[] =
		"SMAP\r\na_jsp.java\r\nJSP\r\n*S JSP\r\n*F\r\n+ 0 a.jsp\r\nshop/a.jsp\r\n1 b.jspf\r\n*L\r\n"
		"1,2:100,3\r\n9:106,0\r\n7#1:106\r\n8:107\r\n3#0:107\r\n*V\r\nany vendor\r\n*E";
	assert_mapped(text, 102, "shop/a.jsp:1  :0");
	assert_mapped(text, 103, "shop/a.jsp:2  :0");
	assert_mapped(text, 106, "b.jspf:7  :0");
	assert_mapped(text, 107, "b.jspf:8  :0");
}

TEST(a_damaged_smap_changes_nothing)
{
	static const char *const endings[] = {"",
	                                      "4#9:1\n*E\n",
	                                      "4:\n*E\n",
	                                      "4:1x\n*E\n",
	                                      "99999999999:1\n*E\n",
	                                      "*O JSP\n*E\n",
	                                      "1,70000:1\n1,70000:1\n1,70000:1\n1,70000:1\n1,70000:1\n*E\n"};
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		AUTO_FREE char *text = xformat(KOTLIN_SOURCES "%s", endings[i]);
		assert_mapped(text, 15, ":15  :0");
	}
	for (size_t size = 0; size < sizeof(KOTLIN_SOURCES); size++) {
		AUTO_FREE char *text = xformat("%.*s", (int)size, KOTLIN_SOURCES);
		assert_mapped(text, 15, ":15  :0");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kotlins_lines_have_their_function_and_their_call),
		cmocka_unit_test(older_kotlin_ends_each_stratum_and_counts_a_calls_lines),
		cmocka_unit_test(a_page_has_ranges_of_generated_lines),
		cmocka_unit_test(a_damaged_smap_changes_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
