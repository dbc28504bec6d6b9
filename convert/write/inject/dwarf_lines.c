#include "convert/write/inject/dwarf_lines.h"

#include <dwarf.h>

enum { VERSION = 4, ARANGES_VERSION = 2, ADDRESS_SIZE = 8 };
enum { ABBREV_UNIT = 1, ABBREV_FUNCTION, ABBREV_FUNCTION_WITH_INLINED, ABBREV_ORIGIN, ABBREV_INLINED };
/* The entries that inlined calls refer to come first, right after the unit's own. */
#define UNIT_NAME "jitted"
enum {
	UNIT_HEADER_SIZE = 11,
	FIRST_ORIGIN = UNIT_HEADER_SIZE + 1 + sizeof(UNIT_NAME) + ADDRESS_SIZE + 2 * sizeof(uint32_t)
};

static void put_extended(struct buffer *program, uint8_t opcode, uint8_t operand_size)
{
	buffer_put(program, (uint8_t[]){0, 1 + operand_size, opcode}, 3);
}

static void advance_to(struct dwarf_lines *lines, uint64_t address)
{
	buffer_put_u8(&lines->program, DW_LNS_advance_pc);
	buffer_put_uleb(&lines->program, address - lines->address);
	lines->address = address;
}

void dwarf_lines_add_row(struct dwarf_lines *lines, uint64_t address, const char *file_name, uint32_t line)
{
	uint32_t file = line ? intern_string(&lines->files, file_name) : 0;
	if (lines->has_rows ? (file ? file == lines->file && line == lines->line : !lines->line) : !file)
		return;
	if (!lines->has_rows) {
		put_extended(&lines->program, DW_LNE_set_address, ADDRESS_SIZE);
		buffer_put_u64(&lines->program, address);
		lines->address = address;
		lines->file = lines->line = 1;
		lines->has_rows = true;
	}
	if (file && file != lines->file) {
		buffer_put_u8(&lines->program, DW_LNS_set_file);
		buffer_put_uleb(&lines->program, lines->file = file);
	}
	line = file ? line : 0;
	buffer_put_u8(&lines->program, DW_LNS_advance_line);
	buffer_put_sleb(&lines->program, (int64_t)line - lines->line);
	lines->line = line;
	advance_to(lines, address);
	buffer_put_u8(&lines->program, DW_LNS_copy);
}

void dwarf_lines_end_prologue(struct dwarf_lines *lines, uint64_t address)
{
	if (!lines->has_rows)
		return;
	advance_to(lines, address);
	buffer_put(&lines->program, (uint8_t[]){DW_LNS_set_prologue_end, DW_LNS_copy}, 2);
}

static uint32_t origin_of(struct dwarf_lines *lines, const char *name)
{
	uint32_t id = intern_string(&lines->inlined_names, name),
		 *offset = vector_slot(&lines->origin_offsets, id);
	if (!*offset) {
		*offset = FIRST_ORIGIN + lines->origins.size;
		buffer_put_u8(&lines->origins, ABBREV_ORIGIN);
		buffer_put_string(&lines->origins, name);
		buffer_put_u8(&lines->origins, DW_INL_inlined);
	}
	return *offset;
}

void dwarf_lines_open_inlined(struct dwarf_lines *lines, const struct dwarf_call *call,
                              const struct dwarf_range *ranges, size_t count)
{
	buffer_put_u8(&lines->inlined, ABBREV_INLINED);
	buffer_put_u32(&lines->inlined, origin_of(lines, call->callee));
	buffer_put_u32(&lines->inlined, lines->ranges.size);
	buffer_put_uleb(&lines->inlined, intern_string(&lines->files, call->file));
	buffer_put_uleb(&lines->inlined, call->line);

	buffer_put(&lines->ranges, ranges, count * sizeof(*ranges));
	buffer_put_zeros(&lines->ranges, sizeof(*ranges));
}

void dwarf_lines_close_inlined(struct dwarf_lines *lines)
{
	buffer_put_u8(&lines->inlined, 0);
}

void dwarf_lines_end_function(struct dwarf_lines *lines, const char *name, uint64_t start, uint64_t size)
{
	if (lines->has_rows) {
		advance_to(lines, start + size);
		put_extended(&lines->program, DW_LNE_end_sequence, 0);
	}
	lines->has_rows = false;
	buffer_put_u8(&lines->functions,
	              lines->inlined.size ? ABBREV_FUNCTION_WITH_INLINED : ABBREV_FUNCTION);
	buffer_put_string(&lines->functions, name);
	buffer_put_u64(&lines->functions, start);
	buffer_put_uleb(&lines->functions, size);
	if (lines->inlined.size) {
		dwarf_lines_close_inlined(lines);
		buffer_put(&lines->functions, lines->inlined.data, lines->inlined.size);
	}
	lines->inlined.size = 0;
}

static void begin_unit(struct buffer *section, uint16_t version)
{
	buffer_put_u32(section, 0);
	buffer_put_u16(section, version);
}

/* Sets the length at `offset` to that of everything after it. */
static void close_length(struct buffer *section, size_t offset)
{
	buffer_patch_u32(section, offset, section->size - offset - sizeof(uint32_t));
}

static void put_info(const struct dwarf_lines *lines, uint64_t start, uint64_t size,
                     struct dwarf_sections *sections)
{
	/* clang-format off */
	static const uint8_t abbreviations[] = {
		ABBREV_UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4,
		DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0,
		ABBREV_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_udata, 0, 0,
		ABBREV_FUNCTION_WITH_INLINED, DW_TAG_subprogram, DW_CHILDREN_yes,
		DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_udata, 0, 0,
		ABBREV_ORIGIN, DW_TAG_subprogram, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string, DW_AT_inline, DW_FORM_data1, 0, 0,
		ABBREV_INLINED, DW_TAG_inlined_subroutine, DW_CHILDREN_yes,
		DW_AT_abstract_origin, DW_FORM_ref4, DW_AT_ranges, DW_FORM_sec_offset,
		DW_AT_call_file, DW_FORM_udata, DW_AT_call_line, DW_FORM_udata, 0, 0,
		0,
	};
	/* clang-format on */
	buffer_put(&sections->abbrev, abbreviations, sizeof(abbreviations));

	struct buffer *info = &sections->info;
	begin_unit(info, VERSION);
	buffer_put_u32(info, 0);
	buffer_put_u8(info, ADDRESS_SIZE);
	buffer_put_u8(info, ABBREV_UNIT);
	buffer_put_string(info, UNIT_NAME);
	buffer_put_u64(info, start);
	buffer_put_u32(info, size);
	buffer_put_u32(info, 0);
	buffer_put(info, lines->origins.data, lines->origins.size);
	buffer_put(info, lines->functions.data, lines->functions.size);
	buffer_put_u8(info, 0);
	close_length(info, 0);
}

static void put_line_table(const struct dwarf_lines *lines, struct buffer *section)
{
	/* Instruction length, operations for each, is_stmt, line base and range; then the standard opcodes'
	 * operand counts. */
	static const uint8_t parameters[] = {1, 1, 1, 0, 1, DW_LNS_set_isa + 1, 0, 1, 1, 1, 1, 0, 0,
	                                     0, 1, 0, 0, 1};
	begin_unit(section, VERSION);
	size_t header_length = section->size;
	buffer_put_u32(section, 0);
	buffer_put(section, parameters, sizeof(parameters));
	buffer_put_u8(section, 0); /* no folders */
	for (uint32_t file = 1; file <= intern_count(&lines->files); file++) {
		buffer_put_string(section, intern_text(&lines->files, file));
		buffer_put_zeros(section, 3); /* folder, time and size */
	}
	buffer_put_u8(section, 0);
	close_length(section, header_length);
	buffer_put(section, lines->program.data, lines->program.size);
	close_length(section, 0);
}

static void put_ranges(uint64_t start, uint64_t size, struct buffer *section)
{
	const size_t pair_size = (size_t)2 * ADDRESS_SIZE;
	begin_unit(section, ARANGES_VERSION);
	buffer_put_u32(section, 0);
	buffer_put_u8(section, ADDRESS_SIZE);
	buffer_put_u8(section, 0);
	buffer_align(section, pair_size);
	buffer_put_u64(section, start);
	buffer_put_u64(section, size);
	buffer_put_zeros(section, pair_size);
	close_length(section, 0);
}

void dwarf_lines_finish(struct dwarf_lines *lines, uint64_t start, uint64_t size,
                        struct dwarf_sections *sections)
{
	put_info(lines, start, size, sections);
	put_line_table(lines, &sections->line);
	put_ranges(start, size, &sections->aranges);
	/* They count from the unit's start. A zeroed one ends a list. */
	for (size_t i = 0; i < BUFFER_COUNT(lines->ranges, uint64_t); i++)
		buffer_put_u64(&sections->ranges,
		               MAX(BUFFER_ITEMS(lines->ranges, uint64_t)[i], start) - start);
	if (lines->functions.failed || lines->origins.failed || lines->inlined.failed ||
	    lines->ranges.failed || sections->ranges.failed || lines->program.failed ||
	    sections->info.failed || sections->line.failed)
		alloc_fail();
	dwarf_lines_free(lines);
}

void dwarf_lines_free(struct dwarf_lines *lines)
{
	intern_free(&lines->files);
	buffer_free(&lines->functions);
	buffer_free(&lines->program);
	intern_free(&lines->inlined_names);
	vector_free(&lines->origin_offsets);
	BUFFERS_FREE(&lines->origins, &lines->ranges, &lines->inlined);
	lines->has_rows = false;
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
	BUFFERS_FREE(&sections->abbrev, &sections->info, &sections->line, &sections->aranges,
	             &sections->ranges);
}
