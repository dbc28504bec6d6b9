#include "convert/profile/naming.h"

#include "common/base/text.h"
#include "convert/profile/thread_pool.h"

/* Marks a key in a map that has been seen with two values. */
#define SEVERAL UINT64_MAX

static void note_value(struct int_map *values, uint64_t key, uint32_t value)
{
	uint64_t known = int_map_get(values, key), stored = (uint64_t)value + 1;
	int_map_set(values, key, known && known != stored ? SEVERAL : stored);
}

static uint64_t label_in_file(const struct function *function)
{
	return (uint64_t)function->label << 32 | function->file;
}

/* With "(String,int)" for "(java.lang.String,int)". The caller frees it. */
static char *with_short_signature(const struct profile *profile, const struct function *function)
{
	char *text = function_whole_name(profile, function),
	     *end = text + strlen(profile_text(profile, function->label)), *type = end;
	for (const char *at = end; *at; at++) {
		*end++ = *at;
		end = *at == '.' ? type : end;
		type = strchr("(,", *at) ? end : type;
	}
	*end = '\0';
	return text;
}

void name_functions(struct profile *profile)
{
	CLEANUP(int_map_free) struct int_map signatures = {0}, titles = {0}, start_lines = {0};
	vector_each (function, &profile->functions) {
		if (function->signature)
			note_value(&signatures, function->label, function->signature);
		else if (function->start_line)
			note_value(&start_lines, label_in_file(function), function->start_line);
	}
	vector_each (function, &profile->functions) {
		AUTO_FREE char *title = NULL;
		if (int_map_get(&signatures, function->label) == SEVERAL)
			title = with_short_signature(profile, function);
		else if (function->start_line &&
		         int_map_get(&start_lines, label_in_file(function)) == SEVERAL)
			title = xformat("%s %s:%u", profile_text(profile, function->label),
			                path_last_part(profile_text(profile, function->file)),
			                function->start_line);
		function->title = intern_string(&profile->strings, title) ?: function->label;
		if (function->signature)
			note_value(&titles, function->title, function->signature);
	}
	vector_each (function, &profile->functions) {
		AUTO_FREE char *whole = int_map_get(&titles, function->title) == SEVERAL
		                                ? function_whole_name(profile, function)
		                                : NULL;
		function->title = intern_string(&profile->strings, whole) ?: function->title;
	}
}

void name_pools(struct profile *profile)
{
	CLEANUP(int_map_free) struct int_map members = {0};
	vector_each (track, &profile->tracks) {
		AUTO_FREE char *pool = thread_pool_name(profile_text(profile, track->name));
		track->pool = intern_string(&profile->strings, pool);
		note_value(&members, (uint64_t)track->side << 32 | track->pool, track->tid);
	}
	vector_each (track, &profile->tracks)
		if (int_map_get(&members, (uint64_t)track->side << 32 | track->pool) != SEVERAL)
			track->pool = 0;
}
