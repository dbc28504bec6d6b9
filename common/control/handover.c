#include "common/control/handover.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/control/environment.h"
#include "common/control/note.h"

#define LIST_NAME "LD_PRELOAD"
#define SEPARATORS " :"
#define NO_AGENT "no agent is loaded there or below, since "

/* The kernel reads this much of a script's first line, and follows this many interpreters. */
enum { HEADER_SIZE = 256, MOST_INTERPRETERS = 4 };

const char *handover_entry(char *const *environment, size_t *length)
{
	const size_t name_length = strlen(PRELOAD_FILE);
	for (const char *at = environment_value(environment, LIST_NAME); at && *at; at += *length) {
		at += strspn(at, SEPARATORS);
		*length = strcspn(at, SEPARATORS);
		if (*length >= name_length && !memcmp(at + *length - name_length, PRELOAD_FILE, name_length))
			return at;
	}
	return NULL;
}

/* Room for any path that find_file can make. A thread may have too little stack to spare PATH_MAX. */
static size_t room_for(const char *folders, const char *name)
{
	return MIN(strlen(folders) + strlen(name) + sizeof("./"), PATH_MAX);
}

/* Finds a name as exec and the loader do: in a list of folders, unless it has a slash. `access` judges by the
 * real user and without capabilities, which are the rights that the new program will have. */
static const char *find_file(const char *folders, const char *name, int mode, char *room)
{
	if (strchr(name, '/') || !*folders)
		return access(name, mode) ? NULL : name;
	for (size_t length;; folders += length + 1) {
		length = strcspn(folders, ":");
		if (length + strlen(name) + sizeof("./") <= PATH_MAX) {
			char *end = length ? mempcpy(room, folders, length) : mempcpy(room, ".", 1);
			*end = '/';
			memcpy(end + 1, name, strlen(name) + 1);
			if (!access(room, mode))
				return room;
		}
		if (!folders[length])
			return NULL;
	}
}

/* The loader preloads nothing into such a program, and clears the variable. glibc's fstat is too new an
 * import. */
static bool gains_privileges(int fd)
{
	struct stat status;
	if (getuid() && fgetxattr(fd, "security.capability", NULL, 0) > 0)
		return true;
	return !syscall(SYS_fstat, fd, &status) &&
	       (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	        ((status.st_mode & S_ISGID) && status.st_gid != getgid())) &&
	       prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

static bool is_foreign(const char *elf_header)
{
	Elf64_Half machine;
	memcpy(&machine, elf_header + offsetof(Elf64_Ehdr, e_machine), sizeof(machine));
	return elf_header[EI_CLASS] != ELFCLASS64 || machine != HOST_MACHINE;
}

/* Why the program, or the interpreter that it names, cannot take the library. NULL if nothing says so. */
static const char *examine_program(const char *path)
{
	char header[HEADER_SIZE + 1];
	for (int i = 0; i <= MOST_INTERPRETERS; i++) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0)
			return NULL;
		ssize_t size = pread(fd, header, HEADER_SIZE, 0);
		header[MAX(size, 0)] = '\0';
		bool is_elf = size >= (ssize_t)sizeof(Elf32_Ehdr) && text_after(header, ELFMAG),
		     is_privileged = is_elf && gains_privileges(fd);
		close(fd);
		if (is_privileged)
			return "it is set-user-ID, set-group-ID or has capabilities";
		if (is_elf && is_foreign(header))
			return "it is not a 64-bit program for this processor";
		if (!text_after(header, "#!"))
			return NULL;
		char *interpreter = header + 2 + strspn(header + 2, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		path = interpreter;
	}
	return NULL;
}

struct obstacle {
	const char *reason; /* NULL if the program can load the library */
	bool is_about_library, is_worth_a_note;
};

static struct obstacle find_obstacle(const struct program_start *start, char *const *environment,
                                     const char *library)
{
	const char *program_folders =
		start->searches_path ? environment_value(environ, "PATH") ?: "/bin:/usr/bin" : "";
	const char *library_folders = environment_value(environment, "LD_LIBRARY_PATH") ?: "/lib";
	char room[MAX(room_for(program_folders, start->program ?: ""), room_for(library_folders, library))];
	/* This is ldd, whose list should be the program's own. */
	if (environment_value(environment, "LD_TRACE_LOADED_OBJECTS"))
		return (struct obstacle){"it is not run"};
	const char *program = start->program ? find_file(program_folders, start->program, X_OK, room) : NULL;
	const char *reason = program ? examine_program(program) : NULL;
	if (reason)
		return (struct obstacle){reason, false, true};
	if (find_file(library_folders, library, R_OK, room))
		return (struct obstacle){NULL};
	/* A shell tries each folder of its PATH in turn, and only the last try starts a program. */
	return (struct obstacle){errno == EACCES ? "its user cannot read " : "it cannot find ", true,
	                         program || !start->program};
}

/* Makes the call with another value for LD_PRELOAD, or without the variable if that is empty. */
static int call_with_list(const struct program_start *start, char *const *environment, char *variable)
{
	size_t count = 0, kept = 0;
	while (environment[count])
		count++;
	char *changed[count + 1];
	for (size_t i = 0; i < count; i++) {
		if (!variable_value(environment[i], LIST_NAME))
			changed[kept++] = environment[i];
		else if (*variable_value(variable, LIST_NAME))
			changed[kept++] = variable;
	}
	changed[kept] = NULL;
	return start->call(start, changed);
}

static int call_with_entry(const struct program_start *start, char *const *environment, const char *list,
                           const char *entry)
{
	char variable[sizeof(LIST_NAME "=:") + strlen(list) + strlen(entry)];
	stpcpy(stpcpy(stpcpy(stpcpy(variable, LIST_NAME "="), list), ":"), entry);
	return call_with_list(start, environment, variable);
}

static int call_without_entry(const struct program_start *start, char *const *environment, const char *list,
                              const char *entry, size_t length)
{
	char variable[sizeof(LIST_NAME "=") + strlen(list)];
	const char *rest = entry + length;
	if (entry > list)
		entry--;
	else
		rest += strspn(rest, SEPARATORS);
	stpcpy(mempcpy(stpcpy(variable, LIST_NAME "="), list, entry - list), rest);
	return call_with_list(start, environment, variable);
}

static void send_note(const struct program_start *start, char *const *environment, pid_t pid,
                      struct obstacle obstacle, const char *library)
{
	const char *first_argument = start->arguments ? start->arguments[0] : NULL;
	if (obstacle.is_worth_a_note)
		note_send(environment, pid, start->program ?: first_argument ?: "", NO_AGENT, obstacle.reason,
		          obstacle.is_about_library ? library : "", NULL);
}

int handover_run(const struct program_start *start, char *const *environment, const char *own_entry)
{
	size_t length = 0;
	const char *list = environment_value(environment, LIST_NAME),
		   *entry = handover_entry(environment, &length);
	bool was_overwritten =
		!entry && list && *list && *own_entry && environment_value(environment, "JITAGENT_OPTIONS");
	if (!entry && !was_overwritten)
		return start->call(start, environment);
	if (!entry)
		length = strlen(own_entry);
	char library[length + 1];
	*(char *)mempcpy(library, entry ?: own_entry, length) = '\0';

	int saved_errno = errno;
	struct obstacle obstacle = find_obstacle(start, environment, library);
	if (!start->child)
		send_note(start, environment, 0, obstacle, library);
	errno = saved_errno;
	int result;
	if (obstacle.reason && entry)
		result = call_without_entry(start, environment, list, entry, length);
	else if (!obstacle.reason && !entry)
		result = call_with_entry(start, environment, list, own_entry);
	else
		result = start->call(start, environment);
	if (start->child && !result)
		send_note(start, environment, *start->child, obstacle, library);
	return result;
}
