/* Matches up the functions of a profile's two sides, so that they can be compared even though a file has
 * moved to another directory, a library has another version, or an edit has shifted the lines. */
#pragma once

#include "convert/profile/profile.h"

/* Points the sites of each matched pair at one function, the later side's. No more samples may be added
 * afterwards. */
void align_functions(struct profile *profile);
