#include "convert/record/attach/traits.h"

#include <fnmatch.h>
#include <limits.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/control/musl.h"
#include "convert/read/elf_file.h"

bool target_has_library(const struct target *target, const char *pattern)
{
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(target->pid);
	vector_each (mapping, &mappings)
		if (mapping->executable && !fnmatch(pattern, path_last_part(mapping->path), 0))
			return true;
	return false;
}

bool target_exports(const struct target *target, const char *symbol)
{
	AUTO_FREE char *path = xformat("/proc/%d/exe", target->pid);
	struct elf_file *program = elf_file_open(path);
	bool found = program && elf_file_find_symbol(program, symbol, NULL);
	elf_file_close(program);
	return found;
}

bool target_uses_musl(const struct target *target)
{
	AUTO_FREE char *path = xformat("/proc/%d/exe", target->pid);
	struct elf_file *program = elf_file_open(path);
	GElf_Phdr segment;
	bool found = false;
	for (int i = 0; program && gelf_getphdr(program->elf, i, &segment); i++) {
		char loader[PATH_MAX] = "";
		if (segment.p_type == PT_INTERP && segment.p_filesz < sizeof(loader) &&
		    elf_file_read(program, segment.p_vaddr, loader, segment.p_filesz))
			found = strstr(loader, MUSL_LOADER);
	}
	elf_file_close(program);
	return found;
}

char *target_find_option(const struct target *target, const char *text)
{
	static const char *const files[] = {"environ", "cmdline"};
	char *rest = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		size_t size = 0;
		AUTO_FREE char *words = proc_read(target->pid, files[i], &size);
		for (char *at = words; at && (at = memmem(at, words + size - at, text, strlen(text)));) {
			at += strlen(text);
			free(rest);
			rest = xmemdup(at, strcspn(at, " "));
		}
	}
	return rest;
}

bool target_catches_signal(const struct target *target, int signal)
{
	struct proc_status status;
	uint64_t deadline = clock_now() + SECOND;
	while (proc_read_status(target->pid, &status) && !(status.caught_signals >> (signal - 1) & 1) &&
	       clock_nap_until(deadline))
		continue;
	return status.caught_signals >> (signal - 1) & 1;
}
