/* The threads of a pool have one name, or names that differ only in the number at their end. */
#pragma once

/* The name with "*" for that number, such as "http-nio-8080-exec-*", for the caller to free. */
char *thread_pool_name(const char *thread);
