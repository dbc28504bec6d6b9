#include "convert/record/store/kernel_names.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "convert/io/output.h"
#include "convert/read/mapping_names.h"
#include "convert/read/perf/stack_marks.h"
#include "convert/space/kept_files.h"
#include "convert/symbol/kernel.h"

#define REFERENCE_SYMBOL "_stext"

/* It is among the first lines, and the kernel is slow to print the rest. */
static uint64_t reference_address(void)
{
	FILE *table = fopen("/proc/kallsyms", "re");
	uint64_t address = 0;
	if (!table)
		return 0;
	for (char line[512]; fgets(line, sizeof(line), table);) {
		if (text_ends_with(line, " " REFERENCE_SYMBOL "\n")) {
			address = strtoull(line, NULL, 16);
			break;
		}
	}
	fclose(table);
	return address;
}

bool kernel_mapping(struct mapped_region *mapping)
{
	uint64_t start = reference_address();
	*mapping = (struct mapped_region){.pid = -1,
	                                  .start = start,
	                                  .size = UINT64_MAX - start,
	                                  .file_offset = start,
	                                  .build_id = running_kernel_build_id(),
	                                  .executable = true,
	                                  .path = KERNEL_MAPPING REFERENCE_SYMBOL};
	return start;
}

void kernel_note_addresses(struct int_map *addresses, struct cursor callchain)
{
	for (bool is_caller = false; cursor_left(&callchain);) {
		uint64_t entry = cursor_u64(&callchain);
		if (entry < FIRST_MARK_ADDRESS)
			int_map_set(addresses, entry - is_caller, 1);
		is_caller = entry < (uint64_t)PERF_CONTEXT_MAX;
	}
}

/* An address with no name gets a line of a type that is not code, so that it takes no neighbour's name. */
static void print_line(FILE *out, uint64_t address, struct frame frame, const struct intern_table *strings)
{
	const char *module = intern_text(strings, frame.module);
	bool is_in_module = !text_equal(module, KERNEL_MAPPING);
	fprintf(out, "%016" PRIx64 " %c %s%s%s\n", address, frame.name ? 't' : '?',
	        intern_text(strings, frame.name), is_in_module ? "\t" : "", is_in_module ? module : "");
}

void kernel_keep_names(const struct int_map *addresses, const char *folder)
{
	struct provenance this_machine = {0};
	const struct search_options no_options = {0};
	struct origin origin = {&no_options, folder, &this_machine};
	struct space space = {.origin = &origin};
	CLEANUP(kernel_symbols_free) struct kernel_symbols kernel = {.space = &space};
	CLEANUP(intern_free) struct intern_table strings = {0};
	CLEANUP(output_close) struct output output = {0};
	AUTO_FREE char *path = kept_kernel_symbols_path(folder);
	uint64_t reference = addresses->count ? reference_address() : 0;
	if (!reference)
		return;
	struct error *error = output_open(&output, path, 0600);
	if (!error) {
		fprintf(output.stream, "%016" PRIx64 " T " REFERENCE_SYMBOL "\n", reference);
		for (size_t i = 0; i < addresses->capacity; i++) {
			uint64_t address = addresses->entries[i].key;
			if (addresses->entries[i].value)
				print_line(output.stream, address, kernel_frame(&kernel, address, &strings),
				           &strings);
		}
	}
	/* Without the file, the names are still to be had on this machine. */
	error_free(error ?: output_commit(&output));
}
