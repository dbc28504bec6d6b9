/* Builds a text file of the source tree into the program, as a C string. The assembler finds it through
 * -I. */
#pragma once

#define TEXT_ASSET(name, path)                                                        \
	__asm__(".pushsection .rodata\n.local " #name "\n" #name ":\n.incbin \"" path \
	        "\"\n.byte 0\n.popsection");                                          \
	extern const char name[] __attribute__((visibility("hidden")))
