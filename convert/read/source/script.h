/* A script as V8 held it, from a journal or from the VM's own memory. */
#pragma once

#include "common/vm/code_tables.h"
#include "convert/read/jit/record_scan.h"

struct script {
	struct script_facts facts;
	char *name;    /* as in frames: a file: URL has become its path */
	char *text;    /* empty unless it names a source map */
	bool has_code; /* the text is more than that comment */
};

/* Copies its arguments. */
struct script *script_new(const struct script_facts *facts, const char *name, const char *text);
/* NULL if the journal's record is malformed. */
struct script *script_parse(const struct record *record);
/* Takes a struct script, or NULL. */
void script_free(void *script);

/* Whether a file's content is the script's text. If that is known, the file may differ from it in the comment
 * that names the map, and may lack a wrapper that a loader put before the first line. */
bool script_is_text(const struct script *script, const char *text, size_t size);
/* How many bytes of such a wrapper the script's text has before this one, or -1 if it does not match. */
ptrdiff_t script_wrapper_size(const struct script *script, const char *text, size_t size);
