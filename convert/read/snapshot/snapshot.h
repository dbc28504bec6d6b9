/* A process at one instant, from a core or live: its threads, its mappings and its memory. */
#pragma once

#include "common/base/range_map.h"
#include "convert/arch/architecture.h"
#include "convert/read/proc.h"

struct stopped_thread {
	int32_t tid;
	char name[PROC_NAME_SIZE];
	struct registers registers; /* none is known if a live thread did not stop in time */
	uint64_t thread_pointer;    /* where its thread-local storage is; 0 if not known */
};

struct signal_report {
	int32_t number; /* 0 if there was none */
	bool has_address;
	uint64_t address;
};

/* Memory that the snapshot's file has, or would have if it were whole. */
struct stored_memory {
	uint64_t start, size, offset;
};

struct snapshot {
	const struct architecture *architecture; /* once it is open, one that can be unwound */
	bool is_live;
	int32_t pid;
	char name[PROC_NAME_SIZE];
	struct signal_report signal; /* that ended the process, and came to its first thread here */
	VECTOR(struct stopped_thread) threads;
	struct proc_mappings mappings;       /* by address */
	struct intern_table paths;           /* of a core's mappings */
	struct file file;                    /* the core, or the process's memory */
	struct file page_map;                /* of a live process, if the kernel has one */
	VECTOR(struct stored_memory) stored; /* by address */
};

enum stored_outcome {
	STORED_READ,
	STORED_LEFT_OUT, /* as a core does with what a mapped file has */
	STORED_LOST,
};

/* Within one mapping. */
enum stored_outcome snapshot_read(const struct snapshot *snapshot, uint64_t address, void *target,
                                  size_t size);
/* Whether some anonymous memory is known never to have been used. */
bool snapshot_is_untouched(const struct snapshot *snapshot, uint64_t address, size_t size);
/* NULL if nothing is mapped there. */
const struct mapped_region *snapshot_mapping(const struct snapshot *snapshot, uint64_t address);
/* From the bytes of a siginfo_t. */
struct signal_report signal_report_parse(struct cursor info);
/* As in "SIGSEGV", for the caller to free. */
char *signal_name(int32_t number);
/* Safe on a zeroed snapshot. */
void snapshot_free(struct snapshot *snapshot);
