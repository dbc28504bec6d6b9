#include "tests/fuzz/jvm_parsers.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/vm/hotspot/java_smap.h"
#include "convert/record/agents/jvm/hsperfdata.h"

/* The method that the SMAP is applied to has a row for each of these lines, and one inline function. */
enum { LINE_COUNT = 32 };

int fuzz_smap(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = size ? xmemdup(bytes, size) : xstrdup("");
	CLEANUP(java_smap_free) struct java_smap smap = {0};
	CLEANUP(buffer_free) struct buffer ranges = {0}, names = {0}, rows = {0}, texts = {0};
	buffer_put(&ranges, &(struct java_inline_range){14, 2}, sizeof(struct java_inline_range));
	buffer_put_string(&names, "tax");
	for (uint32_t line = 0; line < LINE_COUNT; line++)
		buffer_put(&rows, &(struct line_row){line, line}, sizeof(struct line_row));
	java_smap_parse(&smap, text);
	java_smap_apply(&smap, &ranges, &names, &rows, &texts);
	const char *strings = buffer_string(&texts);
	for (size_t i = 0; i < rows.size / sizeof(struct line_row); i++) {
		const struct row_origin *origin = &BUFFER_ITEMS(rows, struct line_row)[i].origin;
		if (origin->file)
			printf("%s %s %s\n", strings + origin->file, strings + origin->function,
			       strings + origin->call_file);
	}
	return 0;
}

int fuzz_hsperfdata(const uint8_t *bytes, size_t size)
{
	const char *value = hsperfdata_string(bytes, size, "sun.rt.jvmCapabilities");
	if (value)
		puts(value);
	return 0;
}
