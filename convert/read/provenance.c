#include "convert/read/provenance.h"

const char *const run_extent_names[RUN_EXTENT_COUNT] = {
	[RUN_UNKNOWN] = "", [RUN_WHOLE] = "whole", [RUN_PART] = "part"};

void provenance_add_build_id(struct provenance *provenance, const char *path, struct build_id id)
{
	uint32_t number = intern_string(&provenance->paths, path);
	if (number)
		*vector_slot(&provenance->build_ids, number) = id;
}

struct build_id provenance_build_id(struct provenance *provenance, const char *path)
{
	uint32_t number = intern_string(&provenance->paths, path);
	return number < provenance->build_ids.count ? provenance->build_ids.items[number]
	                                            : (struct build_id){0};
}

void provenance_free(struct provenance *provenance)
{
	intern_free(&provenance->paths);
	vector_free(&provenance->build_ids);
}

uint64_t time_conversion_apply(const struct time_conversion *conversion, uint64_t counter)
{
	uint64_t cycles = conversion->cycles + ((counter - conversion->cycles) & conversion->mask);
	return conversion->zero +
	       (uint64_t)((unsigned __int128)cycles * conversion->multiplier >> conversion->shift);
}
