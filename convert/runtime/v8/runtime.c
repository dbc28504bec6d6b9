/* What the generic layers know about V8. */
#include "convert/space/runtime.h"

const struct runtime v8_runtime = {
	.name = "v8",
};
