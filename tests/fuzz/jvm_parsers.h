/* Fuzz targets for what a JVM hands over, which is in no file of a recording. Each prints what it finds. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int fuzz_smap(const uint8_t *bytes, size_t size);
int fuzz_hsperfdata(const uint8_t *bytes, size_t size);
