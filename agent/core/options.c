#include "agent/core/options.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/core/log.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

#define DEFAULT_MAX_SIZE (1ULL << 30)

static const struct flag_option {
	const char *name;
	size_t field;
} flags[] = {
	{"paused", offsetof(struct agent_options, paused)},
	{"perfmap", offsetof(struct agent_options, perf_map)},
	{"publicapi", offsetof(struct agent_options, public_api_only)},
	{"trampolines", offsetof(struct agent_options, trampolines)},
};

struct rejects {
	char text[256];
};

static bool set_dir(struct agent_options *options, const char *value)
{
	if (!value || !*value || strlen(value) >= sizeof(options->dir))
		return false;
	memcpy(options->dir, value, strlen(value) + 1);
	return true;
}

static bool set_max_size(struct agent_options *options, const char *value)
{
	static const char units[] = "KMG";
	char *end;
	uint64_t size = strtoull(value, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned shift = unit ? 10 * (unit - units + 1) : 0;
	if (!isdigit((unsigned char)*value) || end[unit != NULL] || !size || size > UINT64_MAX >> shift)
		return false;
	options->max_size = size << shift;
	return true;
}

static bool set_recorder(struct agent_options *options, const char *value)
{
	return sscanf(value, "%63[^:]:%63s", options->recorder, options->password) == 2;
}

static bool apply(struct agent_options *options, const char *option)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (text_equal(option, flags[i].name)) {
			*(bool *)((char *)options + flags[i].field) = true;
			return true;
		}
	}
	const char *size = text_after(option, "maxsize="), *recorder = text_after(option, "recorder=");
	if (recorder)
		return set_recorder(options, recorder);
	return size ? set_max_size(options, size) : set_dir(options, text_after(option, "dir="));
}

/* A paused agent makes its files much later, when the host may be in another folder. */
static void make_dir_absolute(struct agent_options *options)
{
	char folder[PATH_MAX], path[2 * PATH_MAX];
	if (*options->dir == '/' || !getcwd(folder, sizeof(folder)))
		return;
	snprintf(path, sizeof(path), "%s/%s", folder, options->dir);
	set_dir(options, path);
}

static void apply_list(struct agent_options *options, const char *list, struct rejects *rejects)
{
	for (const char *at = list; at && *(at += strspn(at, ", \t\r\n")); at += strcspn(at, ",")) {
		char option[PATH_MAX + sizeof("dir=")];
		size_t length = strcspn(at, ",");
		while (isspace((unsigned char)at[length - 1]) && length > 1)
			length--;
		snprintf(option, sizeof(option), "%.*s", (int)length, at);
		if (apply(options, option))
			continue;
		size_t used = strlen(rejects->text);
		snprintf(rejects->text + used, sizeof(rejects->text) - used, " '%.64s'", option);
	}
}

void agent_options_read(struct agent_options *options, const char *text)
{
	struct rejects rejects = {""};
	*options = (struct agent_options){.dir = ".", .max_size = DEFAULT_MAX_SIZE};
	set_dir(options, getenv("JITDUMPDIR"));
	apply_list(options, getenv("JITAGENT_OPTIONS"), &rejects);
	apply_list(options, text, &rejects);
	if (options->paused)
		make_dir_absolute(options);
	if (*rejects.text)
		agent_log(
			"ignoring the unknown or malformed option%s; the options are dir=DIR, maxsize=N[K|M|G], paused, perfmap, publicapi and trampolines",
			rejects.text);
}
