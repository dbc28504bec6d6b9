/* V8's registers on x86-64. */
#include "convert/arch/x86_64/registers.h"
#include "convert/runtime/v8/architecture.h"

const struct v8_architecture v8_x86_64 = {
	.closure_register = X86_RDI,
	.bytecode_array_register = X86_R12,
	.bytecode_offset_register = X86_R9,
};
