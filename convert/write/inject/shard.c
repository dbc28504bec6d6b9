#include "convert/write/inject/shard.h"

#include <string.h>

#include "common/base/elf_image.h"

enum { FUNCTION_ALIGNMENT = 16, NOTE_ALIGNMENT = 4 };
/* Section numbers, in the order of the table in shard_finish. */
enum { TEXT_SECTION = 1, NAMES_SECTION = 4, DEBUGGER_SECTIONS = 2 /* the last ones */ };

static uint64_t first_address(const struct shard *shard)
{
	return shard->start ?: ELF_IMAGE_FIRST_OFFSET;
}

static uint64_t function_alignment(const struct shard *shard)
{
	return shard->start ? 1 : FUNCTION_ALIGNMENT;
}

uint64_t shard_next_address(const struct shard *shard)
{
	return first_address(shard) + shard->text.size;
}

void shard_skip_to(struct shard *shard, uint64_t address)
{
	buffer_put_zeros(&shard->text, address - shard_next_address(shard));
}

void shard_add_function(struct shard *shard, const char *name, const uint8_t *code, uint64_t size)
{
	if (!shard->function_count++) {
		buffer_put_zeros(&shard->symbols, sizeof(Elf64_Sym));
		buffer_put_u8(&shard->names, 0);
	}
	Elf64_Sym symbol = {.st_name = shard->names.size,
	                    .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
	                    .st_shndx = TEXT_SECTION,
	                    .st_value = shard_next_address(shard),
	                    .st_size = size};
	buffer_put(&shard->symbols, &symbol, sizeof(symbol));
	buffer_put_string(&shard->names, name);
	dwarf_lines_end_function(&shard->lines, name, symbol.st_value, size);
	if (code)
		buffer_put(&shard->text, code, size);
	else
		buffer_put_zeros(&shard->text, size);
	buffer_align(&shard->text, function_alignment(shard));
}

/* From the contents, so that perf's cache never serves an older file for a newer one. */
static struct build_id make_build_id(const struct shard *shard, const struct dwarf_sections *dwarf)
{
	struct build_id id = {.size = BUILD_ID_MOST_BYTES};
	uint64_t hashes[3];
	hashes[0] = hash_bytes(shard->text.data, shard->text.size, 1);
	hashes[1] = hash_bytes(dwarf->info.data, dwarf->info.size, hashes[0]);
	hashes[2] = hash_bytes(dwarf->line.data, dwarf->line.size, hashes[1]);
	memcpy(id.bytes, hashes, sizeof(id.bytes));
	return id;
}

static struct elf_section plain_section(const char *name, const struct buffer *bytes, Elf64_Shdr header)
{
	return (struct elf_section){name, header, bytes->data, bytes->size, 0};
}

struct build_id shard_finish(struct shard *shard, uint16_t machine, struct buffer *image)
{
	CLEANUP(dwarf_sections_free) struct dwarf_sections dwarf = {0};
	CLEANUP(buffer_free) struct buffer note = {0};
	dwarf_lines_finish(&shard->lines, first_address(shard), shard->text.size, &dwarf);
	struct build_id id = make_build_id(shard, &dwarf);
	buffer_put(&note, &(Elf64_Nhdr){sizeof(ELF_NOTE_GNU), id.size, NT_GNU_BUILD_ID}, sizeof(Elf64_Nhdr));
	buffer_put_string(&note, ELF_NOTE_GNU);
	buffer_put(&note, id.bytes, id.size);

	const Elf64_Shdr debug = {.sh_type = SHT_PROGBITS};
	const struct elf_section sections[] = {
		{".text",
	         {.sh_type = SHT_PROGBITS,
	          .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
	          .sh_addr = first_address(shard),
	          .sh_addralign = function_alignment(shard)},
	         shard->text.data,
	         shard->text.size,
	         PT_LOAD},
		{".note.gnu.build-id",
	         {.sh_type = SHT_NOTE, .sh_addralign = NOTE_ALIGNMENT},
	         note.data,
	         note.size,
	         PT_NOTE},
		plain_section(".symtab", &shard->symbols,
	                      (Elf64_Shdr){.sh_type = SHT_SYMTAB,
	                                   .sh_link = NAMES_SECTION,
	                                   .sh_info = 1,
	                                   .sh_addralign = sizeof(uint64_t),
	                                   .sh_entsize = sizeof(Elf64_Sym)}),
		plain_section(".strtab", &shard->names, (Elf64_Shdr){.sh_type = SHT_STRTAB}),
		plain_section(".debug_abbrev", &dwarf.abbrev, debug),
		plain_section(".debug_info", &dwarf.info, debug),
		plain_section(".debug_line", &dwarf.line, debug),
		plain_section(".debug_aranges", &dwarf.aranges, debug),
		plain_section(".debug_ranges", &dwarf.ranges, debug),
		plain_section(".debug_frame", &shard->frame_rules, debug),
	};
	elf_image_build(image, machine, sections,
	                ARRAY_SIZE(sections) - (shard->start ? 0 : DEBUGGER_SECTIONS));
	if (image->failed || shard->text.failed || shard->symbols.failed || shard->names.failed ||
	    note.failed || shard->frame_rules.failed)
		alloc_fail();
	shard_free(shard);
	return id;
}

void shard_free(struct shard *shard)
{
	BUFFERS_FREE(&shard->text, &shard->symbols, &shard->names, &shard->frame_rules);
	dwarf_lines_free(&shard->lines);
	shard->function_count = 0;
}
