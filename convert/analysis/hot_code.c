#include "convert/analysis/hot_code.h"

#include "common/base/sort.h"
#include "convert/analysis/function_query.h"
#include "convert/symbol/binutils.h"
#include "convert/symbol/plt.h"

enum { UNJUDGED, FOLLOWED, IGNORED };
enum { NATIVE_FUNCTION_LIMIT = 16 << 20 };

static bool is_followed(struct hot_code *hot, const struct profile *profile, uint32_t function)
{
	uint8_t *verdict = vector_slot(&hot->verdicts, function);
	if (*verdict == UNJUDGED)
		*verdict = function_match(profile, &profile->functions.items[function], hot->query) ? FOLLOWED
		                                                                                    : IGNORED;
	return *verdict == FOLLOWED;
}

/* Frames run from the leaf, and the path from the root. */
static uint32_t site_of_frame(const struct profile *profile, size_t index)
{
	return profile->path.items[profile->path.count - 1 - index];
}

static struct hit describe_hit(const struct profile *profile, const struct sample *sample, size_t index)
{
	const struct sample_frame *frames = sample->frames.items;
	size_t innermost = index, outermost = index;
	while (innermost && frames[innermost - 1].physical == frames[index].physical)
		innermost--;
	while (outermost + 1 < sample->frames.count &&
	       frames[outermost + 1].physical == frames[index].physical)
		outermost++;
	const struct site *sites = profile->sites.items;
	bool calls = innermost && frames[index].physical->is_caller;
	return (struct hit){sites[site_of_frame(profile, index)].function,
	                    profile->entries.items[profile->last_entry].track,
	                    site_of_frame(profile, outermost),
	                    calls ? sites[site_of_frame(profile, innermost - 1)].function + 1 : 0,
	                    frames[index].physical->place};
}

static const void *owner_of(const struct place *place)
{
	return place->code ? (const void *)place->code : place->module;
}

/* Of a function that is on the stack several times, the innermost activation has the sample. */
void hot_code_add(struct hot_code *hot, const struct profile *profile, const struct sample *sample)
{
	CLEANUP(int_map_free) struct int_map seen = {0};
	for (size_t i = 0; i < sample->frames.count; i++) {
		const struct physical_frame *physical = sample->frames.items[i].physical;
		const struct site *site = &profile->sites.items[site_of_frame(profile, i)];
		if (!physical || !is_followed(hot, profile, site->function) ||
		    int_map_get(&seen, site->function))
			continue;
		int_map_set(&seen, site->function, true);
		if (physical->method || site->kind == KIND_INTERPRETED || !owner_of(&physical->place))
			continue;
		struct hit hit = describe_hit(profile, sample, i);
		uint64_t key[] = {hit.function, hit.track, hit.callee, (uintptr_t)owner_of(&hit.place),
		                  hit.place.offset};
		struct hit *known = vector_slot(&hot->hits, intern(&hot->keys, key, sizeof(key)) - 1);
		hit.weight = known->weight + sample_weight(sample);
		*known = hit;
	}
}

static const struct elf_symbols *find_symbols(struct hot_code *hot, struct module *module)
{
	struct elf_symbols **slot = vector_slot(&hot->symbols, module->id);
	if (!*slot) {
		*slot = xcalloc(1, sizeof(**slot));
		elf_symbols_read(*slot, module);
	}
	return *slot;
}

/* Its size is 0 if nothing tells where the code starts and ends. */
static struct version version_around(struct hot_code *hot, const struct hit *hit)
{
	const struct place *place = &hit->place;
	if (place->code)
		return (struct version){{place->code}, place->code->address, place->code->size, hit->site};
	const struct elf_file *file = module_file(place->module);
	uint64_t address;
	if (!file || !elf_file_address(file, place->offset, &address))
		return (struct version){0};
	const struct elf_symbols *table = find_symbols(hot, place->module);
	const struct elf_symbol *symbol = elf_symbols_at(table, address);
	if (!symbol || symbol->size > NATIVE_FUNCTION_LIMIT)
		return (struct version){0};
	return (struct version){
		{.module = place->module, .offset = place->offset - (address - symbol->start)},
		symbol->start,
		symbol->size,
		hit->site,
		table};
}

static int compare_versions(const void *left, const void *right)
{
	const struct version *a = left, *b = right;
	return COMPARE(b->self + b->calls, a->self + a->calls) ?: COMPARE(a->address, b->address);
}

void hot_code_find_versions(struct hot_code *hot, const struct profile *profile, uint32_t function,
                            uint32_t event)
{
	CLEANUP(intern_free) struct intern_table starts = {0};
	vector_sort_by(&hot->hits, place.offset);
	vector_each (hit, &hot->hits) {
		if (hit->function != function || profile->tracks.items[hit->track].event != event)
			continue;
		struct version found = version_around(hot, hit);
		uint64_t key[] = {(uintptr_t)owner_of(&hit->place), found.start.offset};
		if (!found.size)
			continue;
		uint32_t id = intern(&starts, key, sizeof(key));
		if (id > hot->versions.count)
			vector_push(&hot->versions, found);
		struct version *version = &hot->versions.items[id - 1];
		*(hit->callee ? &version->calls : &version->self) += hit->weight;
		vector_push(&version->hits, *hit);
	}
	vector_sort(&hot->versions, compare_versions);
}

uint8_t *version_read_bytes(const struct version *version)
{
	const struct code *code = version->start.code;
	if (code)
		return code->bytes ? xmemdup(code->bytes, code->size) : NULL;
	uint8_t *bytes = xcalloc(version->size, 1);
	if (elf_file_read(module_file(version->start.module), version->address, bytes, version->size))
		return bytes;
	free(bytes);
	return NULL;
}

char *version_name_target(const struct version *version, uint64_t address)
{
	if (!version->symbols || !address)
		return NULL;
	const char *symbol = elf_symbols_find(version->symbols, address)
	                             ?: plt_target(module_file(version->start.module), address);
	return symbol ? demangle(symbol) : NULL;
}

unsigned version_machine(const struct version *version)
{
	if (version->start.code)
		return version->start.code->source->machine;
	return elf_file_machine(module_file(version->start.module));
}

void hot_code_free(struct hot_code *hot)
{
	vector_each (version, &hot->versions)
		vector_free(&version->hits);
	vector_each (symbols, &hot->symbols) {
		if (*symbols)
			elf_symbols_free(*symbols);
		free(*symbols);
	}
	vector_free(&hot->versions);
	vector_free(&hot->symbols);
	vector_free(&hot->hits);
	vector_free(&hot->verdicts);
	intern_free(&hot->keys);
}
