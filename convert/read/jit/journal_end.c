#include "convert/read/jit/journal_end.h"

#include <errno.h>
#include <glob.h>

#include "convert/read/jit/journal.h"

bool journal_parse_end(const struct record *record, struct journal_end *end)
{
	struct cursor body = record->body;
	end->time = cursor_u64(&body);
	end->cause = cursor_u32(&body);
	end->error = cursor_u32(&body);
	return !body.failed;
}

struct journal_end journal_read_end(const struct framed_file *journal)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record first;
	struct journal_end end;
	return framed_file_read(journal, journal->header_size, &storage, &first) &&
	                       first.kind == JOURNAL_END && journal_parse_end(&first, &end)
	               ? end
	               : (struct journal_end){0};
}

void journal_end_warn(const struct journal_end *end, int32_t pid, struct warnings *warnings)
{
	AUTO_FREE char *event = end->cause == JOURNAL_END_CAP ? xstrdup("reached the cap on its files' size")
	                        : end->cause == JOURNAL_END_FAILURE
	                                ? xformat("could not write (%s)", strerror((int)end->error))
	                                : xstrdup("was stopped");
	warnings_add(warnings,
	             "process %d: its agent %s, so later samples lack the names of its functions; %s", pid,
	             event, journal_end_advice(end));
}

const char *journal_end_advice(const struct journal_end *end)
{
	if (end->cause == JOURNAL_END_CAP)
		return "raise the agent's cap, with JITAGENT_OPTIONS=maxsize=N[K|M|G]";
	return end->cause == JOURNAL_END_FAILURE ? "let the agent write its files to the end"
	                                         : "stop the agent only after the recording";
}

void journals_warn_of_ends(const char *folder, struct warnings *warnings)
{
	AUTO_FREE char *pattern = xformat("%s/jit-*.journal", folder);
	glob_t matches;
	if (glob(pattern, 0, NULL, &matches))
		return;
	for (size_t i = 0; i < matches.gl_pathc; i++) {
		CLEANUP(journal_close) struct journal journal;
		struct error *error = journal_open(&journal, matches.gl_pathv[i]);
		struct journal_end end = error ? (struct journal_end){0} : journal_read_end(&journal.framed);
		error_free(error);
		/* An agent whose descriptors were closed begins again. */
		if (end.cause == JOURNAL_END_NONE || end.cause == JOURNAL_END_STOPPED || end.error == EBADF)
			continue;
		int32_t pid = (int32_t)strtol(strrchr(matches.gl_pathv[i], '-') + 1, NULL, 10);
		journal_end_warn(&end, pid, warnings);
	}
	globfree(&matches);
}
