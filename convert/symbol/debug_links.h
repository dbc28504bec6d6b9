/* libbfd follows a file's links to other debug files by itself, and opens whatever lies there. */
#pragma once

#include "convert/read/elf_file.h"

/* False if a link may lead to a pipe or a device, on which libbfd would wait or read for ever. */
bool debug_links_are_safe(const struct elf_file *file);
