/* Finds the caller of code that has no call frame information and that cannot be run ahead, most often
 * because its bytes are not known: a library that was deleted, or a JIT that wrote only a perf map.
 *
 * The frame pointer alone will not do. If such code keeps none, the register still holds that of a frame
 * further out, and following it skips the frames in between. Each of those has left a return address on the
 * stack, so the words below the frame pointer are searched first. Calls that have returned have left theirs
 * too, so a caller that is chosen among them is marked approximate.
 *
 * A candidate is a word that could be a return address. An anchor is a candidate in code that has rules, and
 * from which those rules lead on. Any other candidate is opaque: nothing can confirm it. */
#include "convert/unwind/stepper.h"

enum { LONGEST_SCAN = 1 << 17, ALIGNED_FRAMES_CHECKED = 12 };

static const struct gap unknown_frames = {"[frames with no unwind information]", RUNTIME_NATIVE};

struct scan {
	struct step *step;
	uint64_t sp, fp;
	uint64_t end;         /* of the words to search */
	uint64_t return_slot; /* of the frame that the frame pointer is in, or 0 */
	bool may_own_frame;   /* that frame's caller could have called this code */
};

struct candidate {
	uint64_t slot;
	struct place place;
	struct registers caller;
	bool has_rules;
};

static bool is_aligned_for_call(const struct scan *scan, uint64_t sp)
{
	return !(sp & (scan->step->architecture->stack_alignment - 1));
}

/* Whether a call that kept to the ABI could have left its return address in this slot. */
static bool is_aligned(const struct scan *scan, uint64_t slot)
{
	return is_aligned_for_call(scan, slot + WORD_SIZE);
}

static bool accept_tail_call(void *context, const struct way_out *way)
{
	const struct scan *scan = context;
	bool is_far = way->kind == WAY_INDIRECT_JUMP ||
	              (way->kind == WAY_DIRECT_JUMP && scan->step->frame->place.module);
	return is_far && registers_get(way->registers, REGISTER_SP) == scan->sp;
}

/* A direct call to another function leads here only if that one leaves by a jump. */
static bool could_have_led_here(struct scan *scan, const struct candidate *candidate)
{
	const struct step *step = scan->step;
	const struct architecture *architecture = step->architecture;
	const struct code *generated = candidate->place.code;
	if (generated)
		return !runtime_table[generated->source->runtime]->calls_native_through_stubs ||
		       !generated->facts || generated->facts->role != JOURNAL_CODE_METHOD;
	uint8_t bytes[CODE_WINDOW_SIZE];
	uint64_t address = registers_get(&candidate->caller, REGISTER_PC);
	struct machine_code code = native_code_before(&candidate->place, address, bytes);
	if (!code.bytes || architecture->follows_indirect_call(&code, address))
		return true;
	uint64_t target = architecture->decode(&code, address - architecture->direct_call_length).target;
	struct place callee = process_locate(step->process, target);
	code = code_around(&callee, target, bytes);
	if (!code.bytes || !walk_has_rules(step, &callee))
		return true;
	if (architecture->is_plt_entry(&code, target))
		return step->frame->place.module;
	struct registers registers = caller_registers(target, scan->sp, 0);
	return architecture->run_ahead(&(struct run_ahead){code, step->stack, 0, accept_tail_call, scan},
	                               &registers);
}

static bool read_candidate(struct scan *scan, uint64_t slot, struct candidate *candidate)
{
	struct process *process = scan->step->process;
	uint64_t word = memory_word(scan->step->stack, slot);
	if (!could_be_return_address(scan->step, word))
		return false;
	/* A pointer to a function looks like a return into the one before it. */
	struct place next = process_locate(process, word);
	*candidate = (struct candidate){slot, process_locate(process, word - 1),
	                                caller_registers(word, slot + WORD_SIZE, scan->fp)};
	candidate->has_rules = walk_has_rules(scan->step, &candidate->place);
	return !(next.code && !next.offset) && (is_aligned(scan, slot) || !candidate->has_rules) &&
	       could_have_led_here(scan, candidate);
}

static bool is_named(const struct candidate *candidate)
{
	return candidate->place.code || (candidate->place.module && module_file(candidate->place.module));
}

/* A callee with a frame pointer saves the old one below its return address. Had it not returned since, the
 * register would point at that word. */
static bool seems_to_have_returned(const struct scan *scan, uint64_t slot)
{
	return scan->may_own_frame && slot > scan->sp &&
	       memory_word(scan->step->stack, slot - WORD_SIZE) - slot < LONGEST_SCAN;
}

/* Generated frames that are only partly written keep whole chains of native calls that have returned. Such a
 * chain lies across the return addresses of the generated code. */
static bool covers_generated_frame(struct scan *scan, uint64_t from, uint64_t to)
{
	struct candidate inner;
	for (uint64_t slot = from; scan->step->frame->place.code && slot < to; slot += WORD_SIZE)
		if (is_aligned(scan, slot) && read_candidate(scan, slot, &inner) && inner.place.code &&
		    !inner.has_rules)
			return true;
	return false;
}

/* The caller's frame pointer is still in the register, or among the first words that its callee pushed. */
static bool is_anchor(struct scan *scan, struct candidate *candidate)
{
	if (!candidate->has_rules || seems_to_have_returned(scan, candidate->slot))
		return false;
	uint64_t slot = candidate->slot, reach = walk_try_caller(scan->step, &candidate->caller);
	unsigned most_pushed = __builtin_popcount(scan->step->architecture->preserved_registers);
	for (uint64_t i = 1; !reach && i <= most_pushed && slot - i * WORD_SIZE >= scan->sp; i++) {
		uint64_t saved = memory_word(scan->step->stack, slot - i * WORD_SIZE);
		registers_set(&candidate->caller, REGISTER_FP, saved);
		reach = saved > slot ? walk_try_caller(scan->step, &candidate->caller) : 0;
	}
	return reach &&
	       !covers_generated_frame(scan, slot + WORD_SIZE, MIN(reach - WORD_SIZE, slot + LONGEST_SCAN));
}

static bool take(const struct scan *scan, const struct candidate *candidate)
{
	struct step *step = scan->step;
	step->caller = candidate->caller;
	step->caller_is_approximate =
		candidate->slot != scan->sp || !is_aligned(scan, scan->sp) || step->frame->gap;
	return true;
}

/* Without its file, a function pointer cannot be told from a return address. So one labelled frame stands for
 * all that may lie between this one and the next caller that is known. */
static bool take_as_gap(const struct scan *scan, const struct candidate *candidate)
{
	scan->step->caller = candidate->caller;
	scan->step->caller_gap = &unknown_frames;
	return true;
}

/* V8, for one, does not align the stack for its own calls. Its frame pointers show that. */
static bool aligns_stack(const struct scan *scan)
{
	uint64_t fp = scan->may_own_frame ? scan->fp : 0;
	for (int i = 0; i < ALIGNED_FRAMES_CHECKED && fp - scan->sp < LONGEST_SCAN; i++) {
		if (!is_aligned_for_call(scan, fp))
			return false;
		fp = memory_word(scan->step->stack, fp);
	}
	return true;
}

/* Code that was interrupted with the stack as a call leaves it has yet to make its frame, or has none. */
static bool step_out_of_frameless_code(struct scan *scan)
{
	struct candidate candidate;
	uint64_t slot = scan->sp + (memory_word(scan->step->stack, scan->sp) == scan->fp ? WORD_SIZE : 0);
	const struct physical_frame *frame = scan->step->frame;
	bool is_at_entry = frame->place.code &&
	                   frame->place.offset <= scan->step->architecture->frame_pointer_save.length;
	return !frame->is_caller && (is_at_entry || (is_aligned(scan, slot) && aligns_stack(scan))) &&
	       read_candidate(scan, slot, &candidate) && !candidate.has_rules && take(scan, &candidate);
}

/* Only an anchor shows that the frame pointer is not this code's own. Without a frame pointer, a candidate
 * that has a name is taken as it is. */
static bool step_without_frame_pointer(struct scan *scan)
{
	struct step *step = scan->step;
	struct candidate candidate, first_opaque = {0};
	bool needs_anchor = scan->return_slot && scan->fp != step->foreign_frame_pointer;
	for (uint64_t slot = scan->sp; slot < scan->end; slot += WORD_SIZE) {
		if (!read_candidate(scan, slot, &candidate))
			continue;
		bool is_named_opaque = !candidate.has_rules && is_named(&candidate);
		if (!candidate.has_rules && !first_opaque.slot && (is_named_opaque || !step->frame->gap))
			first_opaque = candidate;
		if (!(is_named_opaque && !needs_anchor) && !is_anchor(scan, &candidate))
			continue;
		step->foreign_frame_pointer = scan->fp;
		if (!first_opaque.slot)
			return take(scan, &candidate);
		return is_named(&first_opaque) ? take(scan, &first_opaque) : take_as_gap(scan, &first_opaque);
	}
	return false;
}

static bool step_by_own_frame_pointer(struct scan *scan)
{
	struct step *step = scan->step;
	struct candidate passed;
	if (!scan->return_slot || !caller_by_frame_pointer(step, &step->caller))
		return false;
	for (uint64_t slot = scan->sp; slot < scan->end && !step->caller_is_approximate; slot += WORD_SIZE)
		step->caller_is_approximate = read_candidate(scan, slot, &passed) &&
		                              (passed.has_rules ? walk_try_caller(step, &passed.caller)
		                                                : !seems_to_have_returned(scan, slot));
	return true;
}

bool step_by_scanning(struct step *step)
{
	struct scan scan = {step, registers_get(step->registers, REGISTER_SP),
	                    registers_get(step->registers, REGISTER_FP)};
	struct candidate outer = {0};
	if (caller_by_frame_pointer(step, &outer.caller) &&
	    process_locate(step->process, registers_get(&outer.caller, REGISTER_PC) - 1).mapped) {
		scan.return_slot = scan.fp + WORD_SIZE;
		scan.may_own_frame = scan.fp != step->foreign_frame_pointer &&
		                     read_candidate(&scan, scan.return_slot, &outer);
	}
	/* A read past the copy would put the blame on its size. */
	scan.end = MIN(scan.return_slot ?: step->target->copy_end ?: UINT64_MAX, range_end(scan.sp, LONGEST_SCAN));
	/* A frame pointer that leads to more code without rules shows that such code keeps one. */
	bool keeps_frame_pointer = scan.may_own_frame && !outer.has_rules;
	return step_out_of_frameless_code(&scan) ||
	       (!keeps_frame_pointer && step_without_frame_pointer(&scan)) ||
	       step_by_own_frame_pointer(&scan);
}
