/* A JIT that writes a perf map and nothing else. `outer` calls `middle`, which calls `inner`, which calls
 * back into C or else loops by itself. Usage: bare_jit frame-pointers|no-frame-pointers */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define EMIT(text) (next = mempcpy(next, text, sizeof(text) - 1))

typedef void function(void);

static uint8_t *next;
static FILE *map;
static int keeps_frame_pointer;

__attribute__((noinline)) static void spin_in_c(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

static function *finish(const char *name, uint8_t *start)
{
	EMIT("\xc3"); /* ret */
	fprintf(map, "%lx %lx %s\n", (uintptr_t)start, next - start, name);
	return (function *)start;
}

static function *compile_leaf(const char *name)
{
	uint8_t *start = next;
	EMIT("\xb9\x00\x00\x04\x00\xff\xc9\x75\xfc"); /* mov ecx, 0x40000; 1: dec ecx; jnz 1b */
	return finish(name, start);
}

/* The frame's words are never written, so they hold what earlier calls left there. */
static function *compile_caller(const char *name, uint8_t words, function *first, function *second)
{
	uint8_t *start = next, size = (words * 2 + !keeps_frame_pointer) * 8;
	if (keeps_frame_pointer)
		EMIT("\x55\x48\x89\xe5"); /* push rbp; mov rbp, rsp */
	EMIT("\x48\x83\xec");             /* sub rsp, size */
	*next++ = size;
	for (function **callee = (function *[]){first, second, NULL}; *callee; callee++) {
		EMIT("\x48\xb8"); /* mov rax, callee; call rax */
		next = mempcpy(next, callee, sizeof(*callee));
		EMIT("\xff\xd0");
	}
	EMIT("\x48\x83\xc4"); /* add rsp, size */
	*next++ = size;
	if (keeps_frame_pointer)
		EMIT("\x5d"); /* pop rbp */
	return finish(name, start);
}

__attribute__((noinline)) static void enter(function *outer)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		outer();
}

int main(int count, char **arguments)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	next = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (count != 2 || !map || next == MAP_FAILED)
		return 1;
	keeps_frame_pointer = strcmp(arguments[1], "frame-pointers") == 0;
	function *inner = compile_caller("inner", 6, spin_in_c, compile_leaf("leaf"));
	function *outer = compile_caller("outer", 0, compile_caller("middle", 3, inner, NULL), NULL);
	fclose(map);
	enter(outer);
	return 0;
}
