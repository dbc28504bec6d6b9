#include <inttypes.h>

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/report/annotation.h"
#include "convert/report/phrases.h"
#include "convert/report/table.h"
#include "convert/symbol/binutils.h"
#include "convert/symbol/presentation.h"
#include "convert/write/numbers.h"

/* A short function is shown whole. Of a longer one, the instructions near samples are. */
enum {
	SHORT_INSTRUCTIONS = 80,
	CONTEXT_INSTRUCTIONS = 4,
	VERSIONS_SHOWN = 8,
	INLINE_INDENT = 2,
	DEEPEST_INDENT = 8
};

struct listed_instruction {
	uint64_t offset, target, self, calls;
	const struct hit *call; /* the commonest */
	char *text;
	bool is_shown;
};

struct listing {
	const struct annotation *annotation;
	const struct version *version;
	const struct hit *next_hit;
	VECTOR(struct listed_instruction) instructions;
	struct table table;
	VECTOR(uint32_t) frames; /* of the last instruction that was shown, outermost first */
};

static void take_instruction(void *context, const struct decoded *decoded)
{
	struct listing *listing = context;
	const struct version *version = listing->version;
	struct listed_instruction instruction = {decoded->offset, decoded->target,
	                                         .text = xstrdup(decoded->text)};
	for (const struct hit *hit;
	     (hit = listing->next_hit) <= vector_last(&version->hits) &&
	     hit->place.offset - version->start.offset < decoded->offset + decoded->size;
	     listing->next_hit++) {
		*(hit->callee ? &instruction.calls : &instruction.self) += hit->weight;
		if (hit->callee && (!instruction.call || hit->weight > instruction.call->weight))
			instruction.call = hit;
	}
	vector_push(&listing->instructions, instruction);
}

static void choose_instructions(struct listing *listing)
{
	struct listed_instruction *all = listing->instructions.items;
	size_t count = listing->instructions.count;
	for (size_t i = 0; i < count; i++) {
		all[i].is_shown |= listing->annotation->shows_all || count <= SHORT_INSTRUCTIONS;
		if (!all[i].self && !all[i].calls)
			continue;
		for (size_t near = i - MIN(i, CONTEXT_INSTRUCTIONS);
		     near < MIN(i + CONTEXT_INSTRUCTIONS, count); near++)
			all[near].is_shown = true;
	}
}

static void add_remark(struct listing *listing, enum style style, const char *text)
{
	for (size_t column = 1; column < listing->table.column_count; column++)
		table_add_count(&listing->table, STYLE_PLAIN, 0);
	table_add(&listing->table, style, "%s", text);
}

static void add_frame(struct listing *listing, const struct frame *frame, size_t depth)
{
	const struct annotation *annotation = listing->annotation;
	const struct frame_table *table = annotation->input->table;
	const char *path = frame_table_text(table, frame->file);
	const struct source_text *source =
		sources_find(annotation->sources, intern_string(annotation->strings, path));
	const char *code = source && source->may_have_changed ? "" : source_text_line(source, frame->line) ?: "";
	AUTO_FREE char *place = frame->line ? xformat(" %s:%u%s", path_last_part(path), frame->line,
	                                              frame->approximate ? " ~" : "")
	                                    : xstrdup(""),
		       *text = xformat("; %*s%s%s%s%s%s", (int)MIN(depth, DEEPEST_INDENT) * INLINE_INDENT, "",
	                               depth ? "inlined " : "", frame_name(table, frame), place,
	                               *code ? "  " : "", code + strspn(code, " \t"));
	if (depth || frame->line)
		add_remark(listing, STYLE_COOL, text);
}

static bool is_same_line(const struct frame_table *table, uint32_t one, uint32_t other)
{
	const struct frame *a = frame_table_get(table, one), *b = frame_table_get(table, other);
	return a->name == b->name && a->file == b->file && a->line == b->line;
}

/* Names the line and the inlined functions that an instruction is of, from where they differ from the last
 * one's. */
static void add_frames(struct listing *listing, uint64_t offset)
{
	struct input *input = listing->annotation->input;
	struct physical_frame physical = {.place = listing->version->start};
	physical.place.offset += offset;
	struct expansion expansion = symbolize(&input->session.resolver.symbolizer, &physical);
	size_t known = listing->frames.count;
	for (size_t depth = 0; depth < expansion.count; depth++) {
		uint32_t id = expansion.frames[expansion.count - 1 - depth],
			 *last = vector_slot(&listing->frames, depth);
		bool has_returned = depth + 1 == expansion.count && expansion.count < known;
		if (depth < known && is_same_line(input->table, *last, id) && !has_returned)
			continue;
		known = 0;
		*last = id;
		add_frame(listing, frame_table_get(input->table, id), depth);
	}
	listing->frames.count = expansion.count;
}

static void add_instruction(struct listing *listing, const struct listed_instruction *instruction)
{
	const struct profile *profile = listing->annotation->profile;
	const struct tally *tally = listing->annotation->tally;
	bool is_hot = (instruction->self + instruction->calls) * 10 >=
	              listing->version->self + listing->version->calls;
	const struct hit *call = instruction->call;
	AUTO_FREE char *callee = call ? xstrdup(function_title(profile, call->callee - 1))
	                              : version_name_target(listing->version, instruction->target);
	add_frames(listing, instruction->offset);
	table_add_amount(&listing->table, is_hot ? STYLE_HOT : STYLE_PLAIN, instruction->self, tally);
	table_add_amount(&listing->table, is_hot ? STYLE_HOT : STYLE_PLAIN, instruction->calls, tally);
	table_add(&listing->table, STYLE_FAINT, "+0x%" PRIx64, instruction->offset);
	table_add(&listing->table, is_hot ? STYLE_TITLE : STYLE_PLAIN, "%s%s%s", instruction->text,
	          callee ? "  \u2192 " : "", callee ?: "");
}

static void print_instructions(struct listing *listing)
{
	choose_instructions(listing);
	vector_each (instruction, &listing->instructions) {
		if (instruction->is_shown) {
			add_instruction(listing, instruction);
		} else if (instruction == listing->instructions.items || instruction[-1].is_shown) {
			add_remark(listing, STYLE_FAINT, "...");
		}
		free(instruction->text);
	}
	table_print(&listing->table, &listing->annotation->terminal, NULL);
	vector_free(&listing->instructions);
	vector_free(&listing->frames);
}

static void print_title(const struct annotation *annotation, const struct version *version, size_t number,
                        size_t count)
{
	const struct profile *profile = annotation->profile;
	const struct site *site = &profile->sites.items[version->site];
	const struct function *host = &profile->functions.items[site->function];
	bool is_inlined = site->function != annotation->function;
	const char *unit = presentation_of(host->runtime)->compiles_in_pieces ? "Piece" : "Version";
	const struct tally *tally = annotation->tally;
	bool is_one = weight_in_whole_samples(version->self, &tally->all) == 1;
	const char *noun = is_one ? " sample" : " samples";
	AUTO_FREE char *title = xformat(
		"%s %zu of %zu: %s%s%s, %" PRIu64 " bytes at 0x%" PRIx64 ", %s%s here and %s in calls", unit,
		number, count, profile_text(profile, site->tier ?: host->module),
		is_inlined ? ", inlined into " : "", is_inlined ? profile_text(profile, host->title) : "",
		version->size, version->address, tally_amount(tally, version->self).text,
		tally_has_amounts(tally) ? "" : noun, tally_amount(tally, version->calls).text);
	terminal_heading(&annotation->terminal, title);
}

static void print_version(const struct annotation *annotation, const struct version *version)
{
	static const struct column columns[] = {
		{"Here"}, {"Calls"}, {"Offset"}, {"Instruction", COLUMN_KEEPS_START}};
	struct listing listing = {annotation, version, version->hits.items, .table = TABLE_OF(columns)};
	AUTO_FREE uint8_t *bytes = version_read_bytes(version);
	unsigned machine = version_machine(version);
	struct machine_code code = {version->address, bytes, version->size};
	if (!bytes)
		terminal_paragraph(&annotation->terminal, STYLE_FAINT,
		                   "  Its machine code was not recorded: a perf map has none.");
	else if (!disassemble(architecture_by_elf_machine(machine), annotation->in_intel_syntax, &code,
	                      take_instruction, &listing))
		terminal_paragraph(&annotation->terminal, STYLE_FAINT,
		                   "  This libopcodes cannot disassemble ELF machine %u.", machine);
	print_instructions(&listing);
}

static const char *explain_no_code(const struct annotation *annotation)
{
	if (annotation->input->kind != INPUT_RECORDING)
		return "a stored profile has none, so annotate the recording";
	if (!runtime_is_managed(annotation->profile->functions.items[annotation->function].runtime))
		return "its file, or a symbol with its size, is not to be had";
	return "no sample fell in compiled code of its own";
}

void annotate_code(const struct annotation *annotation, const struct hot_code *hot)
{
	size_t count = hot->versions.count,
	       shown = annotation->shows_all ? count : MIN(count, VERSIONS_SHOWN);
	for (size_t i = 0; i < shown; i++) {
		print_title(annotation, &hot->versions.items[i], i + 1, count);
		print_version(annotation, &hot->versions.items[i]);
	}
	if (shown == count && count)
		return;
	fputc('\n', annotation->terminal.out);
	if (count)
		terminal_paragraph(&annotation->terminal, STYLE_FAINT,
		                   "--all also shows the %zu version%s with fewer samples.", count - shown,
		                   plural(count - shown));
	else
		terminal_paragraph(&annotation->terminal, STYLE_FAINT,
		                   "There is no machine code to show: %s.", explain_no_code(annotation));
}
