/* Pairs the paths that a profile names with the files below some folders, by how far their ends agree. */
#pragma once

#include "convert/profile/profile.h"

/* Sets `found`, from the string of each site's file to a path that the caller frees. A file with two equally
 * good matches gets "", since the wrong source is worse than none. */
void search_source_folders(const struct profile *profile, const struct name_list *folders,
                           struct int_map *found);
