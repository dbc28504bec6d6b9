#include "convert/record/store/reclaim.h"

#include <errno.h>
#include <malloc.h>

#include "common/base/text.h"
#include "convert/record/store/part_start.h"
#include "convert/record/store/sweep.h"

/* A sample's stack and labels are journalled near its time, and frames hold old handles while a collection
 * lasts. */
#define KEPT_BEFORE_HORIZON (2 * SECOND)

/* A sweep reads all that is alive. So it waits until a file has grown by a share of that. */
enum { LEAST_GROWTH = 32 << 10, SHARE_OF_GROWTH = 4 };

static bool has_grown(const struct framed_file *framed)
{
	return framed->scanned - framed->hole_end >= MAX(LEAST_GROWTH, framed->hole_start / SHARE_OF_GROWTH);
}

/* Each sweep takes a census that is older than what it sweeps. Returns the one for the next. */
static struct census *sweep_if_due(struct reclaimer *reclaimer, struct sweep *sweep, struct census *census)
{
	struct code_source *source = sweep->source;
	struct spools *agent = int_map_get_pointer(&reclaimer->unwinder->deep.agents, sweep->process->pid);
	if (census && (census->time >= sweep->time ||
	               !(has_grown(&source->dump->framed) || has_grown(&source->journal->framed))))
		return census;
	if (census) {
		uint64_t forgot_at = agent ? agent->forgot_at : 0;
		sweep->census = census;
		sweep->forgot_at = forgot_at < sweep->time ? forgot_at : 0;
		if (!sweep_dump(sweep) || !sweep_journal(sweep))
			reclaimer->kept->failure = errno;
		kept_code_note_sweep(reclaimer->kept, source);
		census_free(census);
	}
	if (agent)
		agent->is_to_forget = true;
	return census_take(sweep->process, source);
}

static bool is_being_written_by(const struct reclaimer *reclaimer, const struct code_source *source,
                                const struct process *process)
{
	AUTO_FREE char *stem = xformat("jit-%d.", process->pid);
	return kept_code_is_of_agent(reclaimer->kept, source) && !source->end.cause &&
	       text_after(path_last_part(source->path), stem);
}

static void sweep_sources(struct reclaimer *reclaimer, struct sweep sweep, uint64_t horizon)
{
	struct int_map earlier = reclaimer->censuses;
	reclaimer->censuses = (struct int_map){0};
	int_map_each (struct process, process, &sweep.space->processes) {
		process_advance(process, horizon);
		vector_each (feed, &process->feeds) {
			uintptr_t key = (uintptr_t)feed->source;
			if (feed->only_pid || !is_being_written_by(reclaimer, feed->source, process))
				continue;
			sweep.process = process;
			sweep.source = feed->source;
			int_map_set_pointer(
				&reclaimer->censuses, key,
				sweep_if_due(reclaimer, &sweep, int_map_get_pointer(&earlier, key)));
			int_map_set(&earlier, key, 0);
		}
	}
	int_map_free_pointers(&earlier, census_free);
}

void reclaim(struct reclaimer *reclaimer, struct int_map *waiting_stacks, uint64_t horizon, bool may_sweep)
{
	struct space *space = &reclaimer->unwinder->space;
	struct held_frames held = {0};
	CLEANUP(int_map_free) struct int_map held_modules = {0};
	live_unwinder_drop_caches(reclaimer->unwinder);
	waiting_stacks_prune(waiting_stacks, space);
	int_map_each (struct waiting_stack, waiting, waiting_stacks)
		vector_each (frame, &waiting->stack.frames)
			int_map_set(&held_modules, (uintptr_t)vector_push(&held, frame)->place.module, true);
	/* With a time of 0, no census is old enough. */
	uint64_t time = may_sweep ? horizon - MIN(horizon, KEPT_BEFORE_HORIZON) : 0;
	sweep_sources(reclaimer, (struct sweep){space, .held = &held, .time = time}, horizon);
	kept_code_forget_retired(reclaimer->kept, &space->files);
	space_forget_past(space, &held_modules);
	vector_free(&held);
	/* A burst of samples has spread the heap, and what has lasted from then keeps its pages in use. */
	malloc_trim(0);
}

void reclaimer_free(struct reclaimer *reclaimer)
{
	int_map_free_pointers(&reclaimer->censuses, census_free);
}
