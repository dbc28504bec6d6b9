/* An agent must be built for the C library of its host, so there is a second set for musl. The preloaded
 * library chooses for a launched process, and the recorder for one that it attaches to. */
#pragma once

/* Part of the path of the dynamic loader that a musl program asks for. */
#define MUSL_LOADER "/ld-musl-"
/* The folder of that set, among jitstack's own files. */
#define MUSL_AGENTS_FOLDER "musl"
/* It follows an agent's variable in the name of the one that has the path of the same agent for musl. */
#define MUSL_VARIABLE_SUFFIX "_MUSL"
#define MUSL_REMEDY "build jitstack with musl-gcc installed, for agents that suit musl"
