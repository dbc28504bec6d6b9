#include "tests/unit/made_up_process.h"

#include "convert/arch/x86_64/registers.h"
#include "convert/unwind/walk.h"

enum { STACK_AT = 0x10000000 };

/* A copy of a stack, from the stack pointer outwards, and the thread's other registers. */
struct thread {
	const uint64_t *words;
	size_t word_count;
	uint64_t pc, fp, rax; /* 0 for a register that is not known */
	bool copy_is_full, starts_at_caller;
	struct register_states *states;
};

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, ARRAY_SIZE(((const uint64_t[]){__VA_ARGS__}))

static struct physical_stack walked;

static uint64_t slot(size_t index)
{
	return STACK_AT + index * sizeof(uint64_t);
}

static bool read_stack(void *context, uint64_t address, void *target, size_t size)
{
	const struct thread *thread = context;
	if (address < STACK_AT || address > slot(thread->word_count) - size)
		return false;
	memcpy(target, (const char *)thread->words + (address - STACK_AT), size);
	return true;
}

static void walk(struct thread thread)
{
	struct registers registers = {0};
	registers_set(&registers, REGISTER_PC, thread.pc);
	registers_set(&registers, REGISTER_SP, STACK_AT);
	if (thread.fp)
		registers_set(&registers, REGISTER_FP, thread.fp);
	if (thread.rax)
		registers_set(&registers, X86_RAX, thread.rax);
	struct walk_target target = {.process = made_up.process,
	                             .stack = &(struct memory){read_stack, &thread},
	                             .copy_end = slot(thread.word_count),
	                             .copy_is_full = thread.copy_is_full,
	                             .starts_at_caller = thread.starts_at_caller,
	                             .states = thread.states,
	                             .architecture = architecture_by_elf_machine(EM_X86_64)};
	CLEANUP(walk_cache_free) struct walk_cache cache = {0};
	walked.frames.count = 0;
	walk_stack(&cache, &target, &registers, &walked);
}

/* The functions run from the leaf. */
#define assert_walked(expected_end, ...)                                                       \
	do {                                                                                   \
		const enum made_up_function functions[] = {__VA_ARGS__};                       \
		assert_string_equal(walk_end_names[walked.end], walk_end_names[expected_end]); \
		assert_int_equal(walked.frames.count, ARRAY_SIZE(functions));                  \
		for (size_t i = 0; i < ARRAY_SIZE(functions); i++)                             \
			assert_int_equal(walked.frames.items[i].pc, address_in(functions[i])); \
	} while (0)

TEST(a_walk_ends_at_the_root_where_the_return_address_is_undefined)
{
	walk((struct thread){WORDS(address_in(PADDED), 7, address_in(THREAD_START), address_in(LEAF)),
	                     address_in(LEAF)});
	assert_walked(END_ROOT, LEAF, PADDED, THREAD_START);
	assert_int_equal(walked.last_sp, slot(3));
	vector_each (frame, &walked.frames) {
		assert_int_equal(frame->depth, frame - walked.frames.items);
		assert_false(frame->place.approximate);
	}
}

TEST(a_return_address_of_zero_is_a_root_too)
{
	walk((struct thread){WORDS(address_in(PADDED), 7, 0), address_in(LEAF)});
	assert_walked(END_ROOT, LEAF, PADDED);
}

TEST(a_caller_is_placed_in_its_call_and_the_top_frame_at_its_pc)
{
	for (int starts_at_caller = 0; starts_at_caller <= 1; starts_at_caller++) {
		walk((struct thread){WORDS(address_in(THREAD_START)), address_in(LEAF),
		                     .starts_at_caller = starts_at_caller});
		assert_walked(END_ROOT, LEAF, THREAD_START);
		const struct physical_frame *frames = walked.frames.items;
		assert_int_equal(frames[0].is_caller, starts_at_caller);
		assert_int_equal(frames[0].place.offset, address_in(LEAF) - LIBRARY_AT - starts_at_caller);
		assert_true(frames[1].is_caller);
		assert_int_equal(frames[1].place.offset, address_in(THREAD_START) - LIBRARY_AT - 1);
	}
}

TEST(each_frame_gets_the_registers_that_its_callee_saved)
{
	struct register_states states = {0};
	walk((struct thread){WORDS(7, slot(4), address_in(FRAMED), 7, 0x1234, address_in(THREAD_START)),
	                     address_in(FRAMED), slot(1), .rax = 7, .states = &states});
	assert_walked(END_ROOT, FRAMED, FRAMED, THREAD_START);
	assert_int_equal(states.count, 3);
	assert_int_equal(registers_get(&states.items[1], REGISTER_SP), slot(3));
	assert_int_equal(registers_get(&states.items[1], REGISTER_FP), slot(4));
	assert_int_equal(registers_get(&states.items[2], REGISTER_FP), 0x1234);
	assert_false(registers_have(&states.items[1], X86_RAX));
	vector_free(&states);
}

TEST(a_rule_that_leads_past_the_copy_shows_that_it_is_truncated)
{
	for (int copy_is_full = 0; copy_is_full <= 1; copy_is_full++) {
		walk((struct thread){WORDS(address_in(PADDED), 7), address_in(LEAF),
		                     .copy_is_full = copy_is_full});
		assert_walked(END_TRUNCATED, LEAF, PADDED);
	}
}

TEST(code_without_rules_at_the_end_of_a_copy_is_truncated_only_if_the_copy_is_full)
{
	walk((struct thread){WORDS(address_in(BARE), 7), address_in(LEAF), .copy_is_full = true});
	assert_walked(END_TRUNCATED, LEAF, BARE);
	walk((struct thread){WORDS(address_in(BARE), 7), address_in(LEAF)});
	assert_walked(END_NO_UNWIND_INFO, LEAF, BARE);
}

TEST(a_rule_that_needs_an_unknown_register_or_a_wild_address_is_unreadable)
{
	walk((struct thread){WORDS(address_in(FRAMED), 7), address_in(LEAF), .copy_is_full = true});
	assert_walked(END_UNREADABLE, LEAF, FRAMED);
	walk((struct thread){WORDS(address_in(FRAMED), 7), address_in(LEAF), 2 * STACK_AT,
	                     .copy_is_full = true});
	assert_walked(END_UNREADABLE, LEAF, FRAMED);
}

TEST(a_walk_stops_at_a_pc_outside_all_code)
{
	walk((struct thread){WORDS(UNMAPPED_AT, address_in(THREAD_START)), address_in(LEAF)});
	assert_int_equal(walked.end, END_NO_UNWIND_INFO);
	assert_int_equal(walked.frames.count, 2);
	assert_false(walked.frames.items[1].place.mapped);
}

TEST(code_without_rules_is_left_by_running_ahead)
{
	/* The first word is a stale return address, which the code pops. */
	walk((struct thread){WORDS(address_in(LEAF), address_in(THREAD_START)), address_in(BARE)});
	assert_walked(END_ROOT, BARE, THREAD_START);
	assert_false(walked.frames.items[1].place.approximate);
}

TEST(code_that_leads_nowhere_is_left_by_its_frame_pointer_or_not_at_all)
{
	walk((struct thread){WORDS(7, 7, 0, address_in(THREAD_START)), address_in(OPAQUE), slot(2)});
	assert_walked(END_ROOT, OPAQUE, THREAD_START);
	walk((struct thread){WORDS(7, 7, 7, 7), address_in(OPAQUE)});
	assert_walked(END_NO_UNWIND_INFO, OPAQUE);
}

TEST(a_cycle_of_frame_pointers_ends_the_walk)
{
	walk((struct thread){WORDS(slot(2), address_in(FRAMED), slot(0), address_in(FRAMED)),
	                     address_in(FRAMED), slot(0)});
	assert_walked(END_NO_UNWIND_INFO, FRAMED, FRAMED, FRAMED);
}

TEST(only_an_interrupted_frame_may_take_no_stack)
{
	walk((struct thread){WORDS(7), address_in(LINKED), .rax = address_in(THREAD_START)});
	assert_walked(END_ROOT, LINKED, THREAD_START);
	walk((struct thread){WORDS(7), address_in(LINKED), .rax = address_in(THREAD_START),
	                     .starts_at_caller = true});
	assert_walked(END_NO_UNWIND_INFO, LINKED);
}

TEST(the_frame_that_a_signal_interrupted_is_no_caller)
{
	walk((struct thread){
		WORDS(address_in(SIGNAL_RETURN), slot(4), address_in(LEAF), 7, address_in(THREAD_START)),
		address_in(LEAF)});
	assert_walked(END_ROOT, LEAF, SIGNAL_RETURN, LEAF, THREAD_START);
	const struct physical_frame *frames = walked.frames.items;
	assert_int_equal(frames[1].place.offset, address_in(SIGNAL_RETURN) - LIBRARY_AT);
	assert_false(frames[2].is_caller);
	assert_int_equal(frames[2].place.offset, address_in(LEAF) - LIBRARY_AT);
	assert_true(frames[3].is_caller);
}

TEST(a_handler_may_run_on_a_stack_above_the_interrupted_one)
{
	walk((struct thread){
		WORDS(address_in(THREAD_START), 7, address_in(SIGNAL_RETURN), slot(0), address_in(LEAF)),
		address_in(FRAMED), slot(1)});
	assert_walked(END_ROOT, FRAMED, SIGNAL_RETURN, LEAF, THREAD_START);
}

TEST(a_cycle_of_signal_frames_is_cut_short)
{
	walk((struct thread){WORDS(slot(0), address_in(SIGNAL_RETURN)), address_in(SIGNAL_RETURN)});
	assert_int_equal(walked.end, END_TRUNCATED);
	assert_in_range(walked.frames.count, 2, 1000);
}

TEST(a_deep_stack_is_walked_whole_and_an_endless_one_is_cut_short)
{
	enum { DEEP = 100000, ENDLESS = 1 << 20 };
	AUTO_FREE uint64_t *words = xcalloc(ENDLESS, sizeof(*words));
	for (size_t i = 0; i < ENDLESS - 1; i++)
		words[i] = address_in(LEAF);
	walk((struct thread){words + ENDLESS - DEEP, DEEP, address_in(LEAF)});
	assert_int_equal(walked.end, END_ROOT);
	assert_int_equal(walked.frames.count, DEEP);
	walk((struct thread){words, ENDLESS, address_in(LEAF)});
	assert_int_equal(walked.end, END_TRUNCATED);
	assert_in_range(walked.frames.count, DEEP, ENDLESS - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_MADE_UP_PROCESS(a_walk_ends_at_the_root_where_the_return_address_is_undefined),
		IN_MADE_UP_PROCESS(a_return_address_of_zero_is_a_root_too),
		IN_MADE_UP_PROCESS(a_caller_is_placed_in_its_call_and_the_top_frame_at_its_pc),
		IN_MADE_UP_PROCESS(each_frame_gets_the_registers_that_its_callee_saved),
		IN_MADE_UP_PROCESS(a_rule_that_leads_past_the_copy_shows_that_it_is_truncated),
		IN_MADE_UP_PROCESS(
			code_without_rules_at_the_end_of_a_copy_is_truncated_only_if_the_copy_is_full),
		IN_MADE_UP_PROCESS(a_rule_that_needs_an_unknown_register_or_a_wild_address_is_unreadable),
		IN_MADE_UP_PROCESS(a_walk_stops_at_a_pc_outside_all_code),
		IN_MADE_UP_PROCESS(code_without_rules_is_left_by_running_ahead),
		IN_MADE_UP_PROCESS(code_that_leads_nowhere_is_left_by_its_frame_pointer_or_not_at_all),
		IN_MADE_UP_PROCESS(a_cycle_of_frame_pointers_ends_the_walk),
		IN_MADE_UP_PROCESS(only_an_interrupted_frame_may_take_no_stack),
		IN_MADE_UP_PROCESS(the_frame_that_a_signal_interrupted_is_no_caller),
		IN_MADE_UP_PROCESS(a_handler_may_run_on_a_stack_above_the_interrupted_one),
		IN_MADE_UP_PROCESS(a_cycle_of_signal_frames_is_cut_short),
		IN_MADE_UP_PROCESS(a_deep_stack_is_walked_whole_and_an_endless_one_is_cut_short),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
