/* How the views treat native code, the kernel, and the code of JITs that have no row of their own. */
#include "convert/symbol/presentation.h"

const struct presentation native_presentation = {
	.title = "Native",
	.frame_type = "native",
	.colours.firefox = "orange",
	.libraries.path_prefixes =
		TEXT_LIST("/usr/bin/", "/usr/lib", "/usr/include/", "/usr/share/", "/rustc/"),
	.libraries.path_parts = TEXT_LIST("/.cargo/"),
	.libraries.modules = TEXT_LIST("jitagent", "libjitagent", "jitstack-preload", "libc", "libm",
                                       "libstdc++", "libgcc_s"),
	.libraries.the_rest = "native code with debug information",
};

const struct presentation kernel_presentation = {
	.title = "Kernel", .frame_type = "kernel", .colours.firefox = "brown"};

const struct presentation other_jit_presentation = {
	.title = "JIT",
	.colours = {"lightblue", "#58b89c", "#b4e6d6"},
	.libraries.path_parts = TEXT_LIST("/share/julia/"),
	.libraries.modules = TEXT_LIST("julia", "libjulia"),
	.libraries.the_rest = "JIT code outside the directories of libraries",
};
