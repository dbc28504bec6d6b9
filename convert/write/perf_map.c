#include "convert/write/perf_map.h"

#include "common/base/range_map.h"
#include "convert/write/escape.h"
#include "convert/write/numbers.h"

struct map_writer {
	struct output *output;
	const struct jitdump *dump;
	struct buffer storage, line;
};

/* The range's owner is the entry that loaded the code. */
static void write_line(struct map_writer *writer, const struct range *range)
{
	const struct jitdump_entry *entry = range->owner;
	struct record record;
	struct jitdump_load load;
	if (!framed_file_read(&writer->dump->framed, entry->offset, &writer->storage, &record) ||
	    !jitdump_parse_load(&record, &load))
		return;
	AUTO_FREE char *name = xmemdup(load.name, load.name_length);
	put_hex(&writer->line, range->start);
	buffer_put_u8(&writer->line, ' ');
	put_hex(&writer->line, range->end - range->start);
	buffer_put_u8(&writer->line, ' ');
	put_escaped(&writer->line, *name ? name : "[unknown]", TEXT_LINE);
	buffer_put_u8(&writer->line, '\n');
	output_drain(writer->output, &writer->line);
}

void write_perf_map(struct output *output, const struct jitdump *dump, bool last_only)
{
	struct map_writer writer = {output, dump};
	CLEANUP(range_map_free) struct range_map owners = {0};
	vector_each (entry, &dump->entries) {
		const struct range *moved =
			entry->is_move ? range_map_find(&owners, entry->old_address) : NULL;
		if (entry->is_move && !moved)
			continue;
		struct range range = {
			entry->address,
			range_end(entry->address, moved ? moved->end - moved->start : entry->size),
			moved ? moved->owner : entry};
		range_map_replace(&owners, range);
		if (!last_only)
			write_line(&writer, &range);
	}
	for (const struct range *range = range_map_overlap(&owners, 0, UINT64_MAX); last_only && range;
	     range = range_map_overlap(&owners, range->end, UINT64_MAX))
		write_line(&writer, range);
	buffer_free(&writer.storage);
	buffer_free(&writer.line);
}
