#include "tests/unit/made_up_process.h"

#include <dwarf.h>

#include "common/base/elf_image.h"

enum { FUNCTION_SIZE = 16, CALL_SIZE = 5, MAPPING_SIZE = 0x10000, FRAMES_AT = 0x20000, TABLE_AT = 0x30000 };
enum { RAX = 0, RBP = 6, RSP = 7, RIP = 16, CALL = 0xe8, INT3 = 0xcc };

struct bytes {
	const uint8_t *start;
	size_t size;
};

#define BYTES(...)                                                                     \
	{                                                                              \
		(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}) \
	}

/* How each function's rules differ from those right after a call. */
static const struct bytes frame_rules[BARE] = {
	[THREAD_START] = BYTES(DW_CFA_undefined, RIP),
	[PADDED] = BYTES(DW_CFA_def_cfa_offset, 16),
	[FRAMED] = BYTES(DW_CFA_def_cfa, RBP, 16, DW_CFA_offset | RBP, 2),
	[SIGNAL_RETURN] = BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 0, DW_OP_deref, DW_CFA_expression,
                                RIP, 2, DW_OP_breg7, 8),
	[LINKED] = BYTES(DW_CFA_def_cfa_offset, 0, DW_CFA_register, RIP, RAX),
};

struct made_up_process made_up;

/* Addresses in the file equal offsets. */
static uint32_t offset_of(enum made_up_function function)
{
	return ELF_IMAGE_FIRST_OFFSET + function * FUNCTION_SIZE;
}

uint64_t start_of(enum made_up_function function)
{
	return LIBRARY_AT + offset_of(function);
}

uint64_t address_in(enum made_up_function function)
{
	return start_of(function) + CALL_SIZE;
}

/* Every function starts by calling VM_EXEC. */
static void put_code(struct buffer *text, enum made_up_function function)
{
	buffer_put_u8(text, CALL);
	buffer_put_u32(text, offset_of(VM_EXEC) - offset_of(function) - CALL_SIZE);
	if (function != OPAQUE)
		buffer_put_text(text, "\x5b\xc3"); /* pop rbx; ret */
	while (text->size % FUNCTION_SIZE)
		buffer_put_u8(text, INT3);
}

static void end_entry(struct buffer *frames, size_t start)
{
	buffer_align(frames, sizeof(uint32_t));
	buffer_patch_u32(frames, start, frames->size - start - sizeof(uint32_t));
}

/* Adds a CIE and an FDE, and returns the offset of the FDE. */
static size_t put_frame_rules(struct buffer *frames, enum made_up_function function)
{
	static const uint8_t after_call[] = {DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RIP, 1};
	size_t cie = frames->size;
	buffer_put_u64(frames, 0);
	buffer_put_u8(frames, 1); /* the version */
	buffer_put_string(frames, function == SIGNAL_RETURN ? "zRS" : "zR");
	buffer_put_uleb(frames, 1);  /* the code alignment factor */
	buffer_put_sleb(frames, -8); /* the data alignment factor */
	buffer_put_u8(frames, RIP);
	buffer_put_uleb(frames, 1);
	buffer_put_u8(frames, DW_EH_PE_udata4);
	buffer_put(frames, after_call, sizeof(after_call));
	end_entry(frames, cie);

	size_t fde = frames->size;
	buffer_put_u32(frames, 0);
	buffer_put_u32(frames, frames->size - cie);
	buffer_put_u32(frames, offset_of(function));
	buffer_put_u32(frames, FUNCTION_SIZE);
	buffer_put_uleb(frames, 0);
	buffer_put(frames, frame_rules[function].start, frame_rules[function].size);
	end_entry(frames, fde);
	return fde;
}

static void write_library(const char *path)
{
	static const uint8_t encodings[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
	                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
	CLEANUP(buffer_free) struct buffer text = {0}, frames = {0}, table = {0}, image = {0};
	buffer_put(&table, encodings, sizeof(encodings));
	buffer_put_u32(&table, FRAMES_AT - TABLE_AT - table.size);
	buffer_put_u32(&table, ARRAY_SIZE(frame_rules));
	for (enum made_up_function function = 0; function < FUNCTION_COUNT; function++)
		put_code(&text, function);
	for (size_t function = 0; function < ARRAY_SIZE(frame_rules); function++) {
		buffer_put_u32(&table, offset_of(function) - TABLE_AT);
		buffer_put_u32(&table, FRAMES_AT + put_frame_rules(&frames, function) - TABLE_AT);
	}
	const struct elf_section sections[] = {
		{".text",
	         {0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, offset_of(0)},
	         text.data,
	         text.size,
	         PT_LOAD},
		{".eh_frame", {0, SHT_PROGBITS, SHF_ALLOC, FRAMES_AT}, frames.data, frames.size},
		{".eh_frame_hdr", {0, SHT_PROGBITS, SHF_ALLOC, TABLE_AT}, table.data, table.size},
	};
	elf_image_build(&image, EM_X86_64, sections, ARRAY_SIZE(sections));
	write_file(path, image.data, image.size);
}

static void map(uint64_t start, const char *path)
{
	struct mapped_region mapping = {.pid = made_up.process->pid,
	                                .start = start,
	                                .size = MAPPING_SIZE,
	                                .executable = true,
	                                .path = path};
	space_map(&made_up.space, made_up.process, &mapping, 0);
}

int make_up_process(void **state)
{
	if (enter_scratch_folder(state))
		return -1;
	AUTO_FREE char *library = xformat("%s/library.so", (char *)*state);
	write_library(library);
	made_up.origin = (struct origin){&made_up.search, ".", &made_up.provenance, &made_up.warnings};
	space_init(&made_up.space, &made_up.origin);
	/* No real process has this pid, so there are no files of its own to find. */
	made_up.process = space_process(&made_up.space, INT32_MAX);
	map(LIBRARY_AT, library);
	map(GENERATED_AT, "//anon");
	return 0;
}

int free_made_up_process(void **state)
{
	space_free(&made_up.space);
	warnings_free(&made_up.warnings);
	provenance_free(&made_up.provenance);
	made_up = (struct made_up_process){0};
	return leave_scratch_folder(state);
}
