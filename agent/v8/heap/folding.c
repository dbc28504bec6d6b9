#include "agent/v8/heap/folding.h"

#include <string.h>

#include "agent/core/linking/loaded_file.h"
#include "agent/core/own_memory.h"

/* The start of a row in V8's table of flags. */
struct v8_flag {
	uint32_t type; /* 0 for a boolean */
	uint64_t name, value;
};

static bool *suspended;

/* True if the bytes lie in a segment of the file that is writable, or that is not. */
static bool lies_in(const struct dl_phdr_info *file, uint64_t address, size_t size, bool is_writable)
{
	for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
	     segment++) {
		uint64_t offset = address - file->dlpi_addr - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && offset < segment->p_memsz)
			return segment->p_memsz - offset >= size && (segment->p_flags & PF_R) &&
			       !!(segment->p_flags & PF_W) == is_writable;
	}
	return false;
}

/* Other threads may write what this reads, which does no harm. */
static bool *search_segment(const struct dl_phdr_info *file, const Elf64_Phdr *segment)
{
	static const char name[] = "turbo_allocation_folding";
	uint64_t start = file->dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
	for (uint64_t at = start - start % sizeof(uint64_t); at + sizeof(struct v8_flag) <= end;
	     at += sizeof(uint64_t)) {
		struct v8_flag flag = *(const struct v8_flag *)(uintptr_t)at;
		if (!flag.type && flag.name && lies_in(file, flag.value, sizeof(bool), true) &&
		    lies_in(file, flag.name, sizeof(name), false) &&
		    !memcmp((const void *)(uintptr_t)flag.name, name, sizeof(name)))
			return (bool *)(uintptr_t)flag.value;
	}
	return NULL;
}

/* The table has no exported symbol. */
static bool *find_flag(const struct v8_host *host)
{
	struct dl_phdr_info file;
	bool *flag = NULL;
	if (!loaded_file_find(&file, (uintptr_t)host->set_event_handler))
		return NULL;
	for (size_t i = file.dlpi_phnum; i-- && !flag;)
		if (file.dlpi_phdr[i].p_type == PT_LOAD && (file.dlpi_phdr[i].p_flags & PF_W))
			flag = search_segment(&file, &file.dlpi_phdr[i]);
	return flag;
}

void folding_suspend(const struct v8_host *host)
{
	bool *flag = find_flag(host);
	if (flag && own_memory_is_writable(flag) && *flag) {
		*flag = false;
		suspended = flag;
	}
}

void folding_resume(void)
{
	if (suspended)
		*suspended = true;
	suspended = NULL;
}
