/* Reads the journal that our agents write beside a jitdump. As with the dump, indexing only notes where the
 * records are, and a record is decoded when a sample first needs it. What is decoded lives as long as the
 * journal. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/warnings.h"
#include "convert/read/jit/code_facts.h"
#include "convert/read/jit/journal_labels.h"
#include "convert/read/jit/journal_objects.h"
#include "convert/read/jit/journal_stacks.h"
#include "convert/read/jit/journal_threads.h"
#include "convert/read/jit/record_scan.h"
#include "convert/read/jit/version_map.h"
#include "convert/read/jit/vm_description.h"

extern const struct framed_format journal_format;

enum { JOURNAL_DEEPEST_INLINING = 1024 };

struct journal_unload {
	uint64_t time, address;
	uint64_t size; /* 0 for just the code that has the address */
};

struct method_version;
struct script_version;
struct script_key {
	uint64_t first_id, time;
	uint32_t version;
};

struct journal {
	struct framed_file framed;
	VECTOR(struct journal_unload) unloads; /* in time order, among those of one journal_index */
	struct vm_description description;
	struct int_map code_offsets;
	struct stack_index stacks;
	struct thread_index threads;
	struct object_index objects;
	struct label_index labels;
	uint64_t latest_handle_reuse; /* when a handle last came to stand for another method, or 0 */
	VECTOR(struct method_version) methods;
	VECTOR(struct script_version) scripts;
	struct version_map by_id, by_handle;
	VECTOR(struct script_key) by_first_id; /* in the order of that, then of time */
};

struct error *journal_open(struct journal *journal, const char *path);
/* Indexes the records that it has not seen yet, as jitdump_index does. */
void journal_index(struct journal *journal, struct warnings *warnings);
/* For a file whose records have moved: frees all that was decoded, and indexes the same stretch again. The
 * unloads and the description stay as they are. */
void journal_index_anew(struct journal *journal, struct warnings *warnings);
/* Frees what only unwinding and lookups by address need. Methods can still be found by id, and code by index.
 */
void journal_retire(struct journal *journal);
void journal_close(struct journal *journal);

/* The facts of a load, for the caller to free; NULL if there are none or, with a warning, if they are
 * malformed. */
struct code_facts *journal_read_code(const struct journal *journal, uint64_t index,
                                     struct warnings *warnings);
/* One of its `scripts`, for the caller to free; NULL if it is malformed. */
struct script *journal_read_script(const struct journal *journal, size_t number);
/* The method that an id stood for at `time`, or NULL. */
const struct method *journal_method(struct journal *journal, uint64_t id, uint64_t time);
/* The method that an interpreted frame names by `handle`. A non-zero `bytecode` must point into it. */
const struct method *journal_running_method(struct journal *journal, uint64_t handle, uint64_t bytecode,
                                            uint64_t time);

/* True of the records that say where code and frames were at some time, and name nothing. */
static inline bool journal_kind_is_for_unwinding(enum journal_record_kind kind)
{
	return kind == JOURNAL_UNLOAD || kind == JOURNAL_HANDLE_MOVE || kind == JOURNAL_STACK ||
	       kind == JOURNAL_STACK_BASE || kind == JOURNAL_SHARED_STACK || kind == JOURNAL_STACK_FRAMES;
}

static inline bool journal_kind_is_about_object(enum journal_record_kind kind)
{
	return kind == JOURNAL_OBJECT_FATE || kind == JOURNAL_OBJECT_TYPE || kind == JOURNAL_OBJECT_IS_MERGED;
}

/* Where the records are that journal_method reads. An offset is 0 if there is no such record. */
struct method_records {
	uint64_t method, script;
};
struct method_records journal_method_records(const struct journal *journal, uint64_t id, uint64_t time);
/* Gives the time at which journal_method finds a method. False if it is another journal's. */
bool journal_method_time(const struct journal *journal, const struct method *method, uint64_t *time);

/* Each returns NULL for a malformed record. */
struct method *journal_parse_method(const struct record *record);
struct code_facts *journal_parse_code(const struct record *record);
