#include "agent/ruby/host.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "common/base/alloc.h"

struct file_search {
	struct ruby_host *host;
	struct cruby_anchors *anchors;
};

static int match_file(struct dl_phdr_info *file, size_t size, void *context)
{
	struct file_search *search = context;
	uint64_t start = UINT64_MAX, end = 0;
	for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
	     segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		start = MIN(start, file->dlpi_addr + segment->p_vaddr);
		end = MAX(end, file->dlpi_addr + segment->p_vaddr + segment->p_memsz);
	}
	bool has_ruby = false;
	for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
	     segment++)
		has_ruby |= segment->p_type == PT_LOAD &&
		            search->host->eval_main - file->dlpi_addr - segment->p_vaddr < segment->p_memsz;
	if (has_ruby) {
		search->host->file = *file;
		search->anchors->data_start = start;
		search->anchors->data_end = end;
	}
	return has_ruby;
}

static uint64_t thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

static bool confirm_layout(struct ruby_host *host, const struct cruby_anchors *anchors)
{
	AUTO_FREE struct copied_pages *pages = calloc(1, sizeof(*pages));
	struct memory memory = copied_memory(pages);
	struct cruby vm;
	if (!pages || !cruby_identify(&vm, &memory, anchors))
		return false;
	host->context_slot = cruby_find_context_slot(&vm, thread_pointer());
	if (!host->context_slot ||
	    !cruby_confirm_frames(&vm, memory_word(&memory, thread_pointer() - host->context_slot)))
		return false;
	host->vm = vm;
	host->vm.memory = NULL;
	return true;
}

bool ruby_host_find(struct ruby_host *host)
{
	struct cruby_anchors anchors = {(uintptr_t)dlsym(RTLD_DEFAULT, "ruby_api_version"),
	                                (uintptr_t)dlsym(RTLD_DEFAULT, "rb_cArray")};
	const char *version = dlsym(RTLD_DEFAULT, "ruby_version");
	*host = (struct ruby_host){
		.is_collecting = dlsym(RTLD_DEFAULT, "rb_during_gc"),
		.postpone = dlsym(RTLD_DEFAULT, "rb_postponed_job_register_one"),
		.zjit_entry = dlsym(RTLD_DEFAULT, "rb_zjit_entry"),
		.eval_main = (uintptr_t)dlsym(RTLD_DEFAULT, "rb_iseq_eval_main"),
	};
	if (host->is_collecting && host->postpone &&
	    dl_iterate_phdr(match_file, &(struct file_search){host, &anchors}) &&
	    confirm_layout(host, &anchors))
		return true;
	agent_log("cannot confirm the layout of Ruby %s, so its stacks have native frames alone",
	          version ?: "here");
	return false;
}

struct cruby_frames ruby_current_frames(const struct ruby_host *host, const struct cruby *vm)
{
	return cruby_frames_of(vm, memory_word(vm->memory, thread_pointer() - host->context_slot));
}
