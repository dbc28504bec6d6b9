/* The source map of each script that frames lie in. It is the one in the script's own text, else the copy
 * that the recorder kept, else a file that still belongs to the script. A map is read, or warned of, once,
 * however many processes loaded its script. */
#pragma once

#include "common/base/int_map.h"
#include "convert/read/source/script.h"
#include "convert/read/source/script_text.h"
#include "convert/read/source/source_map.h"
#include "convert/space/origin.h"

struct script_map {
	struct source_map map;   /* empty if there is none */
	struct script_text text; /* what the map describes */
	/* How far V8's lines, and its columns on the first of them, are ahead of the map's. */
	uint32_t line_shift, column_shift;
	bool is_doubtful;        /* see found_map */
	bool is_named_as_source; /* one of the map's sources has the script's own path */
};

/* Zero it, and set the first field. */
struct script_maps {
	const struct origin *origin;
	struct int_map found; /* by the address of the script, or else of its path */
	struct intern_table identities;
	VECTOR(struct script_map *) maps; /* by the identity's id */
};

/* `script` is NULL if nothing is known of it. Both it and `path` must stay where they are. Never NULL. */
const struct script_map *script_maps_find(struct script_maps *maps, const char *path,
                                          const struct script *script);
void script_maps_free(struct script_maps *maps);
