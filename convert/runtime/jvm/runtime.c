/* What the generic layers know about HotSpot. */
#include "convert/space/runtime.h"

const struct runtime jvm_runtime = {
	.name = "jvm",
};
