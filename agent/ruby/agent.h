/* What Ruby calls when it has loaded jitagent.so. */
#pragma once

__attribute__((visibility("default"))) void Init_jitagent(void);
