/* Lays out a 64-bit ELF shared object in memory, in the host's byte order, from finished sections. */
#pragma once

#include <elf.h>

#include "common/base/buffer.h"

/* Where the first section's bytes start in the image. */
enum { ELF_IMAGE_FIRST_OFFSET = 0x100, ELF_IMAGE_MAX_SEGMENTS = 3 };

struct elf_section {
	const char *name;
	/* Everything but sh_name, sh_offset and sh_size. Section numbers in it count from 1. */
	Elf64_Shdr header;
	const void *bytes;
	size_t size;
	uint32_t segment; /* the type of a program header that covers it, or 0 */
};

/* `image` must be empty. At most ELF_IMAGE_MAX_SEGMENTS sections may ask for a segment. */
void elf_image_build(struct buffer *image, uint16_t machine, const struct elf_section *sections,
                     size_t count);
