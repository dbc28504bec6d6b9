/* What running ahead is like on every architecture: the paths that are still to be tried, and what each has
 * stored on the stack. An architecture supplies the function that executes one instruction. */
#pragma once

#include "convert/arch/run_ahead.h"

enum { MOST_PAPER_STORES = 128, MOST_WAITING_BRANCHES = 24, VISITED_SLOTS = 1024 };

struct paper_path {
	struct registers registers;
	size_t store_count;
};

struct paper_machine {
	const struct run_ahead *run;
	struct memory stack; /* with what this path has stored */
	struct paper_path now, waiting[MOST_WAITING_BRANCHES];
	size_t waiting_count;
	struct paper_store {
		uint64_t address, value;
		bool known;
	} stores[MOST_PAPER_STORES];
	uint32_t visited[VISITED_SLOTS]; /* offsets in the code, plus one */
};

enum progress { GO_ON, DEAD_END, ACCEPTED };

/* Executes the instruction at the machine's pc, and moves that on. */
typedef enum progress paper_executor(struct paper_machine *machine);

bool paper_run(const struct run_ahead *run, const struct registers *start, paper_executor *execute);

/* Only the stack is followed. Reading elsewhere would also make a whole stack look cut off. */
bool paper_is_on_stack(const struct paper_machine *machine, unsigned base, uint64_t address);
/* The register may be NO_REGISTER. */
void paper_set_register(struct paper_machine *machine, unsigned number, uint64_t value, bool known);
enum progress paper_store(struct paper_machine *machine, uint64_t address, uint64_t value, bool known);

bool paper_is_inside(const struct paper_machine *machine, uint64_t address);
enum progress paper_offer(const struct paper_machine *machine, enum way_kind kind, uint64_t target);
enum progress paper_jump(struct paper_machine *machine, uint64_t target);
enum progress paper_branch(struct paper_machine *machine, uint64_t target);
/* The pc must be past the call. `preserved` has a bit for each register that the callee gives back. */
enum progress paper_call(struct paper_machine *machine, uint32_t preserved);
