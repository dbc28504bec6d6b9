#include "convert/read/function_table.h"

#include "common/base/cursor.h"

/* In a frame description: its length, its common entry and its start come first. */
enum { DESCRIPTION_CODE_SIZE = 12 };

struct function_walk {
	struct cursor rest;
	uint64_t base;
	struct file_span span;
	uint64_t description, next_description;
};

/* Every linker encodes the table one way. */
static struct function_walk start_walk(const struct elf_file *file)
{
	static const uint8_t usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".eh_frame_hdr", &header), NULL);
	struct cursor table = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0, false);
	const uint8_t *encodings = cursor_take(&table, sizeof(usual_encodings));
	if (!encodings || memcmp(encodings, usual_encodings, sizeof(usual_encodings)) != 0)
		return (struct function_walk){cursor_over(NULL, 0, false)};
	cursor_u64(&table);
	return (struct function_walk){table, header.sh_addr};
}

static bool next_function(struct function_walk *walk)
{
	walk->span = (struct file_span){walk->span.end, walk->base + (int32_t)cursor_u32(&walk->rest)};
	walk->description = walk->next_description;
	walk->next_description = walk->base + (int32_t)cursor_u32(&walk->rest);
	return !walk->rest.failed;
}

struct file_span function_around(const struct elf_file *file, uint64_t address)
{
	for (struct function_walk walk = start_walk(file); next_function(&walk);)
		if (walk.span.end > address)
			return walk.span;
	return (struct file_span){0};
}

struct file_span largest_gap_between_functions(const struct elf_file *file)
{
	struct file_span largest = {0};
	uint32_t size;
	for (struct function_walk walk = start_walk(file); next_function(&walk);)
		if (walk.span.start && walk.span.end - walk.span.start > largest.end - largest.start &&
		    elf_file_read(file, walk.description + DESCRIPTION_CODE_SIZE, &size, sizeof(size)) &&
		    walk.span.start + size + (largest.end - largest.start) < walk.span.end)
			largest = (struct file_span){walk.span.start + size, walk.span.end};
	return largest;
}
