/* Puts our own function in the place of JNI_CreateJavaVM, however the program comes by that: through the
 * JDK's launcher, by linking with libjvm.so, or with dlopen and dlsym. */
#include <sys/mman.h>
#include <unistd.h>

#include "agent/core/imports.h"
#include "agent/core/loaded_file.h"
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

/* What dlsym finds from now on. The page keeps its other rights, so a refusal leaves all as it was. */
static void redirect_export(const struct dl_phdr_info *file, Elf64_Sym *symbol)
{
	uint64_t address = (uintptr_t)&symbol->st_value, page_size = getpagesize();
	void *page = (void *)(address - address % page_size);
	for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
	     segment++) {
		int rights = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
		             (segment->p_flags & PF_X ? PROT_EXEC : 0);
		if (segment->p_type != PT_LOAD ||
		    address - file->dlpi_addr - segment->p_vaddr >= segment->p_memsz ||
		    mprotect(page, page_size, rights | PROT_WRITE))
			continue;
		symbol->st_value = (uintptr_t)create_jvm - file->dlpi_addr;
		mprotect(page, page_size, rights);
	}
}

static int redirect_import(struct dl_phdr_info *file, size_t size, void *libjvm)
{
	if (file->dlpi_phdr != ((struct dl_phdr_info *)libjvm)->dlpi_phdr)
		import_divert(file, CREATOR_NAME, create_jvm);
	return 0;
}

static int examine(struct dl_phdr_info *file, size_t size, void *unused)
{
	if (exported_function(file, "JLI_Launch"))
		import_divert(file, "dlsym", launchers_dlsym);
	Elf64_Sym *creator = exported_function(file, CREATOR_NAME);
	/* A native image of GraalVM's has that function too, and is no JVM. */
	if (creator && exported_function(file, "JVM_GC") &&
	    take_creator((void *)(file->dlpi_addr + creator->st_value))) {
		redirect_export(file, creator);
		dl_iterate_phdr(redirect_import, file);
	}
	return 0;
}

void jvm_prepare(void)
{
	dl_iterate_phdr(examine, NULL);
	is_prepared = true;
}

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
