#include "common/jit/eh_frame.h"

#include "common/arch/host.h"
#include "common/base/alloc.h"

/* From the DWARF standard. Agents build without elfutils' headers. */
enum {
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_SAME_VALUE = 0x08,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET = 0x80,
	OP_DEREF = 0x06,
	OP_BREG0 = 0x70,
	ENCODE_UDATA4 = 0x03,
	ENCODE_PCREL_SDATA4 = 0x1b,
	ENCODE_DATAREL_SDATA4 = 0x3b,
	FP = HOST_DWARF_FP,
	SP = HOST_DWARF_SP,
	RETURN_ADDRESS = HOST_DWARF_RETURN_ADDRESS,
	WORD = 8,
	MINUS_WORD_SLEB = 0x78,
};

static size_t begin_entry(struct buffer *out)
{
	buffer_put_u32(out, 0);
	return out->size;
}

static void end_entry(struct buffer *out, size_t start)
{
	size_t length = ALIGN_UP(out->size - start, sizeof(uint32_t));
	buffer_put_zeros(out, start + length - out->size);
	buffer_patch_u32(out, start - sizeof(uint32_t), length);
}

/* So many words below the frame's end; with 0, the register still has the caller's value. */
static void put_saved(struct buffer *out, uint8_t number, uint8_t words)
{
	buffer_put_u8(out, words ? CFA_OFFSET | number : CFA_SAME_VALUE);
	buffer_put_u8(out, words ?: number);
}

static void put_common_entry(struct buffer *out)
{
	static const uint8_t preamble[] = {
		1, 'z', 'R', 0, 1, MINUS_WORD_SLEB, RETURN_ADDRESS, 1, ENCODE_PCREL_SDATA4};
	size_t start = begin_entry(out);
	buffer_put_u32(out, 0);
	buffer_put(out, preamble, sizeof(preamble));
	buffer_put(out, (uint8_t[]){CFA_DEF_CFA, SP, HOST_CALL_PUSHES}, 3);
	put_saved(out, RETURN_ADDRESS, HOST_CALL_PUSHES / WORD);
	end_entry(out, start);
}

void eh_frame_put_rule(struct buffer *rules, uint32_t advance, uint32_t frame_size,
                       bool has_saved_frame_pointer)
{
	bool has_record = has_saved_frame_pointer || !frame_size;
	if (advance) {
		buffer_put_u8(rules, CFA_ADVANCE_LOC4);
		buffer_put_u32(rules, advance);
	}
	buffer_put_u8(rules, CFA_DEF_CFA);
	buffer_put_u8(rules, frame_size ? SP : FP);
	buffer_put_uleb(rules, frame_size ?: 2 * WORD);
	put_saved(rules, FP, has_record ? 2 : 0);
	if (!HOST_CALL_PUSHES)
		put_saved(rules, RETURN_ADDRESS, has_record ? 1 : 0);
}

static void put_rules(struct buffer *out, const struct code_load *load)
{
	static const uint8_t frame_from_slot[] = {CFA_DEF_CFA_EXPRESSION, 3, OP_BREG0 + FP, MINUS_WORD_SLEB,
	                                          OP_DEREF};
	static const uint8_t return_above_fp[] = {CFA_EXPRESSION, RETURN_ADDRESS, 2, OP_BREG0 + FP, WORD};
	static const uint8_t fp_at_fp[] = {CFA_EXPRESSION, FP, 2, OP_BREG0 + FP, 0};
	switch (load->frame_style) {
	case FRAME_SIZED:
		eh_frame_put_rule(out, MAX(load->frame_complete, 0), load->frame_size, true);
		break;
	case FRAME_POINTER:
		eh_frame_put_rule(out, 0, 0, true);
		break;
	case FRAME_BY_RULES:
		buffer_put(out, load->frame_rules->data, load->frame_rules->size);
		break;
	case FRAME_POINTER_WITH_SAVED_SP:
		buffer_put(out, frame_from_slot, sizeof(frame_from_slot));
		buffer_put(out, return_above_fp, sizeof(return_above_fp));
		buffer_put(out, fp_at_fp, sizeof(fp_at_fp));
		break;
	case FRAME_NONE:
	case FRAME_UNKNOWN:
		break;
	}
}

size_t eh_frame_put(struct buffer *out, const struct code_load *load)
{
	/* Positions in `out`, where the code counts as lying before .eh_frame. Differences wrap to 32
	 * bits. */
	size_t eh_frame = out->size,
	       code = eh_frame - ALIGN_UP((size_t)load->size, JITDUMP_UNWINDING_ALIGNMENT);
	put_common_entry(out);

	size_t description = out->size, start = begin_entry(out);
	buffer_put_u32(out, out->size - eh_frame);
	buffer_put_u32(out, code - out->size);
	buffer_put_u32(out, load->size);
	buffer_put_u8(out, 0);
	put_rules(out, load);
	end_entry(out, start);
	buffer_put_u32(out, 0);

	static const uint8_t preamble[] = {1, ENCODE_PCREL_SDATA4, ENCODE_UDATA4, ENCODE_DATAREL_SDATA4};
	size_t header = out->size;
	buffer_put(out, preamble, sizeof(preamble));
	buffer_put_u32(out, eh_frame - out->size);
	buffer_put_u32(out, 1);
	buffer_put_u32(out, code - header);
	buffer_put_u32(out, description - header);
	return out->size - header;
}
