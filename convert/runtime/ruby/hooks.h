/* The functions in CRuby's struct runtime. convert/space/runtime.h gives their contracts. */
#pragma once

#include "convert/unwind/stepper.h"

enum step_result step_cruby(struct step *step);
