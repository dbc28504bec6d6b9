/* The kernel tells no other thread's pointer, so it is found in what the C library keeps of each thread. */
#pragma once

#include <stdint.h>

/* 0 if it is not known. Only one thread may call it. */
uint64_t thread_pointer_of(int32_t tid);
