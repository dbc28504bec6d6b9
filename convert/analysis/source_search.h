/* Finds the source files of a profile below some directories. A path is paired with the file that shares the
 * most trailing components with it. */
#pragma once

#include "convert/profile/profile.h"

/* Sets `found`, from the string of each site's file to a path that the caller frees. A file with two equally
 * good matches gets "", since the wrong source is worse than none. */
void search_source_folders(const struct profile *profile, const struct name_list *folders,
                           struct int_map *found);
