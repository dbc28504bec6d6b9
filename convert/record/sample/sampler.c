#include "convert/record/sample/sampler.h"

static struct error *choose(const struct recorded_event *event, enum sampler_choice choice,
                            struct warnings *warnings, struct sampler **sampler)
{
	bool denied = false;
	struct error *error = choice == SAMPLER_TIMER ? NULL : perf_sampler_new(event, sampler, &denied);
	if (error && !(denied && choice == SAMPLER_ANY && event_is_cpu_time(&event->attr)))
		return error;
	if (error)
		warnings_add(warnings, "%s, so the agents sample by timer, with no kernel frames; %s",
		             error->cause, error->remedy);
	error_free(error);
	*sampler = *sampler ?: timer_sampler_new(event);
	return NULL;
}

struct error *samplers_add(struct samplers *samplers, struct recorded_event event, enum sampler_choice choice,
                           struct warnings *warnings)
{
	struct sampler *sampler = NULL;
	event.id = samplers->count + 1;
	struct error *error = choose(&event, choice, warnings, &sampler);
	if (error)
		return error;
	vector_push(samplers, sampler);
	if (sampler->event.attr.exclude_kernel && event_is_in_kernel(&event.attr))
		warnings_add(
			warnings,
			"there will be no samples: %s happen in the kernel, which is not sampled; that takes root, "
			"CAP_PERFMON or kernel.perf_event_paranoid at 1, and no :u",
			event.name);
	return NULL;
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
	vector_each (sampler, samplers)
		(*sampler)->ops->free(*sampler);
	vector_free(samplers);
}
