#include "convert/debugger/symbol_files.h"

#include "convert/arch/frame_rules.h"
#include <inttypes.h>
#include <sys/stat.h>

#include "convert/debugger/source_tables.h"
#include "convert/debugger/symbols.h"
#include "convert/io/output.h"
#include "convert/write/escape.h"
#include "convert/write/inject/shard.h"

enum { FILE_SPAN_BITS = 20 };

static void add_function(struct shard *shard, const struct frame_table *table, const struct frame *function,
                         const struct machine_code *machine)
{
	AUTO_FREE char *name = escaped(frame_name(table, function), TEXT_LINE);
	shard_skip_to(shard, machine->start);
	shard_add_function(shard, name, machine->bytes, machine->size);
}

static void add_one_place(struct shard *shard, struct inspection *inspection, const struct symbol *symbol)
{
	const struct frame_table *table = &inspection->symbolizer.table;
	const struct frame *frame =
		symbol->frame ? frame_table_get(table, symbol->frame) : &(struct frame){0};
	AUTO_FREE uint8_t *bytes = snapshot_memory_copy(&inspection->memory, symbol->start, symbol->size);
	struct machine_code machine = {symbol->start, bytes, symbol->size};
	add_source_row(&shard->lines, table, frame, symbol->start);
	put_fixed_frame_rule(&shard->frame_rules, inspection->snapshot.architecture, &machine,
	                     (struct frame_layout){symbol->saves_frame_pointer, symbol->frame_size});
	add_function(shard, table, frame, &machine);
}

static void add_frame_rules(struct shard *shard, const struct architecture *architecture,
                            const struct machine_code *machine, const struct code *code)
{
	uint64_t sender_sp = vm_fact(code->source->description, JOURNAL_FACT_SENDER_SP_SLOT);
	/* HotSpot's interpreter extends its caller's frame, and keeps where that ended. */
	if (code->facts->role == JOURNAL_CODE_INTERPRETER && sender_sp) {
		put_fixed_frame_rule(&shard->frame_rules, architecture, machine,
		                     (struct frame_layout){true, .caller_sp_slot = sender_sp});
		return;
	}
	struct frame_layout layout = {runtime_table[code->source->runtime]->keeps_frame_pointer,
	                              MAX(code->facts->frame_size, 0)};
	put_frame_rules(&shard->frame_rules, architecture, machine, layout);
}

static void add_code(struct shard *shard, struct inspection *inspection, const struct symbol *symbol)
{
	struct place place = process_locate(inspection->process, symbol->start);
	if (!place.code)
		return;
	struct machine_code machine = {symbol->start, place.code->bytes + place.offset,
	                               MIN(symbol->size, place.code->size - place.offset)};
	struct frame function = symbolize_function(&inspection->symbolizer, place.code);
	const struct architecture *architecture = inspection->snapshot.architecture;
	add_source_tables(&shard->lines, &inspection->symbolizer, place.code, architecture, &machine);
	add_frame_rules(shard, architecture, &machine, place.code);
	add_function(shard, &inspection->symbolizer.table, &function, &machine);
}

static struct error *write_file(struct inspection *inspection, const char *path, const struct symbol *first,
                                const struct symbol *end)
{
	CLEANUP(shard_free) struct shard shard = {.start = first->start};
	CLEANUP(buffer_free) struct buffer image = {0};
	CLEANUP(output_close) struct output output = {0};
	for (const struct symbol *symbol = first; symbol < end; symbol++)
		(symbol->is_one_place ? add_one_place : add_code)(&shard, inspection, symbol);
	shard_finish(&shard, inspection->snapshot.architecture->elf_machine, &image);
	struct error *error = output_open(&output, path, S_IRUSR | S_IWUSR);
	if (error)
		return error;
	output_drain(&output, &image);
	return output_commit(&output);
}

void write_symbol_files(struct inspection *inspection, const char *folder, struct buffer *names)
{
	struct symbols symbols = symbols_list(inspection);
	for (size_t first = 0, end = 0; first < symbols.count; first = end) {
		uint64_t part = symbols.items[first].start >> FILE_SPAN_BITS, fingerprint = 0;
		for (; end < symbols.count && symbols.items[end].start >> FILE_SPAN_BITS == part; end++) {
			const struct symbol *symbol = &symbols.items[end];
			const uint64_t key[] = {symbol->start, symbol->size, symbol->identity};
			fingerprint = hash_bytes(key, sizeof(key), fingerprint);
		}
		AUTO_FREE char *name = xformat("jit-%" PRIx64 "-%016" PRIx64 ".so", part, fingerprint),
			       *path = xformat("%s/%s", folder, name);
		struct error *error =
			is_regular_file(path)
				? NULL
				: write_file(inspection, path, symbols.items + first, symbols.items + end);
		if (!error) {
			buffer_put_text(names, name);
			buffer_put_u8(names, '\n');
		}
		warnings_add_error(&inspection->warnings, error);
	}
	vector_free(&symbols);
}
