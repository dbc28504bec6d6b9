#include "tests/unit/unit.h"

#include "common/arch/host.h"
#include "convert/runtime/jvm/architecture.h"
#include "convert/runtime/v8/architecture.h"
#include "convert/unwind/stepper.h"

enum { LINK = REGISTER_FP + 1, RETURN_TO = 0x1234, STACK_AT = 0x8000 };

/* Stands for any architecture whose calls leave the return address in a register. */
static const struct architecture linking = {
	.register_count = LINK + 1, .link_register = LINK, .code_address_mask = UINT64_MAX};

static bool read_address_as_value(void *context, uint64_t address, void *target, size_t size)
{
	memcpy(target, &address, size);
	return true;
}

static const struct memory stack = {read_address_as_value};

static struct registers at_entry(void)
{
	struct registers registers = caller_registers(1, STACK_AT, 0);
	registers_set(&registers, LINK, RETURN_TO);
	return registers;
}

static uint64_t value_of(const struct architecture *architecture, const struct registers *registers,
                         const char *name)
{
	unsigned number = 0;
	while (number < architecture->register_count &&
	       strcmp(architecture->registers[number].name, name) != 0)
		number++;
	assert_true(registers_have(registers, number));
	return registers_get(registers, number);
}

TEST(each_name_of_an_architecture_leads_to_its_row)
{
	const struct architecture *x86_64 = architecture_by_elf_machine(EM_X86_64);
	assert_ptr_equal(architecture_by_perf_name("x86_64"), x86_64);
	assert_ptr_equal(architecture_by_debugger_name("i386:x86-64:intel"), x86_64);
	assert_ptr_equal(architecture_by_debugger_name("x86_64"), x86_64);
	assert_null(architecture_by_debugger_name("i386"));
	assert_int_equal(architecture_by_perf_name("arm64")->elf_machine, EM_AARCH64);
	assert_int_equal(architecture_by_perf_name("ppc64le")->elf_machine, EM_PPC64);
	assert_int_equal(architecture_by_perf_name("mips")->elf_machine, EM_NONE);
	assert_false(architecture_can_unwind(architecture_by_elf_machine(EM_MIPS)));
}

TEST(a_recording_without_a_name_is_known_by_its_register_mask)
{
	assert_int_equal(architecture_of_perf_registers("", 0xff0fff)->elf_machine, EM_X86_64);
	assert_int_equal(architecture_of_perf_registers("", 0x1ffffffff)->elf_machine, EM_AARCH64);
	assert_null(architecture_of_perf_registers("", 0xffffffff));
	assert_null(architecture_of_perf_registers("riscv64", 0xff0fff));
}

TEST(an_architecture_that_can_be_unwound_is_known_to_all_that_need_it)
{
	for (unsigned machine = 0; machine < EM_NUM; machine++) {
		const struct architecture *architecture = architecture_by_elf_machine(machine);
		if (machine == HOST_MACHINE)
			assert_true(architecture_can_unwind(architecture));
		if (!architecture_can_unwind(architecture))
			continue;
		assert_non_null(strstr(UNWOUND_ARCHITECTURES, architecture->name));
		assert_in_range(architecture->status_words, architecture->register_count, STATUS_WORD_LIMIT);
		assert_non_null(hotspot_on(architecture));
		assert_non_null(v8_on(architecture));
	}
}

TEST(a_register_dump_gives_only_the_registers_that_it_has)
{
	const struct architecture *x86_64 = architecture_by_elf_machine(EM_X86_64);
	/* The mask has rbx, rsp, the flags, r8 and r15, and the dump ends before the last. */
	const uint64_t words[] = {10, 11, 12, 13};
	struct registers registers =
		registers_from_perf(x86_64, 0x810282, cursor_over(words, sizeof(words), false));
	assert_int_equal(value_of(x86_64, &registers, "rbx"), 10);
	assert_int_equal(value_of(x86_64, &registers, "rsp"), 11);
	assert_int_equal(value_of(x86_64, &registers, "r8"), 13);
	assert_int_equal(__builtin_popcount(registers.known), 3);
}

/* The C library's headers are the witness for the table of registers. */
#if defined(__x86_64__)
#include <sys/user.h>

#define assert_register(name, context_index)                                        \
	do {                                                                        \
		assert_int_equal(value_of(x86_64, &sampled, #name), context_index); \
		assert_int_equal(value_of(x86_64, &stopped, #name) * WORD_SIZE,     \
		                 offsetof(struct user_regs_struct, name));          \
	} while (0)

TEST(a_signals_registers_and_a_stopped_threads_keep_their_names)
{
	const struct architecture *x86_64 = architecture_by_elf_machine(EM_X86_64);
	ucontext_t context;
	uint64_t sample[SAMPLE_REGISTER_COUNT], status[STATUS_WORD_LIMIT];
	for (int i = 0; i < NGREG; i++)
		context.uc_mcontext.gregs[i] = i;
	for (int i = 0; i < STATUS_WORD_LIMIT; i++)
		status[i] = i;
	context_copy_registers(&context, sample);
	struct registers sampled =
		registers_from_perf(x86_64, SAMPLE_REGISTER_MASK, cursor_over(sample, sizeof(sample), false));
	struct registers stopped = registers_from_status(x86_64, status);
	assert_register(rip, REG_RIP);
	assert_register(rsp, REG_RSP);
	assert_register(rbp, REG_RBP);
	assert_register(rax, REG_RAX);
	assert_register(rbx, REG_RBX);
	assert_register(rcx, REG_RCX);
	assert_register(rdx, REG_RDX);
	assert_register(rsi, REG_RSI);
	assert_register(rdi, REG_RDI);
	assert_register(r8, REG_R8);
	assert_register(r9, REG_R9);
	assert_register(r10, REG_R10);
	assert_register(r11, REG_R11);
	assert_register(r12, REG_R12);
	assert_register(r13, REG_R13);
	assert_register(r14, REG_R14);
	assert_register(r15, REG_R15);
	assert_int_equal(x86_64->status_words * WORD_SIZE, sizeof(struct user_regs_struct));
	assert_int_equal(x86_64->thread_pointer_index * WORD_SIZE,
	                 offsetof(struct user_regs_struct, fs_base));
	assert_int_equal(x86_64->signal_frame.pc_offset, offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]));
}
#endif

TEST(frameless_code_returns_to_where_the_call_left_the_address)
{
	struct registers callee = at_entry(), caller;
	assert_true(
		caller_of_frameless_code(architecture_by_elf_machine(EM_X86_64), &callee, &stack, &caller));
	assert_int_equal(registers_get(&caller, REGISTER_PC), STACK_AT);
	assert_int_equal(registers_get(&caller, REGISTER_SP), STACK_AT + WORD_SIZE);

	assert_true(caller_of_frameless_code(&linking, &callee, &stack, &caller));
	assert_int_equal(registers_get(&caller, REGISTER_PC), RETURN_TO);
	assert_int_equal(registers_get(&caller, REGISTER_SP), STACK_AT);
	/* The call has overwritten the caller's own link register. */
	assert_false(caller_of_frameless_code(&linking, &caller, &stack, &callee));
}

TEST(frame_rules_return_through_the_link_register_whether_or_not_it_is_saved)
{
	struct registers callee = at_entry(), caller;
	AUTO_FREE struct cfi_rules *rules = xcalloc(1, sizeof(*rules) + sizeof(struct cfi_rule));
	rules->frame_register = REGISTER_SP;
	assert_true(cfi_apply(rules, &linking, &callee, &stack, &caller));
	assert_int_equal(registers_get(&caller, REGISTER_PC), RETURN_TO);

	rules->frame_offset = 32;
	rules->saved[rules->count++] = (struct cfi_rule){LINK, CFI_SAVED_IN_FRAME, -8};
	assert_true(cfi_apply(rules, &linking, &callee, &stack, &caller));
	assert_int_equal(registers_get(&caller, REGISTER_PC), STACK_AT + 24);
	assert_int_equal(registers_get(&caller, REGISTER_SP), STACK_AT + 32);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_name_of_an_architecture_leads_to_its_row),
		cmocka_unit_test(a_recording_without_a_name_is_known_by_its_register_mask),
		cmocka_unit_test(an_architecture_that_can_be_unwound_is_known_to_all_that_need_it),
		cmocka_unit_test(a_register_dump_gives_only_the_registers_that_it_has),
#if defined(__x86_64__)
		cmocka_unit_test(a_signals_registers_and_a_stopped_threads_keep_their_names),
#endif
		cmocka_unit_test(frameless_code_returns_to_where_the_call_left_the_address),
		cmocka_unit_test(frame_rules_return_through_the_link_register_whether_or_not_it_is_saved),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
