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
			            (struct elf_segment){header.p_offset, header.p_filesz, header.p_vaddr,
			                                 header.p_memsz, header.p_flags});
}

static struct build_id read_build_id(Elf *elf)
{
	struct build_id found = {0};
	const void *id;
	ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &id) : 0;
	if (size > 0) {
		found.size = MIN(size, BUILD_ID_MOST_BYTES);
		memcpy(found.bytes, id, found.size);
	}
	return found;
}

struct build_id elf_head_build_id(void *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_memory(bytes, size);
	struct build_id id = read_build_id(elf);
	elf_end(elf);
	return id;
}

/* Thousands of headers could all name the same notes, and each reader would go through them as often. */
static bool repeats_its_notes(const struct elf_file *file)
{
	enum { MOST_READINGS = 4 };
	uint64_t total = 0;
	GElf_Phdr segment;
	GElf_Shdr header;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		total += segment.p_type == PT_NOTE ? MIN(segment.p_filesz, file->file.size) : 0;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);)
		total += header.sh_type == SHT_NOTE ? MIN(header.sh_size, file->file.size) : 0;
	return total > MOST_READINGS * file->file.size;
}

struct elf_file *elf_file_open(const char *path)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));
	error_free(file_open(&file->file, path));
	elf_version(EV_CURRENT);
	file->elf = file->file.path ? elf_begin(file->file.fd, ELF_C_READ_MMAP, NULL) : NULL;
	if (elf_kind(file->elf) != ELF_K_ELF || repeats_its_notes(file)) {
		elf_file_close(file);
		return NULL;
	}
	file->build_id = read_build_id(file->elf);
	read_segments(file);
	return file;
}

struct elf_file *elf_file_open_fd(int fd)
{
	AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);
	return elf_file_open(path);
}

struct elf_file *elf_file_open_bytes(const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("elf", MFD_CLOEXEC);
	return write_fully(fd, bytes, size) ? elf_file_open_fd(fd) : NULL;
}

struct elf_file *elf_file_open_vdso(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	return image ? elf_file_open_bytes(image,
	                                   image->e_shoff + (size_t)image->e_shnum * image->e_shentsize)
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

/* libelf first reads in a file that it could not map. */
void elf_file_spare_descriptor(struct elf_file *file)
{
	if (file && descriptor_is_scarce(file->file.fd) && !elf_cntl(file->elf, ELF_C_FDREAD))
		file_spare_descriptor(&file->file);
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

unsigned elf_file_machine(const struct elf_file *file)
{
	GElf_Ehdr header;
	return gelf_getehdr(file->elf, &header) ? header.e_machine : EM_NONE;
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

void elf_file_each_symbol(const struct elf_file *file, const char *table,
                          bool (*visit)(void *context, const char *name, const GElf_Sym *symbol),
                          void *context)
{
	GElf_Shdr header = {0};
	GElf_Sym symbol;
	Elf_Data *symbols = elf_getdata(elf_file_section(file, table, &header), NULL);
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    !visit(context, elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "", &symbol))
			return;
}

struct symbol_search {
	const char *name;
	GElf_Sym found;
};

static bool go_on_searching(void *context, const char *name, const GElf_Sym *symbol)
{
	struct symbol_search *search = context;
	if (!text_equal(name, search->name))
		return true;
	search->found = *symbol;
	return false;
}

uint64_t elf_file_find_export(const struct elf_file *file, const char *name)
{
	struct symbol_search search = {name};
	elf_file_each_symbol(file, ".dynsym", go_on_searching, &search);
	return search.found.st_value;
}

uint64_t elf_file_find_symbol(const struct elf_file *file, const char *name, uint64_t *size)
{
	struct symbol_search search = {name};
	elf_file_each_symbol(file, ".dynsym", go_on_searching, &search);
	if (!search.found.st_value)
		elf_file_each_symbol(file, ".symtab", go_on_searching, &search);
	if (size)
		*size = search.found.st_size;
	return search.found.st_value;
}
