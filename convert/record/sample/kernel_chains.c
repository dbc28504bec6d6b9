#include "convert/record/sample/kernel_chains.h"

#include "common/control/sample_pool.h"

/* Many system calls can share one instruction in libc, and then the stack pointer tells them apart. */
static uint64_t key_of(int32_t pid, const uint64_t *registers)
{
	uint64_t pc = registers[SAMPLE_REGISTER_PC];
	uint64_t sp = sample_is_at_system_call(registers) ? registers[SAMPLE_REGISTER_SP] : 0;
	return hash_word(hash_word(hash_word(pc) ^ sp) ^ pid);
}

void kernel_chains_note(struct kernel_chains *chains, const struct perf_sample *sample)
{
	uint64_t registers[SAMPLE_REGISTER_COUNT];
	struct cursor given = sample->registers;
	cursor_copy(&given, registers, sizeof(registers));
	if (given.failed)
		return;
	uint64_t key = key_of(sample->pid, registers);
	struct kernel_chain *slot = &chains->slots[key % KERNEL_CHAIN_SLOTS];
	slot->key = key;
	slot->entries.size = 0;
	buffer_put(&slot->entries, sample->callchain.at, cursor_left(&sample->callchain));
}

const struct buffer *kernel_chains_find(const struct kernel_chains *chains, int32_t pid,
                                        const uint64_t *registers)
{
	uint64_t key = key_of(pid, registers);
	const struct kernel_chain *slot = &chains->slots[key % KERNEL_CHAIN_SLOTS];
	return slot->key == key && slot->entries.size ? &slot->entries : NULL;
}

void kernel_chains_free(struct kernel_chains *chains)
{
	for (size_t i = 0; i < KERNEL_CHAIN_SLOTS; i++)
		buffer_free(&chains->slots[i].entries);
}
