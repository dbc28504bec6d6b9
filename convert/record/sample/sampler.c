#include "convert/record/sample/sampler.h"

static struct error *choose_for_perf_event(const struct recorded_event *event, enum sampler_choice choice,
                                           struct warnings *warnings, struct sampler **sampler)
{
	bool denied = false;
	struct error *error = choice == SAMPLER_TIMER ? NULL : perf_sampler_new(event, sampler, &denied);
	if (error && !(denied && choice == SAMPLER_ANY && event_suits_timers(&event->attr)))
		return error;
	if (error && event->kind == EVENT_CPU_TIME)
		warnings_add(warnings, "%s, so the agents sample by timer, with no kernel frames; %s",
		             error->cause, error->remedy);
	error_free(error);
	*sampler = *sampler ?: timer_sampler_new(event);
	if ((*sampler)->event.attr.exclude_kernel && event_is_in_kernel(&event->attr))
		warnings_add(
			warnings,
			"there will be no samples: %s happen in the kernel, which is not sampled; that takes root, "
			"CAP_PERFMON or kernel.perf_event_paranoid at 1, and no :u",
			event->name);
	return NULL;
}

static struct error *choose(const struct samplers *earlier, const struct recorded_event *event,
                            enum sampler_choice choice, struct warnings *warnings, struct sampler **sampler)
{
	if (!earlier->count)
		return choose_for_perf_event(event, choice, warnings, sampler);
	if (event->kind == EVENT_OFF_CPU)
		return wait_sampler_new(event, earlier->items[0], sampler);
	*sampler = allocation_sampler_new(event, earlier);
	return NULL;
}

struct error *samplers_add(struct samplers *samplers, struct recorded_event event, enum sampler_choice choice,
                           struct warnings *warnings)
{
	struct sampler *sampler = NULL;
	struct error *error = choose(samplers, &event, choice, warnings, &sampler);
	if (!error)
		vector_push(samplers, sampler);
	return error;
}

void samplers_drain(const struct samplers *samplers)
{
	for (size_t i = samplers->count; i--;)
		samplers->items[i]->ops->drain(samplers->items[i]);
}

void samplers_finish(const struct samplers *samplers)
{
	for (size_t i = samplers->count; i--;)
		samplers->items[i]->ops->finish(samplers->items[i]);
}

bool samplers_need_agents(const struct samplers *samplers)
{
	vector_each (sampler, samplers)
		if ((*sampler)->needs_agents)
			return true;
	return false;
}

void samplers_free(struct samplers *samplers)
{
	for (size_t i = samplers->count; i--;)
		samplers->items[i]->ops->free(samplers->items[i]);
	vector_free(samplers);
}
