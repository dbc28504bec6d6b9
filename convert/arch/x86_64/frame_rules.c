/* Follows what each instruction does to the stack, in one pass. Where that loses track, and at each call, the
 * frame has the shape that its runtime gives it. */
#include "convert/arch/x86_64/frame_rules.h"

#include <dwarf.h>

#include "common/base/int_map.h"
#include "common/base/vector.h"
#include "convert/arch/x86_64/decode.h"

/* Distances below the frame's end, which DWARF calls the CFA. */
enum { RETURN_ADDRESS_SLOT = 8, SAVED_FP_SLOT = 16, LARGEST_FRAME = 1 << 24 };

struct shape {
	int32_t depth; /* of the stack pointer; 0 if not known */
	bool fp_is_saved, fp_points_at_slot;
	bool is_reached;
};

static const struct shape entry_shape = {RETURN_ADDRESS_SLOT, .is_reached = true},
			  frame_pointer_shape = {0, true, true, true};

static void close_entry(struct buffer *section, size_t start)
{
	buffer_align(section, WORD_SIZE);
	buffer_patch_u32(section, start, section->size - start - sizeof(uint32_t));
}

static void put_common_entry(struct buffer *section)
{
	enum { VERSION = 1 };
	buffer_put_u32(section, 0);
	buffer_put_u32(section, DW_CIE_ID_32);
	buffer_put_u8(section, VERSION);
	buffer_put_string(section, "");
	buffer_put_uleb(section, 1);
	buffer_put_sleb(section, -(int64_t)WORD_SIZE);
	buffer_put_u8(section, X86_DWARF_RIP);
	buffer_put(section, (uint8_t[]){DW_CFA_def_cfa, X86_DWARF_RSP, RETURN_ADDRESS_SLOT}, 3);
	close_entry(section, 0);
}

static size_t open_entry(struct buffer *section, const struct machine_code *machine)
{
	if (!section->size)
		put_common_entry(section);
	size_t start = section->size;
	buffer_put_zeros(section, 2 * sizeof(uint32_t)); /* its length, and where the common entry is */
	buffer_put_u64(section, machine->start);
	buffer_put_u64(section, machine->size);
	return start;
}

static void put_saved(struct buffer *section, unsigned dwarf_number, uint64_t slot)
{
	buffer_put_u8(section, DW_CFA_offset | dwarf_number);
	buffer_put_uleb(section, slot / WORD_SIZE);
}

static void put_rule(struct buffer *section, struct shape shape)
{
	if (!shape.depth && !shape.fp_points_at_slot) {
		buffer_put(section, (uint8_t[]){DW_CFA_undefined, X86_DWARF_RIP}, 2);
		return;
	}
	buffer_put(section,
	           (uint8_t[]){DW_CFA_def_cfa, shape.fp_points_at_slot ? X86_DWARF_RBP : X86_DWARF_RSP}, 2);
	buffer_put_uleb(section, shape.fp_points_at_slot ? SAVED_FP_SLOT : shape.depth);
	put_saved(section, X86_DWARF_RIP, RETURN_ADDRESS_SLOT);
	if (shape.fp_is_saved)
		put_saved(section, X86_DWARF_RBP, SAVED_FP_SLOT);
	else
		buffer_put(section, (uint8_t[]){DW_CFA_same_value, X86_DWARF_RBP}, 2);
}

static bool have_same_rule(struct shape a, struct shape b)
{
	return a.fp_is_saved == b.fp_is_saved && a.fp_points_at_slot == b.fp_points_at_slot &&
	       (a.fp_points_at_slot || a.depth == b.depth);
}

static bool is_register(struct x86_operand operand, unsigned number)
{
	return operand.kind == X86_REGISTER && operand.base == number;
}

static int32_t deepen(int32_t depth, int64_t by)
{
	return depth && by > -depth && by < LARGEST_FRAME - depth ? (int32_t)(depth + by) : 0;
}

/* How far below the frame's end an address such as [rsp + 16] is, or 0. */
static int32_t depth_of(struct shape shape, struct x86_operand address)
{
	if (address.kind == X86_MEMORY && address.index != NO_REGISTER)
		return 0;
	int64_t by = address.kind == X86_MEMORY ? -address.value : 0;
	if (address.base == REGISTER_FP && shape.fp_points_at_slot)
		return deepen(SAVED_FP_SLOT, by);
	return address.base == REGISTER_SP ? deepen(shape.depth, by) : 0;
}

static int32_t depth_assigned(struct shape shape, const struct x86_instruction *instruction)
{
	struct x86_operand source = instruction->source;
	if (instruction->action == X86_LOAD_ADDRESS ||
	    (instruction->action == X86_MOVE && source.kind == X86_REGISTER))
		return depth_of(shape, source);
	if (source.kind != X86_CONSTANT || !is_register(instruction->target, REGISTER_SP))
		return 0;
	return instruction->action == X86_SUBTRACT ? deepen(shape.depth, source.value)
	       : instruction->action == X86_ADD    ? deepen(shape.depth, -source.value)
	                                           : 0;
}

static struct shape after_pop(struct shape shape, bool into_fp)
{
	if (into_fp && shape.depth == SAVED_FP_SLOT)
		return entry_shape;
	shape.fp_points_at_slot &= !into_fp;
	shape.depth = deepen(shape.depth, -(int64_t)WORD_SIZE);
	return shape;
}

static struct shape after(struct shape shape, const struct x86_instruction *instruction)
{
	struct x86_operand target = instruction->target;
	bool stores_fp = is_register(instruction->source, REGISTER_FP);
	if (instruction->action == X86_PUSH) {
		shape.depth = deepen(shape.depth, WORD_SIZE);
		shape.fp_is_saved |= stores_fp && shape.depth == SAVED_FP_SLOT;
	} else if (instruction->action == X86_POP) {
		shape = after_pop(shape, is_register(target, REGISTER_FP));
	} else if (instruction->action == X86_LEAVE) {
		shape = entry_shape;
	} else if (instruction->action == X86_JUMP || instruction->action == X86_RETURN ||
	           instruction->action == X86_STOP) {
		shape.is_reached = false;
	} else if (is_register(target, REGISTER_SP)) {
		shape.depth = depth_assigned(shape, instruction);
	} else if (is_register(target, REGISTER_FP)) {
		shape.fp_points_at_slot =
			shape.fp_is_saved && depth_assigned(shape, instruction) == SAVED_FP_SLOT;
	} else if (instruction->action == X86_MOVE && target.kind == X86_MEMORY) {
		shape.fp_is_saved |= stores_fp && depth_of(shape, target) == SAVED_FP_SLOT;
	}
	return shape;
}

/* The result counts as not reached if the runtime does not say what the shape is. */
static struct shape standing_shape(struct frame_layout given)
{
	if (given.uses_frame_pointer)
		return frame_pointer_shape;
	return given.size && given.size < LARGEST_FRAME
	               ? (struct shape){(int32_t)given.size, true, .is_reached = true}
	               : (struct shape){0};
}

struct shapes {
	VECTOR(struct shape) list;
	struct int_map by_address; /* of a jump's target: a place in the list, plus one */
};

static void note_jump(struct shapes *jumps, const struct x86_instruction *instruction, struct shape shape)
{
	if ((instruction->action != X86_JUMP && instruction->action != X86_BRANCH) ||
	    instruction->source.kind != X86_CONSTANT)
		return;
	vector_push(&jumps->list, shape);
	int_map_set(&jumps->by_address, instruction->source.value, jumps->list.count);
}

static void put_rules_by_instruction(struct buffer *section, const struct machine_code *machine,
                                     struct shape standing)
{
	struct shapes jumps = {0};
	struct shape shape = entry_shape, stated = shape;
	put_rule(section, stated);
	for (uint64_t at = machine->start, stated_at = at; at < machine->start + machine->size;) {
		struct x86_instruction instruction = x86_decode(machine, at);
		uint64_t jump = int_map_get(&jumps.by_address, at);
		if (!shape.is_reached)
			shape = jump ? jumps.list.items[jump - 1] : standing;
		bool is_lost = !shape.depth && !shape.fp_points_at_slot;
		if (standing.is_reached && (is_lost || instruction.action == X86_CALL || !instruction.length))
			shape = standing;
		if (!have_same_rule(shape, stated)) {
			buffer_put_u8(section, DW_CFA_advance_loc4);
			buffer_put_u32(section, at - stated_at);
			put_rule(section, stated = shape);
			stated_at = at;
		}
		if (!instruction.length)
			break;
		note_jump(&jumps, &instruction, shape);
		shape = after(shape, &instruction);
		at += instruction.length;
	}
	vector_free(&jumps.list);
	int_map_free(&jumps.by_address);
}

/* Code that only a table of jumps leads to is taken to have the shape of the call before it. */
bool x86_measure_frame(const struct machine_code *machine, uint64_t *distance)
{
	struct shapes jumps = {0};
	struct shape shape = entry_shape, at_call = {0};
	uint64_t at = machine->start, end = machine->start + machine->size;
	for (struct x86_instruction instruction; at < end && (instruction = x86_decode(machine, at)).length;
	     at += instruction.length) {
		uint64_t jump = int_map_get(&jumps.by_address, at);
		if (!shape.is_reached && jump)
			shape = jumps.list.items[jump - 1];
		else if (!shape.is_reached && instruction.action != X86_OTHER)
			shape = at_call;
		if (instruction.action == X86_CALL)
			at_call = shape;
		note_jump(&jumps, &instruction, shape);
		shape = after(shape, &instruction);
	}
	vector_free(&jumps.list);
	int_map_free(&jumps.by_address);
	*distance = shape.depth - SAVED_FP_SLOT;
	return at == end && shape.fp_points_at_slot && shape.depth >= SAVED_FP_SLOT;
}

void x86_put_frame_rules(struct buffer *section, const struct machine_code *machine,
                         struct frame_layout layout)
{
	size_t start = open_entry(section, machine);
	put_rules_by_instruction(section, machine, standing_shape(layout));
	close_entry(section, start);
}

void x86_put_fixed_frame_rule(struct buffer *section, const struct machine_code *machine,
                              struct frame_layout layout)
{
	size_t start = open_entry(section, machine);
	put_rule(section, layout.uses_frame_pointer
	                          ? frame_pointer_shape
	                          : (struct shape){(int32_t)MIN(layout.size, LARGEST_FRAME)});
	if (layout.caller_sp_slot)
		put_saved(section, X86_DWARF_RSP, SAVED_FP_SLOT + layout.caller_sp_slot);
	close_entry(section, start);
}
