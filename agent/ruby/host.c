#include "agent/ruby/host.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "agent/core/linking/loaded_file.h"
#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "common/base/alloc.h"

static void place_file(const struct dl_phdr_info *file, struct cruby_anchors *anchors)
{
	anchors->file_start = anchors->data_start = UINT64_MAX;
	for (size_t i = 0; i < file->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &file->dlpi_phdr[i];
		uint64_t start = file->dlpi_addr + segment->p_vaddr;
		if (segment->p_type != PT_LOAD)
			continue;
		anchors->file_start = MIN(anchors->file_start, start);
		if (!(segment->p_flags & PF_W))
			continue;
		anchors->data_start = MIN(anchors->data_start, start);
		anchors->data_end = MAX(anchors->data_end, start + segment->p_memsz);
	}
}

static uint64_t thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

static bool confirm_layout(struct ruby_host *host)
{
	struct cruby_anchors anchors = {(uintptr_t)dlsym(RTLD_DEFAULT, "ruby_api_version"),
	                                (uintptr_t)dlsym(RTLD_DEFAULT, "rb_cArray")};
	place_file(&host->file, &anchors);
	AUTO_FREE struct copied_pages *pages = calloc(1, sizeof(*pages));
	struct memory memory = copied_memory(pages);
	struct cruby vm;
	if (!pages || !cruby_identify(&vm, &memory, &anchors))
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
	const char *version = dlsym(RTLD_DEFAULT, "ruby_version");
	*host = (struct ruby_host){
		.is_collecting = dlsym(RTLD_DEFAULT, "rb_during_gc"),
		.postpone = dlsym(RTLD_DEFAULT, "rb_postponed_job_register_one"),
		.zjit_entry = dlsym(RTLD_DEFAULT, "rb_zjit_entry"),
		.eval_main = (uintptr_t)dlsym(RTLD_DEFAULT, "rb_iseq_eval_main"),
	};
	if (host->is_collecting && host->postpone && loaded_file_find(&host->file, host->eval_main) &&
	    confirm_layout(host))
		return true;
	agent_log("cannot confirm the layout of Ruby %s, so its stacks have native frames alone",
	          version ?: "here");
	return false;
}

struct cruby_frames ruby_current_frames(const struct ruby_host *host, const struct cruby *vm)
{
	return cruby_frames_of(vm, memory_word(vm->memory, thread_pointer() - host->context_slot));
}
