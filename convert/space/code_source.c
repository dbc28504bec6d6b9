#include "convert/space/code.h"

#include "common/base/text.h"

struct code_source code_source_empty(void)
{
	static const struct vm_description no_description;
	return (struct code_source){.runtime = RUNTIME_JIT,
	                            .description = &no_description,
	                            .end.time = UINT64_MAX,
	                            .lost_from = UINT64_MAX};
}

struct code_source *code_source_open(const char *path, bool may_grow, uint32_t *next_code_id,
                                     struct warnings *warnings)
{
	struct code_source shared = code_source_empty(), *source = NULL;
	shared.path = xstrdup(path);
	shared.may_grow = may_grow;
	shared.next_code_id = next_code_id;
	shared.warnings = warnings;
	bool is_map = text_ends_with(path, ".map") || text_ends_with(path, ".map.gz");
	warnings_add_error(warnings,
	                   is_map ? map_source_open(&source, shared) : dump_source_open(&source, shared));
	if (!source)
		free(shared.path);
	return source;
}

void code_source_add_entries(struct code_source *source, size_t count)
{
	size_t first = source->entry_count;
	source->entry_count += count;
	while (source->slot_blocks.count * SLOTS_PER_BLOCK < source->entry_count)
		vector_push(&source->slot_blocks,
		            xreallocarray(NULL, SLOTS_PER_BLOCK, sizeof(struct code_slot)));
	for (size_t entry = first; entry < first + count; entry++)
		*code_source_slot(source, entry) = (struct code_slot){source, entry};
}

void code_source_catch_up(struct code_source *source, bool may_grow)
{
	bool might_have_grown = source->may_grow && source->ops->catch_up;
	source->may_grow &= may_grow;
	source->has_grown = might_have_grown && source->ops->catch_up(source);
}

void code_source_keep_entries(struct code_source *source, size_t count)
{
	while (source->slot_blocks.count * SLOTS_PER_BLOCK >= count + SLOTS_PER_BLOCK)
		free(source->slot_blocks.items[--source->slot_blocks.count]);
	range_map_free(&source->last_owners);
	range_map_free(&source->contested);
	source->entry_count = count;
	source->owners_listed = 0;
}

static void free_entries(struct code_source *source)
{
	code_source_keep_entries(source, 0);
	vector_free(&source->slot_blocks);
}

void code_source_retire(struct code_source *source)
{
	code_source_catch_up(source, false);
	free_entries(source);
	if (source->ops->retire)
		source->ops->retire(source);
	source->is_retired = true;
}

void code_source_free_codes(struct code_source *source)
{
	vector_each (code, &source->codes)
		code_free(*code);
	vector_free(&source->codes);
}

void code_source_free(struct code_source *source)
{
	if (!source)
		return;
	free_entries(source);
	code_source_free_codes(source);
	free(source->path);
	source->ops->free(source);
}

struct code *code_slot_code(struct code_slot *slot)
{
	struct code_source *source = slot->source;
	if (!slot->code) {
		struct code *code = vector_push(&source->codes, xcalloc(1, sizeof(*code)));
		slot->code = source->codes.count;
		code->id = (*source->next_code_id)++;
		code->source = source;
		source->ops->read_code(code, slot->entry);
	}
	return source->codes.items[slot->code - 1];
}

uint64_t code_slot_known_since(const struct code_slot *slot)
{
	return slot->source->ops->known_since ? slot->source->ops->known_since(slot) : 0;
}
