/* What a recording needs in order to name kernel frames on another machine. */
#pragma once

#include "convert/read/perf/perf_record.h"

/* Where the running kernel is, as perf records it. False if its addresses are hidden from us. */
bool kernel_mapping(struct mapped_region *mapping);
/* Notes the addresses of a sample's kernel frames, as keys. */
void kernel_note_addresses(struct int_map *addresses, struct cursor callchain);
/* Writes a kallsyms that has just those addresses into the recording's folder. */
void kernel_keep_names(const struct int_map *addresses, const char *folder);
