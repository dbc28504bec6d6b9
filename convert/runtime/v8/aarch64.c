/* V8's registers on AArch64. */
#include "convert/arch/aarch64/registers.h"
#include "convert/runtime/v8/architecture.h"

const struct v8_architecture v8_aarch64 = {
	.closure_register = A64_X1,
	.bytecode_array_register = A64_X20,
	.bytecode_offset_register = A64_X19,
	.saved_above_entry_frame = 18 * WORD_SIZE, /* x19 to x28, and d8 to d15 */
};
