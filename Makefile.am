# One non-recursive build. Each layer is a convenience library; docs/architecture.md describes them.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/include -DINSTALLED_LIBDIR='"$(libdir)"' \
	$(LIBELF_CFLAGS) $(LIBDW_CFLAGS) $(JSON_CFLAGS:-I%=-isystem %) $(ZSTD_CFLAGS) $(ZLIB_CFLAGS) $(CMOCKA_CFLAGS)
# Callbacks leave parameters unused, and a struct's omitted fields are meant to be zero.
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers $(WERROR_CFLAGS)

noinst_LTLIBRARIES = libbase.la libvm.la libcontrol.la libagent.la $(converter_layers)
converter_layers = librecord.la libwrite.la libprofile.la libsymbol.la libunwind.la libspace.la libread.la
converter_libs = $(converter_layers) libcontrol.la libvm.la libbase.la \
	$(BFD_LIBS) $(LIBDW_LIBS) $(LIBELF_LIBS) $(JSON_LIBS) $(ZSTD_LIBS) $(ZLIB_LIBS)

pkginclude_HEADERS = include/jitstack/jitdump.h include/jitstack/journal.h include/jitstack/v8_agent.h

## Shared by the agents and the converter

libbase_la_SOURCES = \
	common/base/alloc.c common/base/alloc.h \
	common/base/buffer.c common/base/buffer.h \
	common/base/clock.h \
	common/base/cursor.h \
	common/base/elf_image.c common/base/elf_image.h \
	common/base/error.c common/base/error.h \
	common/base/hash.c common/base/hash.h \
	common/base/int_map.c common/base/int_map.h \
	common/base/intern.c common/base/intern.h \
	common/base/range_map.c common/base/range_map.h \
	common/base/sort.c common/base/sort.h \
	common/base/text.h \
	common/base/vector.h \
	common/base/warnings.c common/base/warnings.h

libvm_la_SOURCES = \
	common/vm/cruby_frames.c common/vm/cruby_frames.h \
	common/vm/cruby_objects.c common/vm/cruby_objects.h \
	common/vm/hotspot_code.c common/vm/hotspot_code.h \
	common/vm/hotspot_structs.c common/vm/hotspot_structs.h \
	common/vm/java_names.c common/vm/java_names.h \
	common/vm/memory.h \
	common/vm/v8_code.c common/vm/v8_code.h \
	common/vm/v8_names.h \
	common/vm/v8_objects.c common/vm/v8_objects.h \
	common/vm/v8_translation.c common/vm/v8_translation.h

libcontrol_la_SOURCES = \
	common/control/message.c common/control/message.h \
	common/control/sample_pool.h \
	common/control/spool.h

## Agents. They link libc alone, export only their entry points, and stay loaded.

libagent_la_SOURCES = \
	agent/core/activity.c agent/core/activity.h \
	agent/core/context_x86_64.h \
	agent/core/control.c agent/core/control.h \
	agent/core/eh_frame_x86_64.c agent/core/eh_frame_x86_64.h \
	agent/core/log.c agent/core/log.h \
	agent/core/options.c agent/core/options.h \
	agent/core/own_fd.c agent/core/own_fd.h \
	agent/core/own_memory.c agent/core/own_memory.h \
	agent/core/record_file.c agent/core/record_file.h \
	agent/core/records.c agent/core/records.h \
	agent/core/sampler.c agent/core/sampler.h \
	agent/core/thread_timers.c agent/core/thread_timers.h \
	agent/core/writer.c agent/core/writer.h

# Plain archives, so that an agent takes only the objects that it uses.
agent_archives = .libs/libagent.a .libs/libcontrol.a .libs/libvm.a .libs/libbase.a
agent_dependencies = libagent.la libcontrol.la libvm.la libbase.la
agent_ldflags = -module -avoid-version -shared -Wl,-z,nodelete $(agent_archives:%=-Wl,%)

if HAVE_JDK
lib_LTLIBRARIES = libjitagent.la
libjitagent_la_SOURCES = \
	agent/jvm/agent.c \
	agent/jvm/classes.c agent/jvm/classes.h \
	agent/jvm/compiled.c agent/jvm/compiled.h \
	agent/jvm/internals.c agent/jvm/internals.h \
	agent/jvm/method_cache.c agent/jvm/method_cache.h \
	agent/jvm/methods.c agent/jvm/methods.h \
	agent/jvm/stubs.c agent/jvm/stubs.h
libjitagent_la_CPPFLAGS = $(AM_CPPFLAGS) $(JDK_CPPFLAGS)
libjitagent_la_LDFLAGS = $(agent_ldflags)
libjitagent_la_LIBADD = $(AGENT_LIBS)
libjitagent_la_DEPENDENCIES = $(agent_dependencies)
endif

pkglib_LTLIBRARIES = agent/v8/jitagent.la
agent_v8_jitagent_la_SOURCES = \
	agent/v8/agent.c \
	agent/v8/code_map.c agent/v8/code_map.h \
	agent/v8/event.h \
	agent/v8/host.c agent/v8/host.h \
	agent/v8/isolates.c agent/v8/isolates.h \
	agent/v8/load_indexes.c agent/v8/load_indexes.h \
	agent/v8/maglev.c \
	agent/v8/node_api.c agent/v8/node_api.h \
	agent/v8/public_lines.c agent/v8/public_lines.h \
	agent/v8/recorder.c agent/v8/recorder.h \
	agent/v8/symbols.c agent/v8/symbols.h \
	agent/v8/tiers.c agent/v8/tiers.h \
	agent/v8/unlisted.c agent/v8/unlisted.h
agent_v8_jitagent_la_LDFLAGS = $(agent_ldflags) -shrext .node
agent_v8_jitagent_la_LIBADD = $(AGENT_LIBS)
agent_v8_jitagent_la_DEPENDENCIES = $(agent_dependencies)

# Libtool would install two files named jitagent.la, so the hook is installed by its shared object alone.
noinst_LTLIBRARIES += agent/ruby/jitagent.la
agent_ruby_jitagent_la_SOURCES = \
	agent/ruby/agent.c \
	agent/ruby/careful_memory.h \
	agent/ruby/careful_memory_x86_64.c \
	agent/ruby/code_loads.h \
	agent/ruby/code_loads_x86_64.c \
	agent/ruby/code_watch.c agent/ruby/code_watch.h \
	agent/ruby/exec.c agent/ruby/exec.h \
	agent/ruby/functions.c agent/ruby/functions.h \
	agent/ruby/host.c agent/ruby/host.h \
	agent/ruby/imports.c agent/ruby/imports.h \
	agent/ruby/signals.c agent/ruby/signals.h \
	agent/ruby/stacks.c agent/ruby/stacks.h
agent_ruby_jitagent_la_LDFLAGS = $(agent_ldflags) -rpath $(pkglibdir)
agent_ruby_jitagent_la_LIBADD = $(AGENT_LIBS)
agent_ruby_jitagent_la_DEPENDENCIES = $(agent_dependencies)

install-exec-local: agent/ruby/jitagent.la
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) agent/ruby/.libs/jitagent.so '$(DESTDIR)$(pkglibdir)'

uninstall-local:
	rm -f '$(DESTDIR)$(pkglibdir)/jitagent.so'

# The JVM finds a bare -agentpath:libjitagent.so through the dynamic loader's cache.
install-exec-hook:
	if test -z '$(DESTDIR)' && test "$$(id -u)" = 0; then PATH="$$PATH:/sbin" ldconfig || true; fi

## The converter, from the lowest layer up

libread_la_SOURCES = \
	convert/read/build_id.h \
	convert/read/elf_file.c convert/read/elf_file.h \
	convert/read/file.c convert/read/file.h \
	convert/read/jitdump.c convert/read/jitdump.h \
	convert/read/jitdump_index.c \
	convert/read/journal.c convert/read/journal.h \
	convert/read/journal_records.c \
	convert/read/journal_stacks.c convert/read/journal_stacks.h \
	convert/read/map_times.c convert/read/map_times.h \
	convert/read/mapping_names.c convert/read/mapping_names.h \
	convert/read/perf_format.h \
	convert/read/perf_header.c convert/read/perf_header.h \
	convert/read/perf_map.c convert/read/perf_map.h \
	convert/read/perf_order.c convert/read/perf_order.h \
	convert/read/perf_reader.c convert/read/perf_reader.h \
	convert/read/perf_record.c convert/read/perf_record.h \
	convert/read/perf_stream.c convert/read/perf_stream.h \
	convert/read/proc.c convert/read/proc.h \
	convert/read/record_scan.c convert/read/record_scan.h \
	convert/read/source_map.c convert/read/source_map.h \
	convert/read/url.c convert/read/url.h \
	convert/read/window.c convert/read/window.h

libspace_la_SOURCES = \
	convert/space/code.c convert/space/code.h \
	convert/space/code_feed.c convert/space/code_feed.h \
	convert/space/jit_files.c convert/space/jit_files.h \
	convert/space/kept_files.c convert/space/kept_files.h \
	convert/space/module.c convert/space/module.h \
	convert/space/origin.c convert/space/origin.h \
	convert/space/process.c convert/space/process.h \
	convert/space/space.c convert/space/space.h

libunwind_la_SOURCES = \
	convert/unwind/cfi.c convert/unwind/cfi.h \
	convert/unwind/cruby.c \
	convert/unwind/cruby_entry.c convert/unwind/cruby_entry.h \
	convert/unwind/decode_x86_64.c convert/unwind/decode_x86_64.h \
	convert/unwind/dwarf_expression.c convert/unwind/dwarf_expression.h \
	convert/unwind/hotspot.c convert/unwind/hotspot.h \
	convert/unwind/hotspot_checks.c \
	convert/unwind/hotspot_interpreter.c \
	convert/unwind/interleave.c convert/unwind/interleave.h \
	convert/unwind/native.c \
	convert/unwind/registers_x86_64.c convert/unwind/registers_x86_64.h \
	convert/unwind/run_ahead.h \
	convert/unwind/run_ahead_x86_64.c \
	convert/unwind/stepper.c convert/unwind/stepper.h \
	convert/unwind/v8.c \
	convert/unwind/walk.c convert/unwind/walk.h

libsymbol_la_SOURCES = \
	convert/symbol/binutils.c convert/symbol/binutils.h \
	convert/symbol/elf_symbols.c convert/symbol/elf_symbols.h \
	convert/symbol/frame.c convert/symbol/frame.h \
	convert/symbol/jit.c convert/symbol/jit.h \
	convert/symbol/jit_lines.c convert/symbol/jit_lines.h \
	convert/symbol/kallsyms_cache.c convert/symbol/kallsyms_cache.h \
	convert/symbol/kernel.c convert/symbol/kernel.h \
	convert/symbol/names.c convert/symbol/names.h \
	convert/symbol/names_jvm.c \
	convert/symbol/names_v8.c \
	convert/symbol/native.c convert/symbol/native.h \
	convert/symbol/original.c convert/symbol/original.h \
	convert/symbol/plt.c convert/symbol/plt.h \
	convert/symbol/ruby.c convert/symbol/ruby.h \
	convert/symbol/symbolizer.c convert/symbol/symbolizer.h \
	convert/symbol/v8_rows.c convert/symbol/v8_rows.h

libprofile_la_SOURCES = \
	convert/profile/health.c convert/profile/health.h \
	convert/profile/idle.c convert/profile/idle.h \
	convert/profile/sample.h \
	convert/profile/sample_ruby.c convert/profile/sample_ruby.h \
	convert/profile/sample_stack.c convert/profile/sample_stack.h \
	convert/profile/session.c convert/profile/session.h

libwrite_la_SOURCES = \
	convert/write/asset.h \
	convert/write/escape.c convert/write/escape.h \
	convert/write/folded.c \
	convert/write/format.c convert/write/format.h \
	convert/write/jsonl.c \
	convert/write/labels.c convert/write/labels.h \
	convert/write/output.c convert/write/output.h \
	convert/write/perf_encoding.c convert/write/perf_encoding.h \
	convert/write/perf_map.c convert/write/perf_map.h \
	convert/write/script.c \
	convert/write/svg.c \
	convert/write/dump/dump.c convert/write/dump/dump.h \
	convert/write/dump/jitdump_check.c \
	convert/write/dump/jitdump_list.c \
	convert/write/dump/journal_list.c \
	convert/write/dump/listing.c convert/write/dump/listing.h \
	convert/write/dump/perf_map_list.c \
	convert/write/inject/catalog.c convert/write/inject/catalog.h \
	convert/write/inject/dwarf_lines.c convert/write/inject/dwarf_lines.h \
	convert/write/inject/inject.c convert/write/inject/inject.h \
	convert/write/inject/perf_view.c convert/write/inject/perf_view.h \
	convert/write/inject/perf_writer.c convert/write/inject/perf_writer.h \
	convert/write/inject/shard.c convert/write/inject/shard.h \
	convert/write/inject/shard_folder.c convert/write/inject/shard_folder.h
convert/write/svg.lo: convert/write/svg.js

librecord_la_SOURCES = \
	convert/record/agent_files.c convert/record/agent_files.h \
	convert/record/agents.c convert/record/agents.h \
	convert/record/checkup.c convert/record/checkup.h \
	convert/record/copying.c convert/record/copying.h \
	convert/record/data_file.c convert/record/data_file.h \
	convert/record/event.c convert/record/event.h \
	convert/record/folder.c convert/record/folder.h \
	convert/record/jit_watch.c convert/record/jit_watch.h \
	convert/record/keeper.c convert/record/keeper.h \
	convert/record/kernel_names.c convert/record/kernel_names.h \
	convert/record/launch.c convert/record/launch.h \
	convert/record/links.c convert/record/links.h \
	convert/record/made_records.c convert/record/made_records.h \
	convert/record/map_copy.c convert/record/map_copy.h \
	convert/record/perf_sampler.c convert/record/perf_sampler.h \
	convert/record/recorder.c convert/record/recorder.h \
	convert/record/recording.c convert/record/recording.h \
	convert/record/rings.c convert/record/rings.h \
	convert/record/target.c convert/record/target.h \
	convert/record/timer_feed.c convert/record/timer_feed.h \
	convert/record/traps.c convert/record/traps.h \
	convert/record/attach/attach.c convert/record/attach/attach.h \
	convert/record/attach/injectors.h \
	convert/record/attach/inspector.c convert/record/attach/inspector.h \
	convert/record/attach/jvm.c \
	convert/record/attach/listeners.c convert/record/attach/listeners.h \
	convert/record/attach/node.c \
	convert/record/attach/ruby.c \
	convert/record/attach/stream.c convert/record/attach/stream.h

bin_PROGRAMS = jitstack
jitstack_SOURCES = \
	convert/cli/cli.h \
	convert/cli/convert.c \
	convert/cli/ctl.c \
	convert/cli/doctor.c \
	convert/cli/dump.c \
	convert/cli/inject.c \
	convert/cli/main.c \
	convert/cli/messages.c \
	convert/cli/options.c \
	convert/cli/path.c \
	convert/cli/perfmap.c \
	convert/cli/progress.c \
	convert/cli/record.c
jitstack_LDADD = $(converter_libs)

## Tests. `make check` runs the unit tests; scripts/test runs them all.

if HAVE_CMOCKA
check_PROGRAMS = \
	tests/unit/agent_test \
	tests/unit/base_test \
	tests/unit/names_test \
	tests/unit/read_test \
	tests/unit/x86_64_test
LDADD = libagent.la $(converter_libs) $(CMOCKA_LIBS) $(AGENT_LIBS)
TESTS = $(check_PROGRAMS)
endif

EXTRA_DIST = convert/write/svg.js tests/unit/unit.h LICENSE LICENSES README.md docs examples scripts \
	tests/bench tests/minijit tests/system tests/truth
