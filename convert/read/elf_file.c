#include "convert/read/elf_file.h"

#include <elfutils/libdwelf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "common/base/text.h"

static void read_segments(struct elf_file *file)
{
	size_t count = 0;
	elf_getphdrnum(file->elf, &count);
	GElf_Phdr header;
	for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &header); i++)
		if (header.p_type == PT_LOAD)
			vector_push(&file->segments,
			            (struct elf_segment){header.p_offset, header.p_filesz, header.p_vaddr});
}

struct elf_file *elf_file_open(const char *path)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));
	error_free(file_open(&file->file, path));
	elf_version(EV_CURRENT);
	file->elf = file->file.path ? elf_begin(file->file.fd, ELF_C_READ_MMAP, NULL) : NULL;
	if (elf_kind(file->elf) != ELF_K_ELF) {
		elf_file_close(file);
		return NULL;
	}
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (size > 0) {
		file->build_id.size = MIN(size, BUILD_ID_MOST_BYTES);
		memcpy(file->build_id.bytes, id, file->build_id.size);
	}
	read_segments(file);
	return file;
}

struct elf_file *elf_file_open_fd(int fd)
{
	AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);
	return elf_file_open(path);
}

struct elf_file *elf_file_open_vdso(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	return image && write_fully(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize)
	               ? elf_file_open_fd(fd)
	               : NULL;
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	file_close(&file->file);
	vector_free(&file->segments);
	free(file);
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	vector_each (segment, &file->segments) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool elf_file_read(const struct elf_file *file, uint64_t address, void *target, size_t size)
{
	vector_each (segment, &file->segments)
		if (address - segment->address < segment->size)
			return file_read_at(&file->file, address - segment->address + segment->offset, target,
			                    size);
	return false;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unused;
	size_t names;
	header = header ?: &unused;
	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, header);)
		if (header->sh_type != SHT_NOBITS &&
		    text_equal(elf_strptr(file->elf, names, header->sh_name) ?: "", name))
			return section;
	return NULL;
}

uint64_t elf_file_find_symbol(const struct elf_file *file, const char *name, uint64_t *size)
{
	static const char *const tables[] = {".dynsym", ".symtab"};
	for (size_t table = 0; table < ARRAY_SIZE(tables); table++) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *symbols = elf_getdata(elf_file_section(file, tables[table], &header), NULL);
		for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
			if (symbol.st_shndx == SHN_UNDEF ||
			    !text_equal(elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "", name))
				continue;
			if (size)
				*size = symbol.st_size;
			return symbol.st_value;
		}
	}
	return 0;
}
