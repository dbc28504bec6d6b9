/* Makes the functions of a profile's two sides one where they are the same function, though a file has moved
 * to another folder, a library has another version, or an edit has shifted the lines. */
#pragma once

#include "convert/profile/profile.h"

/* Each site then has the function as the later side knows it. No more samples may be added. */
void align_functions(struct profile *profile);
