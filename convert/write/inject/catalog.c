#include "convert/write/inject/catalog.h"

#include "convert/arch/architecture.h"
#include "convert/write/escape.h"
#include "convert/write/inject/perf_writer.h"

/* perf starts one addr2line for each file, and each reads its whole file. This many balances the two. */
enum {
	FUNCTIONS_PER_SHARD = 128,
	STAND_INS_PER_SHARD = 2048,
	STAND_IN_SIZE = 2,
	STAND_IN_SHARD_SPAN = 1 << 16
};
/* A perf map may claim any size. Its functions are stored in pieces, and only the sampled ones. */
enum { PIECE_BITS = 16, OFFSET_BITS = 40 };
/* Above every user address space, and below the kernel's. */
#define STAND_IN_BASE (1ULL << 60)

/* A recording that was cut short does not name its architecture, but its dumps do. */
static uint16_t machine_of(const struct catalog *catalog)
{
	const char *name = perf_header_text(catalog->header, PERF_FEATURE_ARCH);
	uint16_t machine = *name ? architecture_by_perf_name(name)->elf_machine : catalog->dumps_machine;
	return machine ?: architecture_default()->elf_machine;
}

static void close_shard(struct catalog *catalog, struct open_shard *open)
{
	CLEANUP(buffer_free) struct buffer image = {0};
	if (!open->number)
		return;
	struct build_id id = shard_finish(&open->shard, machine_of(catalog), &image);
	AUTO_FREE char *path = shard_folder_file(catalog->folder, open->number);
	shard_folder_write(catalog->folder, open->number, &image);
	perf_header_add_build_id(catalog->header, path, &id);
	open->number = 0;
}

/* Returns the next function's shard and offset, packed in one number. */
static uint64_t make_room(struct catalog *catalog, struct open_shard *open, size_t most_functions)
{
	if (open->shard.function_count == most_functions)
		close_shard(catalog, open);
	open->number = open->number ?: ++catalog->shard_count;
	return (uint64_t)open->number << OFFSET_BITS | shard_next_address(&open->shard);
}

static void add_function(struct catalog *catalog, struct shard *shard, const struct frame *frame,
                         const uint8_t *code, uint64_t size)
{
	AUTO_FREE char *name = escaped(frame_name(&catalog->symbolizer->table, frame), TEXT_LINE);
	shard_add_function(shard, name, code, size);
}

static void add_row(const struct catalog *catalog, struct shard *shard, uint64_t offset,
                    const struct frame *frame)
{
	dwarf_lines_add_row(&shard->lines, shard_next_address(shard) + offset,
	                    frame_table_text(&catalog->symbolizer->table, frame->file), frame->line);
}

struct row_maker {
	struct catalog *catalog;
	struct code *code;
};

/* The innermost line, as in any compiler's line table. */
static void add_row_at(void *context, uint64_t offset)
{
	const struct row_maker *maker = context;
	struct catalog *catalog = maker->catalog;
	struct frame frame = symbolize_innermost(catalog->symbolizer, maker->code, offset);
	add_row(catalog, &catalog->code.shard, offset, &frame);
}

struct shard_mapping catalog_code(struct catalog *catalog, const struct place *place, uint64_t address)
{
	struct code *code = place->code;
	struct symbolizer *symbolizer = catalog->symbolizer;
	bool is_whole = code->bytes || code->size <= 1 << PIECE_BITS;
	uint64_t piece = is_whole ? 0 : place->offset >> PIECE_BITS, first = piece << PIECE_BITS;
	uint64_t size = is_whole ? code->size : MIN(code->size - first, 1 << PIECE_BITS);
	uint64_t key = (uint64_t)code->id << 32 | (uint32_t)piece,
		 placed = int_map_get(&catalog->placed_code, key);
	if (!placed) {
		int_map_set(&catalog->placed_code, key,
		            placed = make_room(catalog, &catalog->code, FUNCTIONS_PER_SHARD));
		struct frame function = symbolize_function(symbolizer, code);
		if (is_whole)
			jit_each_line_start(&symbolizer->jit, code, &symbolizer->table.strings, add_row_at,
			                    &(struct row_maker){catalog, code});
		add_function(catalog, &catalog->code.shard, &function, code->bytes, size);
		catalog->function_count++;
		if (code->bytes)
			catalog->dumps_machine = code->source->machine;
	}
	return (struct shard_mapping){address - place->offset + first, size, placed % (1ULL << OFFSET_BITS),
	                              placed >> OFFSET_BITS};
}

struct shard_mapping catalog_stand_in(struct catalog *catalog, uint32_t frame_id, uint64_t *address)
{
	uint64_t placed = int_map_get(&catalog->placed_stand_ins, frame_id);
	if (!placed) {
		const struct frame *frame = frame_table_get(&catalog->symbolizer->table, frame_id);
		int_map_set(&catalog->placed_stand_ins, frame_id,
		            placed = make_room(catalog, &catalog->stand_ins, STAND_INS_PER_SHARD));
		add_row(catalog, &catalog->stand_ins.shard, 0, frame);
		add_function(catalog, &catalog->stand_ins.shard, frame, NULL, STAND_IN_SIZE);
	}
	uint32_t shard = placed >> OFFSET_BITS;
	uint64_t start = STAND_IN_BASE + (uint64_t)shard * STAND_IN_SHARD_SPAN;
	/* Not its first byte, since a reader may take one off a return address. */
	*address = start + placed % (1ULL << OFFSET_BITS) + STAND_IN_SIZE - 1;
	return (struct shard_mapping){start, STAND_IN_SHARD_SPAN, 0, shard};
}

void catalog_flush(struct catalog *catalog)
{
	close_shard(catalog, &catalog->code);
	close_shard(catalog, &catalog->stand_ins);
}

void catalog_free(struct catalog *catalog)
{
	shard_free(&catalog->code.shard);
	shard_free(&catalog->stand_ins.shard);
	int_map_free(&catalog->placed_code);
	int_map_free(&catalog->placed_stand_ins);
}
