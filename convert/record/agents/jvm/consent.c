#include "convert/record/agents/jvm/consent.h"

#include <fnmatch.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_flags.h"
#include "convert/backtrace/inspection.h"
#include "convert/record/agents/jvm/hsperfdata.h"
#include "convert/record/attach/traits.h"

#define FLAG "DisableAttachMechanism"

enum consent { CONSENT_UNKNOWN, CONSENT_GIVEN, CONSENT_REFUSED };
enum { LARGEST_HSPERFDATA = 2 << 20 };

/* Opens the first mapped file whose path matches. -1 if there is none, or it has been deleted. */
static int open_mapped_file(const struct target *target, const char *pattern)
{
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(target->pid);
	vector_each (mapping, &mappings)
		if (!fnmatch(pattern, mapping->path, 0))
			return target_open_file(target, mapping->path);
	return -1;
}

static enum consent ask_hsperfdata(const struct target *target)
{
	AUTO_FREE char *pattern = xformat("*/hsperfdata_*/%d", target->status.own_pid);
	AUTO_CLOSE int file = open_mapped_file(target, pattern);
	AUTO_FREE char *bytes = xcalloc(LARGEST_HSPERFDATA, 1);
	ssize_t size = file < 0 ? 0 : read(file, bytes, LARGEST_HSPERFDATA);
	const char *capabilities = hsperfdata_string(bytes, MAX(size, 0), "sun.rt.jvmCapabilities");
	if (!capabilities)
		return CONSENT_UNKNOWN;
	return *capabilities == '1' ? CONSENT_GIVEN : CONSENT_REFUSED;
}

static enum consent ask_memory(const struct target *target)
{
	CLEANUP(inspection_close) struct inspection inspection;
	struct error *error = inspection_open(&inspection, NULL, target->pid, NULL);
	struct vm_file file;
	struct hotspot_layout layout;
	struct hotspot vm = {&layout, &inspection.memory.memory};
	struct hotspot_flag flag = {0};
	if (!error && vm_file_find(&file, &inspection.memory, "libjvm.so", "gHotSpotVMStructs") &&
	    hotspot_layout_read(&layout, vm.memory, vm_file_lookup, &file))
		flag = hotspot_find_flag(&vm, FLAG);
	error_free(error);
	if (!flag.address)
		return CONSENT_UNKNOWN;
	return flag.is_on ? CONSENT_REFUSED : CONSENT_GIVEN;
}

static struct elf_file *open_libjvm(const struct target *target)
{
	AUTO_CLOSE int file = open_mapped_file(target, "*/libjvm.so");
	return file < 0 ? NULL : elf_file_open_fd(file);
}

/* The last word on the flag counts. One that names a file of options may hide another. */
static void weigh_options(const char *words, size_t size, enum consent *consent)
{
	for (const char *at = words; at < words + size; at++) {
		bool starts_word = at == words || strchr(" \t\n'\"", at[-1]);
		if (text_after(at, "-XX:+" FLAG))
			*consent = CONSENT_REFUSED;
		else if (text_after(at, "-XX:-" FLAG))
			*consent = CONSENT_GIVEN;
		else if ((starts_word && *at == '@') || text_after(at, "-XX:VMOptionsFile="))
			*consent = CONSENT_UNKNOWN;
		/* A flags file yields to every option, wherever that stands. */
		else if (text_after(at, "-XX:Flags="))
			*consent = *consent == CONSENT_REFUSED ? CONSENT_REFUSED : CONSENT_UNKNOWN;
	}
}

static void weigh_variable(const char *variables, size_t size, const char *prefix, enum consent *consent)
{
	for (const char *at = variables, *value; at < variables + size; at += strlen(at) + 1)
		if ((value = text_after(at, prefix)))
			weigh_options(value, strlen(value), consent);
}

/* For where Yama keeps us out of its memory. Only the JDK's own launcher shows all of the options. */
static enum consent ask_options(const struct target *target)
{
	size_t size = 0, arguments_size = 0;
	AUTO_FREE char *variables = proc_read(target->pid, "environ", &size),
		       *arguments = proc_read(target->pid, "cmdline", &arguments_size);
	struct elf_file *library = open_libjvm(target);
	bool is_hotspot = library && elf_file_find_export(library, "gHotSpotVMStructs");
	elf_file_close(library);
	if (!is_hotspot || !variables || !arguments || !text_equal(path_last_part(arguments), "java") ||
	    !target_has_library(target, "libjli.so*"))
		return CONSENT_UNKNOWN;
	enum consent consent = CONSENT_GIVEN;
	weigh_variable(variables, size, "JAVA_TOOL_OPTIONS=", &consent);
	weigh_variable(variables, size, "JDK_JAVA_OPTIONS=", &consent);
	weigh_options(arguments, arguments_size, &consent);
	weigh_variable(variables, size, "_JAVA_OPTIONS=", &consent);
	return consent;
}

struct error *jvm_check_consent(const struct target *target)
{
	enum consent consent = ask_hsperfdata(target) ?: ask_memory(target) ?: ask_options(target);
	if (consent == CONSENT_REFUSED)
		return error_new(NULL, "the JVM runs with -XX:+DisableAttachMechanism");
	if (consent == CONSENT_UNKNOWN)
		return error_new(
			NULL,
			"cannot tell whether the JVM allows attaching, since neither its hsperfdata nor its flags can be read");
	return NULL;
}

/* No version number tells, since vendors took the fix at different times. JDK 8's has no log message, and a
 * stripped library has no symbol. */
bool jvm_can_restart_listener(const struct target *target)
{
	static const char message[] = "Restart Attach Listener";
	struct elf_file *library = open_libjvm(target);
	Elf_Scn *section = library ? elf_file_section(library, ".rodata", NULL) : NULL;
	const Elf_Data *constants = section ? elf_getdata(section, NULL) : NULL;
	bool can = constants &&
	           (memmem(constants->d_buf, constants->d_size, message, strlen(message)) ||
	            elf_file_find_symbol(library, "_ZN14AttachListener17check_socket_fileEv", NULL));
	elf_file_close(library);
	return can;
}
