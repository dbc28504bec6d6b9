#include "convert/analysis/tally.h"

#include "common/base/sort.h"
#include "convert/profile/frame_label.h"
#include "convert/symbol/presentation.h"

/* Which line each site is of, and which entry last counted for each function's and line's total. */
struct counting {
	struct tally *tally;
	const struct profile *profile;
	uint32_t *line_of_site; /* plus 1; 0 if it has none */
	uint64_t *self_of_site;
	const struct entry **function_stamps, **line_stamps;
};

bool tally_has_entry(const struct tally *tally, const struct profile *profile, const struct entry *entry)
{
	const struct track *track = &profile->tracks.items[entry->track];
	return track->side == tally->side && track->event == tally->event;
}

static void list_lines(struct counting *counting)
{
	CLEANUP(intern_free) struct intern_table lines = {0};
	const struct profile *profile = counting->profile;
	vector_each (site, &profile->sites) {
		uint32_t key[] = {site->function, site->file, site->line};
		uint32_t id = site->line ? intern(&lines, key, sizeof(key)) : 0;
		if (id > counting->tally->lines.count)
			vector_push(&counting->tally->lines,
			            (struct line_count){site->function, site->file, site->line});
		counting->line_of_site[site - profile->sites.items] = id;
	}
}

static struct line_count *line_at(const struct counting *counting, const uint32_t *site)
{
	uint32_t id = site ? counting->line_of_site[*site] : 0;
	return id ? &counting->tally->lines.items[id - 1] : NULL;
}

static bool is_native(const struct profile *profile, const uint32_t *site)
{
	return profile_function_at(profile, *site)->runtime == RUNTIME_NATIVE;
}

/* Native code with debug information is the user's own only where no managed code of theirs calls it. */
const uint32_t *find_own_site(const struct profile *profile, struct stack stack)
{
	const uint32_t *native = NULL;
	for (const uint32_t *site = stack.sites + stack.depth; site-- > stack.sites;) {
		if (!profile->sites.items[*site].is_own)
			continue;
		if (!is_native(profile, site))
			return site;
		native = native ?: site;
	}
	return native;
}

/* Returns the innermost site that has a line, or NULL. A native line does not answer for native code that has
 * none, or libc's start of a thread would get all the time of a runtime's own threads. */
static const uint32_t *count_totals(struct counting *counting, const struct entry *entry, struct stack stack)
{
	const uint32_t *innermost = NULL;
	for (const uint32_t *site = stack.sites; site < stack.sites + stack.depth; site++) {
		uint32_t function = counting->profile->sites.items[*site].function;
		if (counting->function_stamps[function] != entry)
			counting->tally->functions.items[function].total += entry->sum.weight;
		counting->function_stamps[function] = entry;
		uint32_t line = counting->line_of_site[*site];
		if (line && counting->line_stamps[line] != entry) {
			line_at(counting, site)->total += entry->sum.weight;
			line_at(counting, site)->approximate_total +=
				counting->profile->sites.items[*site].is_approximate * entry->sum.weight;
		}
		counting->line_stamps[line] = entry;
		if (line)
			innermost = site;
		else if (innermost && is_native(counting->profile, innermost) &&
		         is_native(counting->profile, site))
			innermost = NULL;
	}
	return innermost;
}

/* Under the user's code, a line of a managed library says more than one of libc. NULL if there is none. */
static const uint32_t *find_managed_line(const struct profile *profile, struct stack stack,
                                         const uint32_t *own)
{
	for (const uint32_t *site = stack.sites + stack.depth - 1; own && site > own; site--)
		if (profile->sites.items[*site].line &&
		    runtime_is_managed(profile_function_at(profile, *site)->runtime))
			return site;
	return NULL;
}

static void count_entry(struct counting *counting, const struct entry *entry)
{
	struct tally *tally = counting->tally;
	const struct site *sites = counting->profile->sites.items;
	struct stack stack = profile_stack(counting->profile, entry->stack);
	const uint32_t *innermost = count_totals(counting, entry, stack),
		       *own = find_own_site(counting->profile, stack);
	sum_add(&tally->all, &entry->sum);
	tally->work[entry->work] += entry->sum.weight;
	tally->tracks.items[entry->track].weight += entry->sum.weight;
	uint32_t leaf = stack.sites[stack.depth - 1];
	counting->self_of_site[leaf] += entry->sum.weight;
	tally->functions.items[sites[leaf].function].self_squares += entry->sum.squares;
	if (own) {
		struct function_count *function = &tally->functions.items[sites[*own].function];
		function->own += entry->sum.weight;
		function->own_squares += entry->sum.squares;
		function->approximate_own += sites[*own].is_approximate * entry->sum.weight;
	}
	struct line_count *line = line_at(counting, own);
	if (line) {
		line->own += entry->sum.weight;
		line->approximate += sites[*own].is_approximate * entry->sum.weight;
	}
	innermost = find_managed_line(counting->profile, stack, own) ?: innermost;
	line = !own || (innermost && innermost > own) ? line_at(counting, innermost) : NULL;
	if (line) {
		line->called += entry->sum.weight;
		line->approximate += sites[*innermost].is_approximate * entry->sum.weight;
	}
}

static void count_site(struct counting *counting, uint32_t index)
{
	struct tally *tally = counting->tally;
	const struct site *site = &counting->profile->sites.items[index];
	struct function_count *function = &tally->functions.items[site->function];
	struct runtime_count *runtime =
		&tally->runtimes[profile_function_at(counting->profile, index)->runtime];
	uint64_t self = counting->self_of_site[index];
	runtime->has_compiled_code |= site->kind == KIND_COMPILED && site->line;
	runtime->weight += self;
	function->self += self;
	function->approximate_self += site->is_approximate * self;
	function->interpreted += site->kind == KIND_INTERPRETED ? self : 0;
	if (site->line)
		line_at(counting, &index)->self += self;
	if (!self || !site->tier)
		return;
	vector_push(&tally->function_tiers, (struct tier_count){site->function, site->tier, self});
	vector_push(&tally->runtime_tiers, (struct tier_count){runtime->runtime, site->tier, self});
}

static int compare_by_tier(const void *left, const void *right)
{
	const struct tier_count *a = left, *b = right;
	return COMPARE(a->owner, b->owner) ?: COMPARE(a->tier, b->tier);
}

static int compare_by_weight(const void *left, const void *right)
{
	const struct tier_count *a = left, *b = right;
	return COMPARE(a->owner, b->owner) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->tier, b->tier);
}

/* Returns how many are left. */
static size_t merge_tiers(struct tier_count *tiers, size_t count)
{
	size_t last = 0;
	if (!count)
		return 0;
	qsort(tiers, count, sizeof(*tiers), compare_by_tier);
	for (size_t i = 1; i < count; i++) {
		if (compare_by_tier(&tiers[last], &tiers[i]))
			tiers[++last] = tiers[i];
		else
			tiers[last].weight += tiers[i].weight;
	}
	qsort(tiers, last + 1, sizeof(*tiers), compare_by_weight);
	return last + 1;
}

static void extend_run(struct tier_counts *run, const struct tier_count *tier)
{
	run->items = run->items ?: tier;
	run->count++;
}

static void link_tiers(struct tally *tally)
{
	tally->function_tiers.count = merge_tiers(tally->function_tiers.items, tally->function_tiers.count);
	tally->runtime_tiers.count = merge_tiers(tally->runtime_tiers.items, tally->runtime_tiers.count);
	vector_each (tier, &tally->function_tiers)
		extend_run(&tally->functions.items[tier->owner].tiers, tier);
	vector_each (tier, &tally->runtime_tiers)
		extend_run(&tally->runtimes[tier->owner].tiers, tier);
}

static void join_lines(struct tally *tally)
{
	CLEANUP(int_map_free) struct int_map places = {0}, heats = {0};
	vector_each (line, &tally->lines) {
		uint64_t key = (uint64_t)line->file << 32 | line->line, heat = line->own + line->called;
		if (!int_map_get(&places, key)) {
			vector_push(&tally->whole_lines,
			            (struct line_count){line->function, line->file, line->line});
			int_map_set(&places, key, tally->whole_lines.count);
		}
		struct line_count *whole = &tally->whole_lines.items[int_map_get(&places, key) - 1];
		if (heat > int_map_get(&heats, key)) {
			int_map_set(&heats, key, heat);
			whole->function = line->function;
		}
		whole->self += line->self;
		whole->own += line->own;
		whole->called += line->called;
		whole->approximate += line->approximate;
	}
}

void tally_count(struct tally *tally, const struct profile *profile, uint32_t side, uint32_t preferred_event)
{
	size_t sites = profile->sites.count + 1;
	AUTO_FREE uint32_t *line_of_site = xcalloc(sites, sizeof(uint32_t));
	AUTO_FREE uint64_t *self_of_site = xcalloc(sites, sizeof(uint64_t));
	AUTO_FREE const struct entry **stamps = xcalloc(sites + profile->functions.count, sizeof(void *));
	struct counting counting = {tally, profile, line_of_site, self_of_site, stamps + sites, stamps};
	struct event event = profile_event(profile, profile_main_event(profile, side, preferred_event));
	*tally = (struct tally){event.name, side, event.kind, event.unit};
	for (uint32_t i = 0; i < profile->functions.count; i++)
		vector_push(&tally->functions, (struct function_count){i});
	for (uint32_t i = 0; i < profile->tracks.count; i++)
		vector_push(&tally->tracks, (struct track_count){i});
	for (uint32_t i = 0; i < RUNTIME_COUNT; i++)
		tally->runtimes[i].runtime = i;
	list_lines(&counting);
	vector_each (entry, &profile->entries) {
		if (tally_has_entry(tally, profile, entry))
			count_entry(&counting, entry);
		else if (profile->tracks.items[entry->track].side == side)
			tally->samples_of_other_events += entry->sum.samples;
	}
	for (uint32_t site = 0; site < profile->sites.count; site++)
		count_site(&counting, site);
	link_tiers(tally);
	join_lines(tally);
}

struct tallies tally_each_event(const struct profile *profile)
{
	CLEANUP(int_map_free) struct int_map sampled = {0};
	struct tallies tallies = {0};
	vector_each (track, &profile->tracks)
		int_map_set(&sampled, track->event, true);
	tally_count(vector_slot(&tallies, 0), profile, 0, 0);
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		vector_each (event, &profile->events) {
			size_t next = tallies.count;
			if (event->kind == kind && event->name && event->name != tallies.items->event &&
			    int_map_get(&sampled, event->name) && next < MOST_TALLIES)
				tally_count(vector_slot(&tallies, next), profile, 0, event->name);
		}
	}
	return tallies;
}

void tallies_free(struct tallies *tallies)
{
	vector_each (tally, tallies)
		tally_free(tally);
	vector_free(tallies);
}

struct amount_text tally_amount(const struct tally *tally, uint64_t weight)
{
	if (tally_has_amounts(tally))
		return format_amount(weight, tally->unit);
	uint64_t samples = weight_in_whole_samples(weight, &tally->all);
	return weight && !samples ? (struct amount_text){"<1"} : format_amount(samples, UNIT_COUNT);
}

bool tally_is_stuck(const struct tally *tally, const struct profile *profile,
                    const struct function_count *count)
{
	uint8_t runtime = profile->functions.items[count->function].runtime;
	bool is_interpreted = presentation_of(runtime)->enters_code_through_interpreter
	                              ? tally->runtimes[runtime].has_compiled_code &&
	                                        count->interpreted * 10 > count->self * 9
	                              : count->interpreted * 2 > count->self;
	return is_interpreted &&
	       weight_in_whole_samples(count->interpreted, &tally->all) >= NOTABLE_SAMPLES &&
	       weight_percent(count->interpreted, &tally->all) >= NOTABLE_PERCENT;
}

void tally_free(struct tally *tally)
{
	vector_free(&tally->functions);
	vector_free(&tally->lines);
	vector_free(&tally->whole_lines);
	vector_free(&tally->tracks);
	vector_free(&tally->function_tiers);
	vector_free(&tally->runtime_tiers);
}
