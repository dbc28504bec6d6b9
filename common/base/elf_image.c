#include "common/base/elf_image.h"

#include <string.h>

#include "common/base/alloc.h"

_Static_assert(sizeof(Elf64_Ehdr) + ELF_IMAGE_MAX_SEGMENTS * sizeof(Elf64_Phdr) <= ELF_IMAGE_FIRST_OFFSET,
               "the headers fit before the first section");

static Elf64_Shdr put_section(struct buffer *image, const struct elf_section *section, size_t name_offset)
{
	Elf64_Shdr header = section->header;
	header.sh_addralign = MAX(header.sh_addralign, 1);
	buffer_align(image, header.sh_addralign);
	header.sh_name = name_offset;
	header.sh_offset = image->size;
	header.sh_size = section->size;
	buffer_put(image, section->bytes, section->size);
	return header;
}

static void put_segment(struct buffer *image, size_t index, uint32_t type, const Elf64_Shdr *section)
{
	Elf64_Phdr segment = {
		.p_type = type,
		.p_flags = PF_R | (section->sh_flags & SHF_EXECINSTR ? PF_X : 0),
		.p_offset = section->sh_offset,
		.p_vaddr = section->sh_addr,
		.p_paddr = section->sh_addr,
		.p_filesz = section->sh_size,
		.p_memsz = section->sh_size,
		.p_align = section->sh_addralign,
	};
	buffer_patch(image, sizeof(Elf64_Ehdr) + index * sizeof(segment), &segment, sizeof(segment));
}

void elf_image_build(struct buffer *image, uint16_t machine, const struct elf_section *sections, size_t count)
{
	CLEANUP(buffer_free) struct buffer names = {0}, table = {0};
	Elf64_Ehdr header = {
		.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
	                    __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
	                    EV_CURRENT},
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = count + 2,
		.e_shstrndx = count + 1,
	};
	buffer_put_zeros(image, ELF_IMAGE_FIRST_OFFSET);
	buffer_put_zeros(&table, sizeof(Elf64_Shdr));
	buffer_put_u8(&names, 0);
	buffer_put_string(&names, ".shstrtab");
	for (size_t i = 0; i < count; i++) {
		Elf64_Shdr placed = put_section(image, &sections[i], names.size);
		buffer_put(&table, &placed, sizeof(placed));
		buffer_put_string(&names, sections[i].name);
		if (sections[i].segment)
			put_segment(image, header.e_phnum++, sections[i].segment, &placed);
	}
	struct elf_section name_section = {
		.header.sh_type = SHT_STRTAB, .bytes = names.data, .size = names.size};
	Elf64_Shdr placed = put_section(image, &name_section, 1);
	buffer_put(&table, &placed, sizeof(placed));

	buffer_align(image, sizeof(uint64_t));
	header.e_shoff = image->size;
	buffer_put(image, table.data, table.size);
	buffer_patch(image, 0, &header, sizeof(header));
	image->failed |= names.failed || table.failed;
}
