/* What the generic layers know about CRuby. */
#include "convert/space/runtime.h"

const struct runtime ruby_runtime = {
	.name = "ruby",
};
