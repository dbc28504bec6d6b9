/* All that the converter knows of a processor architecture: its names, its registers, the shape of its
 * frames, and its instructions. Each has a folder here, and a row in the table in architecture.c.
 *
 * The input chooses the architecture, never the machine that the converter runs on. The rows are constant and
 * live forever, so any thread may use them, and two are the same if their pointers are. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "convert/arch/frame_shape.h"
#include "convert/arch/run_ahead.h"

struct register_description {
	const char *name;      /* in gdb and lldb */
	uint8_t dwarf_number;  /* in call frame information */
	uint8_t perf_bit;      /* in an event's register mask */
	uint8_t status_index;  /* among the words of an NT_PRSTATUS register set */
	uint8_t context_index; /* among the registers in a signal's frame */
};

/* The frame that the kernel pushes for a signal handler. The offsets count from the stack pointer that the
 * handler returns with. */
struct signal_frame_layout {
	uint32_t sp_offset, pc_offset; /* of the interrupted code's registers */
	uint32_t info_offset;          /* of the siginfo_t */
	uint32_t registers_offset;     /* with `is_signal_return`: of all registers */
	/* The same: a word that every such frame has. While the kernel restores the registers one by one, the
	 * pc may still be in the trampoline when the stack pointer has left the frame. */
	uint32_t magic_offset;
	uint64_t magic;
};

/* The frame of some generated code, once its prologue has run. All zeros if that is not known. */
struct frame_layout {
	bool uses_frame_pointer;
	uint64_t size;           /* without a frame pointer; it counts the return address */
	uint64_t caller_sp_slot; /* how far below the frame pointer the caller's stack pointer is, or 0 */
};

/* No architecture has a larger NT_PRSTATUS register set. */
enum { STATUS_WORD_LIMIT = 64 };

struct architecture {
	const char *name;                              /* in messages */
	uint16_t elf_machine;                          /* also in a jitdump's header */
	const char *perf_names[2];                     /* how the name in a recording starts */
	const char *opcodes_name, *opcodes_intel_name; /* in libopcodes; either may be NULL */
	struct {
		uint32_t header_size; /* with 0, the entries are counted back from the section's end */
		uint32_t relocation_without_entry; /* a type that takes a slot but has no entry, or 0 */
	} plt;

	/* All the rest is for unwinding, and is zero in an architecture whose stacks cannot be unwound. */
	const struct register_description *registers; /* by their numbers in a `struct registers` */
	uint8_t register_count;
	uint8_t link_register; /* where a call leaves the return address; NO_REGISTER if it pushes it */
	uint32_t preserved_registers; /* a bit for each that a C function gives back as it found it */
	uint64_t perf_refused_bits;   /* of a register mask; no recording of this architecture has them */
	uint8_t status_words;         /* the size of an NT_PRSTATUS register set */
	uint32_t thread_pointer_note; /* the type of the register set that has the thread pointer */
	uint8_t thread_pointer_index; /* in that set */
	/* Thread-local storage lies above the thread pointer and the thread's descriptor below, or the
	 * reverse. */
	bool tls_lies_above;
	struct signal_frame_layout signal_frame;

	uint64_t code_address_mask; /* takes a signature or a tag off a return address */
	uint32_t stack_alignment;   /* at a call */
	uint32_t red_zone;          /* bytes below the stack pointer that a leaf function may use */
	/* The first instruction of the usual frame setup, which saves the caller's frame pointer. */
	struct {
		uint8_t length, stack_size;
	} frame_pointer_save;

	struct instruction (*decode)(const struct machine_code *code, uint64_t address);
	/* Whether a call instruction, or one that goes through a pointer, ends right at `address`. */
	bool (*follows_call)(const struct machine_code *code, uint64_t address);
	bool (*follows_indirect_call)(const struct machine_code *code, uint64_t address);
	uint8_t direct_call_length;
	/* Whether the code at `address` does nothing but jump through a pointer at a fixed address. */
	bool (*is_plt_entry)(const struct machine_code *code, uint64_t address);
	/* The first address in [from, to) at which the frame pointer is saved and then set, or 0. */
	uint64_t (*find_frame_setup)(const struct machine_code *code, uint64_t from, uint64_t to);
	/* Returns true once a way out is accepted. The work is bounded. */
	bool (*run_ahead)(const struct run_ahead *run, const struct registers *start);
	/* What an instruction that only leads on to the next does to its frame. */
	struct frame_shape (*shape_after)(struct frame_shape shape, const struct machine_code *code,
	                                  uint64_t address);
	/* Whether the code at `address` returns from a signal handler. It is asked only of code without call
	 * frame information. */
	bool (*is_signal_return)(const struct machine_code *code, uint64_t address);
	/* What a function would return that only follows pointers from a global variable to a flag. False
	 * also if it does anything else. */
	bool (*read_flag)(const struct memory *memory, uint64_t getter);
};

/* Neither returns NULL: an architecture that is not in the table gets a row that is all zeros. */
const struct architecture *architecture_by_elf_machine(unsigned machine);
const struct architecture *architecture_by_perf_name(const char *name);
/* The one that gdb or lldb calls `name`, as in "i386:x86-64"; NULL unless its stacks can be unwound. */
const struct architecture *architecture_by_debugger_name(const char *name);
/* What to assume of a recording that gives no sign of its architecture. */
const struct architecture *architecture_default(void);

static inline bool architecture_can_unwind(const struct architecture *architecture)
{
	return architecture->register_count;
}

/* The architecture of an event that samples the registers in `mask`, or NULL unless its stacks can be
 * unwound. `name` is the recording's, and is empty if that was cut short. */
const struct architecture *architecture_of_perf_registers(const char *name, uint64_t mask);

/* NO_REGISTER if unwinding does not track that register. */
unsigned register_by_dwarf_number(const struct architecture *architecture, uint64_t dwarf_number);
/* From a sample's register dump, which holds a word for each bit of `mask`. */
struct registers registers_from_perf(const struct architecture *architecture, uint64_t mask,
                                     struct cursor dump);
/* From the `status_words` words of an NT_PRSTATUS register set, as ptrace and cores give it. */
struct registers registers_from_status(const struct architecture *architecture, const uint64_t *words);

/* Returns from a call: the link register's value becomes the pc. False if there is no such value. */
static inline bool registers_take_link(struct registers *registers, const struct architecture *architecture)
{
	if (!registers_have(registers, architecture->link_register))
		return false;
	registers_set(registers, REGISTER_PC,
	              registers->values[architecture->link_register] & architecture->code_address_mask);
	registers_forget(registers, architecture->link_register);
	return true;
}
