#include "agent/jvm/transitions.h"

#include <stddef.h>

#include "agent/core/linking/loaded_file.h"
#include "common/base/text.h"

/* HotSpot lists the switch only among the fields that it describes to JVMCI. That table is not exported, so
 * its row is sought in libjvm's data. */
struct field_row {
	const char *owner, *name, *type;
	int32_t is_static;
	uint64_t offset;
	bool *address;
};

static bool segment_has(const struct dl_phdr_info *file, const Elf64_Phdr *segment, const void *start,
                        size_t size)
{
	uint64_t offset = (uintptr_t)start - file->dlpi_addr - segment->p_vaddr;
	return segment->p_type == PT_LOAD && offset < segment->p_memsz && size <= segment->p_memsz - offset;
}

static bool file_has(const struct dl_phdr_info *file, const void *start, size_t size, uint32_t permission)
{
	for (size_t i = 0; i < file->dlpi_phnum; i++)
		if ((file->dlpi_phdr[i].p_flags & permission) &&
		    segment_has(file, &file->dlpi_phdr[i], start, size))
			return true;
	return false;
}

static bool points_at_text(const struct dl_phdr_info *file, const char *pointer, const char *text)
{
	return file_has(file, pointer, strlen(text) + 1, PF_R) && text_equal(pointer, text);
}

static bool describes_switch(const struct dl_phdr_info *file, const struct field_row *row)
{
	return row->is_static == 1 && !row->offset && file_has(file, row->address, sizeof(bool), PF_W) &&
	       points_at_text(file, row->name, "_VTMS_notify_jvmti_events") &&
	       points_at_text(file, row->owner, "JvmtiVTMSTransitionDisabler") &&
	       points_at_text(file, row->type, "bool");
}

static bool *find_switch(const struct dl_phdr_info *file)
{
	for (size_t i = 0; i < file->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &file->dlpi_phdr[i];
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		uint64_t start = file->dlpi_addr + segment->p_vaddr;
		struct field_row row;
		for (uint64_t at = start + -start % sizeof(void *);
		     at + sizeof(row) <= start + segment->p_filesz; at += sizeof(void *)) {
			memcpy(&row, (const void *)at, sizeof(row));
			if (describes_switch(file, &row))
				return row.address;
		}
	}
	return NULL;
}

jint transitions_get_quiet_jvmti(JavaVM *vm, void **jvmti, jint version)
{
	struct dl_phdr_info file;
	bool *notifies = loaded_file_find(&file, (uintptr_t)(*vm)->GetEnv) ? find_switch(&file) : NULL;
	bool did_notify = notifies && *notifies;
	jint result = (*vm)->GetEnv(vm, jvmti, version);
	if (notifies)
		*notifies = did_notify;
	return result;
}
