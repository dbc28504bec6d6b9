#include "convert/arch/frame_rules.h"

#include <dwarf.h>

#include "common/base/int_map.h"
#include "common/base/vector.h"

static const struct frame_shape frame_pointer_shape = {UNKNOWN_DEPTH, true, true, true};

static bool pushes_return_address(const struct architecture *architecture)
{
	return architecture->link_register == NO_REGISTER;
}

static struct frame_shape entry_shape(const struct architecture *architecture)
{
	return (struct frame_shape){pushes_return_address(architecture) ? RETURN_ADDRESS_SLOT : 0,
	                            .is_reached = true};
}

static uint8_t column(const struct architecture *architecture, unsigned number)
{
	return architecture->registers[number].dwarf_number;
}

static uint8_t return_column(const struct architecture *architecture)
{
	return column(architecture,
	              pushes_return_address(architecture) ? REGISTER_PC : architecture->link_register);
}

static void close_entry(struct buffer *section, size_t start)
{
	buffer_align(section, WORD_SIZE);
	buffer_patch_u32(section, start, section->size - start - sizeof(uint32_t));
}

static void put_common_entry(struct buffer *section, const struct architecture *architecture)
{
	enum { VERSION = 1 };
	buffer_put_u32(section, 0);
	buffer_put_u32(section, DW_CIE_ID_32);
	buffer_put_u8(section, VERSION);
	buffer_put_string(section, "");
	buffer_put_uleb(section, 1);
	buffer_put_sleb(section, -(int64_t)WORD_SIZE);
	buffer_put_u8(section, return_column(architecture));
	buffer_put(section,
	           (uint8_t[]){DW_CFA_def_cfa, column(architecture, REGISTER_SP),
	                       entry_shape(architecture).depth},
	           3);
	close_entry(section, 0);
}

static size_t open_entry(struct buffer *section, const struct architecture *architecture,
                         const struct machine_code *code)
{
	if (!section->size)
		put_common_entry(section, architecture);
	size_t start = section->size;
	buffer_put_zeros(section, 2 * sizeof(uint32_t)); /* its length, and where the common entry is */
	buffer_put_u64(section, code->start);
	buffer_put_u64(section, code->size);
	return start;
}

/* With a slot of 0, the register still has the caller's value. */
static void put_saved(struct buffer *section, uint8_t dwarf_number, uint64_t slot)
{
	buffer_put_u8(section, slot ? DW_CFA_offset | dwarf_number : DW_CFA_same_value);
	buffer_put_uleb(section, slot ? slot / WORD_SIZE : dwarf_number);
}

static bool is_lost(struct frame_shape shape)
{
	return shape.depth == UNKNOWN_DEPTH && !shape.fp_points_at_slot;
}

static void put_rule(struct buffer *section, const struct architecture *architecture,
                     struct frame_shape shape)
{
	if (is_lost(shape)) {
		buffer_put(section, (uint8_t[]){DW_CFA_undefined, return_column(architecture)}, 2);
		return;
	}
	buffer_put_u8(section, DW_CFA_def_cfa);
	buffer_put_u8(section, column(architecture, shape.fp_points_at_slot ? REGISTER_FP : REGISTER_SP));
	buffer_put_uleb(section, shape.fp_points_at_slot ? SAVED_FP_SLOT : shape.depth);
	put_saved(section, return_column(architecture),
	          shape.fp_is_saved || pushes_return_address(architecture) ? RETURN_ADDRESS_SLOT : 0);
	put_saved(section, column(architecture, REGISTER_FP), shape.fp_is_saved ? SAVED_FP_SLOT : 0);
}

static bool have_same_rule(struct frame_shape a, struct frame_shape b)
{
	return a.fp_is_saved == b.fp_is_saved && a.fp_points_at_slot == b.fp_points_at_slot &&
	       (a.fp_points_at_slot || a.depth == b.depth);
}

/* The result counts as not reached if the runtime does not say what the shape is. */
static struct frame_shape standing_shape(struct frame_layout given)
{
	if (given.uses_frame_pointer)
		return frame_pointer_shape;
	return given.size && given.size < LARGEST_SHAPED_FRAME
	               ? (struct frame_shape){(int32_t)given.size, true, .is_reached = true}
	               : (struct frame_shape){UNKNOWN_DEPTH};
}

struct pass {
	const struct architecture *architecture;
	const struct machine_code *code;
	uint64_t at;
	struct frame_shape shape; /* before the instruction there */
	VECTOR(struct frame_shape) jumps;
	struct int_map jump_targets; /* to a place in `jumps`, plus one */
};

static void pass_free(struct pass *pass)
{
	vector_free(&pass->jumps);
	int_map_free(&pass->jump_targets);
}

/* Code that the previous instruction does not lead to has the shape of a jump that does. */
static struct instruction arrive(struct pass *pass)
{
	uint64_t jump = int_map_get(&pass->jump_targets, pass->at);
	if (!pass->shape.is_reached && jump)
		pass->shape = pass->jumps.items[jump - 1];
	return pass->architecture->decode(pass->code, pass->at);
}

static void go_past(struct pass *pass, struct instruction instruction)
{
	if (instruction.target && instruction.flow != FLOW_CALL) {
		vector_push(&pass->jumps, pass->shape);
		int_map_set(&pass->jump_targets, instruction.target, pass->jumps.count);
	}
	if (instruction.flow == FLOW_NEXT)
		pass->shape = pass->architecture->shape_after(pass->shape, pass->code, pass->at);
	else if (instruction.flow != FLOW_CALL && instruction.flow != FLOW_BRANCH)
		pass->shape.is_reached = false;
	pass->at += instruction.length;
}

void put_frame_rules(struct buffer *section, const struct architecture *architecture,
                     const struct machine_code *code, struct frame_layout layout)
{
	CLEANUP(pass_free) struct pass pass = {architecture, code, code->start, entry_shape(architecture)};
	struct frame_shape standing = standing_shape(layout), stated = pass.shape;
	size_t start = open_entry(section, architecture, code);
	put_rule(section, architecture, stated);
	for (uint64_t stated_at = pass.at; pass.at < code->start + code->size;) {
		struct instruction instruction = arrive(&pass);
		bool is_standing =
			is_lost(pass.shape) || instruction.flow == FLOW_CALL || !instruction.length;
		if (!pass.shape.is_reached || (standing.is_reached && is_standing))
			pass.shape = standing;
		if (!have_same_rule(pass.shape, stated)) {
			buffer_put_u8(section, DW_CFA_advance_loc4);
			buffer_put_u32(section, pass.at - stated_at);
			put_rule(section, architecture, stated = pass.shape);
			stated_at = pass.at;
		}
		if (!instruction.length)
			break;
		go_past(&pass, instruction);
	}
	close_entry(section, start);
}

void put_fixed_frame_rule(struct buffer *section, const struct architecture *architecture,
                          const struct machine_code *code, struct frame_layout layout)
{
	size_t start = open_entry(section, architecture, code);
	struct frame_shape sized = {layout.size ? (int32_t)MIN(layout.size, LARGEST_SHAPED_FRAME)
	                                        : UNKNOWN_DEPTH,
	                            !pushes_return_address(architecture)};
	put_rule(section, architecture, layout.uses_frame_pointer ? frame_pointer_shape : sized);
	if (layout.caller_sp_slot)
		put_saved(section, column(architecture, REGISTER_SP), SAVED_FP_SLOT + layout.caller_sp_slot);
	close_entry(section, start);
}

bool measure_frame(const struct architecture *architecture, const struct machine_code *code,
                   uint64_t *distance)
{
	CLEANUP(pass_free) struct pass pass = {architecture, code, code->start, entry_shape(architecture)};
	struct frame_shape at_call = {UNKNOWN_DEPTH};
	for (struct instruction instruction; pass.at < code->start + code->size;
	     go_past(&pass, instruction)) {
		instruction = arrive(&pass);
		if (!instruction.length)
			return false;
		if (!pass.shape.is_reached && !instruction.may_be_padding)
			pass.shape = at_call;
		if (instruction.flow == FLOW_CALL)
			at_call = pass.shape;
	}
	*distance = pass.shape.depth - SAVED_FP_SLOT;
	return pass.at == code->start + code->size && pass.shape.fp_points_at_slot &&
	       pass.shape.depth >= SAVED_FP_SLOT;
}
