/* Puts our own function in the place of JNI_CreateJavaVM, however the program comes by that: through the
 * JDK's launcher, by linking with libjvm.so, or with dlopen and dlsym. */
#include "agent/core/linking/imports.h"
#include "agent/core/linking/loaded_file.h"
#include "agent/preload/jvm_start.h"
#include "agent/preload/preload.h"
#include "common/base/text.h"

#define CREATOR_NAME "JNI_CreateJavaVM"

static jvm_creator *jvms_own_creator;
static bool is_prepared;

static int32_t create_jvm(void **vm, void **jni, struct jvm_arguments *arguments)
{
	return jvm_start_with_agent(jvms_own_creator, vm, jni, arguments);
}

/* False unless the function is the first JVM's. OpenJ9's libjvm.so loads a second one, and passes calls on.
 */
static bool take_creator(jvm_creator *function)
{
	jvms_own_creator = jvms_own_creator ?: function;
	return jvms_own_creator == function;
}

static void *launchers_dlsym(void *library, const char *name)
{
	void *(*look_up)(void *, const char *) = next_function("dlsym");
	void *symbol = look_up(library, name);
	return symbol && text_equal(name, CREATOR_NAME) && take_creator(symbol) ? (void *)create_jvm : symbol;
}

static int redirect_import(struct dl_phdr_info *file, size_t size, void *libjvm)
{
	if (file->dlpi_phdr != ((struct dl_phdr_info *)libjvm)->dlpi_phdr)
		import_divert(file, CREATOR_NAME, create_jvm);
	return 0;
}

static int examine(struct dl_phdr_info *file, size_t size, void *unused)
{
	if (loaded_file_export(file, "JLI_Launch", NULL))
		import_divert(file, "dlsym", launchers_dlsym);
	const Elf64_Sym *creator = loaded_file_export(file, CREATOR_NAME, NULL);
	/* A native image of GraalVM's has that function too, and is no JVM. */
	if (creator && loaded_file_export(file, "JVM_GC", NULL) &&
	    take_creator((void *)(file->dlpi_addr + creator->st_value))) {
		/* This is what dlsym finds from now on. */
		loaded_file_write(file, &creator->st_value, (uintptr_t)create_jvm - file->dlpi_addr);
		dl_iterate_phdr(redirect_import, file);
	}
	return 0;
}

static void prepare(void)
{
	dl_iterate_phdr(examine, NULL);
	is_prepared = true;
}

const struct agent_loader jvm_loader = {.prepare = prepare};

/* With glibc every library calls this, if it exists, as it is initialised: it is meant for gprof. That tells
 * us of a dlopen without standing in for it, which would change where it searches. musl has no such call, so
 * there only the launcher and programs that are linked with libjvm.so are seen. */
EXPORT void __gmon_start__(void); /* NOLINT */

void __gmon_start__(void) /* NOLINT */
{
	struct dl_phdr_info file;
	if (is_prepared && loaded_file_find(&file, (uintptr_t)__builtin_return_address(0)))
		examine(&file, sizeof(file), NULL);
}
