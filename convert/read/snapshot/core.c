#include "convert/read/snapshot/core.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "common/arch/host.h"
#include "common/base/sort.h"
#include "convert/read/elf_file.h"
#include "convert/read/mapping_names.h"

/* In elf_prstatus and elf_prpsinfo. */
enum {
	STATUS_SIGNAL = 12,
	STATUS_TID = 32,
	STATUS_REGISTERS = 112,
	INFO_PID = 24,
	INFO_NAME = 40,
	INFO_NAME_SIZE = 16
};

struct core_reader {
	struct snapshot *snapshot;
	VECTOR(struct mapped_region) segments;
	uint64_t vdso, whole_size;
};

static struct cursor from_offset(struct cursor note, size_t offset)
{
	cursor_take(&note, offset);
	return note;
}

static void read_thread(struct snapshot *snapshot, struct cursor note)
{
	struct cursor signal = from_offset(note, STATUS_SIGNAL), tid = from_offset(note, STATUS_TID),
		      registers = from_offset(note, STATUS_REGISTERS);
	struct stopped_thread thread = {(int32_t)cursor_u32(&tid)};
	uint64_t status[STATUS_WORD_LIMIT];
	cursor_copy(&registers, status, snapshot->architecture->status_words * WORD_SIZE);
	if (!registers.failed)
		thread.registers = registers_from_status(snapshot->architecture, status);
	if (!snapshot->threads.count)
		snapshot->signal.number = cursor_u16(&signal);
	vector_push(&snapshot->threads, thread);
}

/* A thread's other register sets follow its NT_PRSTATUS. */
static void read_thread_pointer(struct snapshot *snapshot, uint32_t type, struct cursor note)
{
	size_t start = type == NT_PRSTATUS ? STATUS_REGISTERS : 0;
	struct cursor pointer =
		from_offset(note, start + snapshot->architecture->thread_pointer_index * WORD_SIZE);
	vector_last(&snapshot->threads)->thread_pointer = cursor_u64(&pointer);
}

static void read_process(struct snapshot *snapshot, struct cursor note)
{
	struct cursor pid = from_offset(note, INFO_PID), name = from_offset(note, INFO_NAME);
	snapshot->pid = (int32_t)cursor_u32(&pid);
	cursor_copy(&name, snapshot->name, INFO_NAME_SIZE);
}

static const char *keep_path(struct snapshot *snapshot, const char *path)
{
	return intern_text(&snapshot->paths, intern_string(&snapshot->paths, path));
}

static void read_files(struct snapshot *snapshot, struct cursor note)
{
	uint64_t count = cursor_u64(&note), page_size = cursor_u64(&note);
	for (struct cursor ranges = cursor_slice(&note, count, 3 * sizeof(uint64_t)); cursor_left(&ranges);) {
		/* A debugger writes no segment for the code that it leaves out. */
		struct mapped_region mapping = {.start = cursor_u64(&ranges), .executable = true};
		mapping.size = cursor_u64(&ranges) - mapping.start;
		mapping.file_offset = cursor_u64(&ranges) * page_size;
		mapping.path = keep_path(snapshot, cursor_string(&note));
		if (!note.failed && mapping.start + mapping.size > mapping.start)
			vector_push(&snapshot->mappings, mapping);
	}
}

static void read_note(struct core_reader *reader, uint32_t type, struct cursor note)
{
	struct snapshot *snapshot = reader->snapshot;
	if (type == NT_PRSTATUS)
		read_thread(snapshot, note);
	else if (type == NT_PRPSINFO)
		read_process(snapshot, note);
	else if (type == NT_FILE)
		read_files(snapshot, note);
	else if (type == NT_SIGINFO && snapshot->threads.count == 1 && snapshot->signal.number)
		snapshot->signal = signal_report_parse(note);
	if (type == snapshot->architecture->thread_pointer_note && snapshot->threads.count)
		read_thread_pointer(snapshot, type, note);
	while (type == NT_AUXV && cursor_left(&note)) {
		uint64_t key = cursor_u64(&note), value = cursor_u64(&note);
		reader->vdso = key == AT_SYSINFO_EHDR ? value : reader->vdso;
	}
}

static bool is_kernels_note(const char *owner, size_t size)
{
	return (size == sizeof("CORE") && !memcmp(owner, "CORE", size)) ||
	       (size == sizeof("LINUX") && !memcmp(owner, "LINUX", size));
}

static void read_notes(struct core_reader *reader, const struct elf_file *core, const GElf_Phdr *segment)
{
	uint64_t size = MIN(segment->p_filesz, core->file.size - MIN(segment->p_offset, core->file.size));
	Elf_Data *data = elf_getdata_rawchunk(core->elf, (int64_t)segment->p_offset, size, ELF_T_NHDR);
	GElf_Nhdr header;
	for (size_t at = 0, name, body; data && (at = gelf_getnote(data, at, &header, &name, &body));)
		if (is_kernels_note((char *)data->d_buf + name, header.n_namesz))
			read_note(reader, header.n_type,
			          cursor_over((char *)data->d_buf + body, header.n_descsz, false));
}

static void read_segments(struct core_reader *reader, const struct elf_file *core)
{
	size_t count = 0;
	GElf_Phdr segment;
	elf_getphdrnum(core->elf, &count);
	for (size_t i = 0; i < count && gelf_getphdr(core->elf, (int)i, &segment); i++) {
		reader->whole_size = MAX(reader->whole_size, segment.p_offset + segment.p_filesz);
		if (segment.p_type == PT_NOTE && !reader->snapshot->threads.count)
			read_notes(reader, core, &segment);
		if (segment.p_type != PT_LOAD || segment.p_vaddr + segment.p_memsz <= segment.p_vaddr)
			continue;
		vector_push(&reader->segments, (struct mapped_region){.start = segment.p_vaddr,
		                                                      .size = segment.p_memsz,
		                                                      .executable = segment.p_flags & PF_X,
		                                                      .writable = segment.p_flags & PF_W});
		if (segment.p_filesz)
			vector_push(&reader->snapshot->stored,
			            (struct stored_memory){segment.p_vaddr,
			                                   MIN(segment.p_filesz, segment.p_memsz),
			                                   segment.p_offset});
	}
	vector_sort_by(&reader->snapshot->stored, start);
}

/* The note lists the mappings of files, and the segments have everything's permissions. */
static void merge_mappings(struct core_reader *reader)
{
	struct snapshot *snapshot = reader->snapshot;
	size_t kept = 0;
	vector_sort_by(&snapshot->mappings, start);
	vector_each (segment, &reader->segments) {
		struct mapped_region *of_file =
			(struct mapped_region *)snapshot_mapping(snapshot, segment->start);
		if (of_file) {
			of_file->executable = segment->executable;
			of_file->writable = segment->writable;
		} else {
			segment->path = segment->start == reader->vdso ? "[vdso]" : ANONYMOUS_MAPPING;
			reader->segments.items[kept++] = *segment;
		}
	}
	for (size_t i = 0; i < kept; i++)
		vector_push(&snapshot->mappings, reader->segments.items[i]);
	vector_sort_by(&snapshot->mappings, start);
	vector_free(&reader->segments);
}

static struct error *read_header(struct snapshot *snapshot, const struct elf_file *core, const char *path)
{
	GElf_Ehdr header;
	if (!core || !gelf_getehdr(core->elf, &header) || header.e_type != ET_CORE)
		return error_with_remedy(
			error_new(path, "not a core file"),
			"a compressed one must be unpacked first, as by `coredumpctl dump -o core`, and a running process is named with -p");
	snapshot->architecture = architecture_by_elf_machine(header.e_machine);
	if (!architecture_can_unwind(snapshot->architecture) || header.e_ident[EI_CLASS] != ELFCLASS64)
		return error_new(path, "only the cores of " UNWOUND_ARCHITECTURES " processes can be read");
	return NULL;
}

struct error *core_open(struct snapshot *snapshot, const char *path, struct warnings *warnings)
{
	*snapshot = (struct snapshot){0};
	struct core_reader reader = {snapshot};
	struct error *error = file_open(&snapshot->file, path);
	struct elf_file *core = error ? NULL : elf_file_open(path);
	error = error ?: read_header(snapshot, core, path);
	if (!error)
		read_segments(&reader, core);
	elf_file_close(core);
	merge_mappings(&reader);
	if (error)
		return error;
	if (!snapshot->threads.count)
		return error_with_remedy(
			error_new(path, "the core has no threads; it seems to be cut short or damaged"),
			"check `ulimit -c` and the free space where cores go");
	if (reader.whole_size > snapshot->file.size)
		warnings_add(warnings,
		             "%s: the core is cut short, at %" PRIu64 " of %" PRIu64
		             " bytes, so stacks may be incomplete",
		             path, snapshot->file.size, reader.whole_size);
	/* That is how a debugger has stopped the process of which it writes a core. */
	if (snapshot->signal.number == SIGSTOP)
		snapshot->signal.number = 0;
	vector_each (thread, &snapshot->threads)
		snprintf(thread->name, sizeof(thread->name), "%s", snapshot->name);
	return NULL;
}
