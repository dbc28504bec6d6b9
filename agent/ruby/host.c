#include "agent/ruby/host.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "agent/core/linking/loaded_file.h"
#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/vm/cruby/cruby_threads.h"

static atomic_bool has_ended;

static void note_end(void *vm)
{
	has_ended = true;
}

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
	host->context_slot = cruby_find_context_slot(&vm, own_thread_pointer(), HOST_TLS_LIES_ABOVE);
	uint64_t context = memory_word(&memory, own_thread_pointer() - host->context_slot);
	if (!host->context_slot || !cruby_confirm_frames(&vm, context))
		return false;
	uint64_t thread = cruby_context_thread(&vm, context);
	host->main_ractor = cruby_thread_ractor(&vm, thread);
	host->knows_gvl = cruby_confirm_gvl(&vm, thread);
	host->vm = vm;
	host->vm.memory = NULL;
	return true;
}

bool ruby_host_find(struct ruby_host *host)
{
	const char *version = dlsym(RTLD_DEFAULT, "ruby_version");
	const uint64_t *initial_stack = dlsym(RTLD_DEFAULT, "__libc_stack_end");
	void (*at_exit)(void (*)(void *vm)) = dlsym(RTLD_DEFAULT, "ruby_vm_at_exit");
	*host = (struct ruby_host){
		.is_collecting = dlsym(RTLD_DEFAULT, "rb_during_gc"),
		.postpone = dlsym(RTLD_DEFAULT, "rb_postponed_job_register_one"),
		.zjit_entry = dlsym(RTLD_DEFAULT, "rb_zjit_entry"),
		.eval_main = (uintptr_t)dlsym(RTLD_DEFAULT, "rb_iseq_eval_main"),
		.initial_stack = initial_stack ? *initial_stack : 0,
	};
	if (host->is_collecting && host->postpone && at_exit &&
	    loaded_file_find(&host->file, host->eval_main) && confirm_layout(host)) {
		at_exit(note_end);
		return true;
	}
	agent_log("cannot confirm the layout of Ruby %s, so its stacks have native frames alone",
	          version ?: "here");
	return false;
}

void ruby_view_open(struct ruby_view *view, const struct ruby_host *host, bool catches_faults)
{
	*view = (struct ruby_view){host, host->vm, careful_reader_open(catches_faults)};
	view->memory = careful_memory(&view->reader);
	view->vm.memory = &view->memory;
}

void ruby_view_close(struct ruby_view *view)
{
	careful_reader_close(&view->reader);
}

uint64_t ruby_context_at(const struct ruby_view *view, uint64_t thread_pointer)
{
	uint64_t context = memory_word(&view->memory, thread_pointer - view->host->context_slot);
	return cruby_is_context(&view->vm, context) ? context : 0;
}

/* rb_during_gc is true for every thread, also for those that work on without the GVL. It crashes once the VM
 * has been freed, as the process exits. */
bool ruby_is_collecting(const struct ruby_view *view, uint64_t context)
{
	return view->host->knows_gvl &&
	       cruby_is_collector(&view->vm, cruby_context_thread(&view->vm, context)) && !has_ended &&
	       view->host->is_collecting();
}
