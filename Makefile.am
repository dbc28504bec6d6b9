# One non-recursive build. docs/architecture.md describes the layers.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/include -DINSTALLED_LIBDIR='"$(libdir)"' \
	-DLIBDIR_FROM_BINDIR='"$(libdir:$(exec_prefix)/%=../%)"' \
	$(LIBELF_CFLAGS) $(LIBDW_CFLAGS) $(JSON_CFLAGS:-I%=-isystem %) $(ZSTD_CFLAGS) $(ZLIB_CFLAGS) $(CMOCKA_CFLAGS)
# Callbacks leave parameters unused, and a struct's omitted fields are meant to be zero.
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers $(WERROR_CFLAGS)

noinst_LTLIBRARIES = libbase.la libvm.la libcontrol.la libagent.la
EXTRA_DIST = CHANGELOG.md CONTRIBUTING.md LICENSE LICENSES README.md docs examples packaging scripts \
	tests/bench tests/minijit tests/system tests/truth tests/unit/unit.h
pkginclude_HEADERS = include/jitstack/jitdump.h include/jitstack/journal.h include/jitstack/v8_agent.h \
	include/jitstack/writer.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = agent/library/jitstack-writer.pc

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +

## Shared by the agents and the converter

libbase_la_SOURCES = \
	common/arch/aarch64/host.h \
	common/arch/host.h \
	common/arch/x86_64/host.h common/arch/x86_64/registers.h \
	common/base/alloc.c common/base/alloc.h \
	common/base/buffer.c common/base/buffer.h \
	common/base/clock.c common/base/clock.h \
	common/base/cursor.h \
	common/base/elf_image.c common/base/elf_image.h \
	common/base/error.c common/base/error.h \
	common/base/fingerprint.c common/base/fingerprint.h \
	common/base/hash.c common/base/hash.h \
	common/base/int_map.c common/base/int_map.h \
	common/base/intern.c common/base/intern.h \
	common/base/range_map.c common/base/range_map.h \
	common/base/sort.c common/base/sort.h \
	common/base/text.h \
	common/base/vector.h \
	common/base/warnings.c common/base/warnings.h

libvm_la_SOURCES = \
	common/vm/code_tables.c common/vm/code_tables.h \
	common/vm/memory.h
include common/vm/cpython/sources.am
include common/vm/cruby/sources.am
include common/vm/hotspot/sources.am
include common/vm/v8/sources.am

libcontrol_la_SOURCES = \
	common/control/allocation_pool.h \
	common/control/blocked_threads.h \
	common/control/environment.h \
	common/control/handover.c common/control/handover.h \
	common/control/message.c common/control/message.h \
	common/control/musl.h \
	common/control/note.c common/control/note.h \
	common/control/sample_pool.h \
	common/control/deep_copies.h \
	common/control/spool.h \
	common/jit/eh_frame.c common/jit/eh_frame.h \
	common/jit/records.c common/jit/records.h \
	common/jit/shared_frames.c common/jit/shared_frames.h \
	common/jit/stack_bases.c common/jit/stack_bases.h

## Agents. They link libc alone, export only their entry points, and stay loaded.

libagent_la_SOURCES = \
	agent/core/activity.c agent/core/activity.h \
	agent/core/control.c agent/core/control.h \
	agent/core/labels.c agent/core/labels.h \
	agent/core/log.c agent/core/log.h \
	agent/core/options.c agent/core/options.h \
	agent/core/own_fd.c agent/core/own_fd.h \
	agent/core/own_memory.c agent/core/own_memory.h \
	agent/core/process_start.c agent/core/process_start.h \
	agent/core/deep_copier.c agent/core/deep_copier.h \
	agent/core/record_file.c agent/core/record_file.h \
	agent/core/writer.c agent/core/writer.h \
	agent/core/linking/imports.c agent/core/linking/imports.h \
	agent/core/linking/interposition.c agent/core/linking/interposition.h \
	agent/core/linking/loaded_file.c agent/core/linking/loaded_file.h \
	agent/core/sampling/allocations.c agent/core/sampling/allocations.h \
	agent/core/sampling/blocked_threads.c agent/core/sampling/blocked_threads.h \
	agent/core/sampling/host_action.h \
	agent/core/sampling/chosen_threads.c agent/core/sampling/chosen_threads.h \
	agent/core/sampling/pool_writer.c agent/core/sampling/pool_writer.h \
	agent/core/sampling/sample_signal.c agent/core/sampling/sample_signal.h \
	agent/core/sampling/sampler.c agent/core/sampling/sampler.h \
	agent/core/sampling/thread_pointer.c agent/core/sampling/thread_pointer.h \
	agent/core/sampling/thread_starts.c agent/core/sampling/thread_starts.h \
	agent/core/sampling/thread_timers.c agent/core/sampling/thread_timers.h
include agent/core/side_stacks/sources.am

# Plain archives, so that an agent takes only the objects that it uses.
agent_archives = .libs/libagent.a .libs/libcontrol.a .libs/libvm.a .libs/libbase.a
agent_dependencies = libagent.la libcontrol.la libvm.la libbase.la
# Libtool would put the libraries first, where an old glibc's static part, with pthread_atfork, is passed over.
guest_ldflags = -Wl,-z,nodelete $(agent_archives:%=-Wl,%) $(AGENT_LIBS:%=-Wl,%)
agent_ldflags = -module -avoid-version -shared $(guest_ldflags)

lib_LTLIBRARIES = libjitstack-writer.la
libjitstack_writer_la_SOURCES = agent/library/writer.c
libjitstack_writer_la_LDFLAGS = -version-info 0:0:0 $(guest_ldflags) \
	-Wl,--version-script=$(srcdir)/agent/library/libjitstack-writer.map
libjitstack_writer_la_DEPENDENCIES = $(agent_dependencies) agent/library/libjitstack-writer.map
EXTRA_DIST += agent/library/libjitstack-writer.map

runtimes_preload_sources =
include agent/jvm/sources.am
include agent/v8/sources.am
include agent/ruby/sources.am
include agent/python/sources.am
include agent/preload/sources.am
include agent/musl.am

install-exec-local: agent/ruby/jitagent.la
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_PROGRAM) agent/ruby/.libs/jitagent.so '$(DESTDIR)$(pkglibdir)'

uninstall-local:
	rm -f '$(DESTDIR)$(pkglibdir)/jitagent.so' '$(DESTDIR)$(pkglibdir)'/__pycache__/jitstack_*.pyc

# The JVM finds a bare -agentpath:libjitagent.so through the dynamic loader's cache.
install-exec-hook:
	if test -z '$(DESTDIR)' && test "$$(id -u)" = 0; then PATH="$$PATH:/sbin" ldconfig || true; fi

## The converter, from the lowest layer up

if WITH_CONVERTER
noinst_LTLIBRARIES += libdebugger.la librecord.la libconvert.la
reading_libs = libconvert.la libvm.la libbase.la \
	$(BFD_LIBS) $(LIBDW_LIBS) $(LIBELF_LIBS) $(JSON_LIBS) $(ZSTD_LIBS) $(ZLIB_LIBS)
converter_libs = librecord.la libcontrol.la $(reading_libs)

libconvert_la_SOURCES =
include convert/io/sources.am
include convert/read/sources.am
include convert/arch/sources.am
include convert/source/sources.am
include convert/space/sources.am
include convert/unwind/sources.am
include convert/symbol/sources.am
include convert/runtime/sources.am
include convert/resolve/sources.am
include convert/profile/sources.am
include convert/analysis/sources.am
include convert/write/sources.am
include convert/report/sources.am
include convert/backtrace/sources.am
include convert/record/sources.am
include convert/debugger/sources.am
include convert/library/sources.am
include convert/cli/sources.am

bin_PROGRAMS = jitstack
jitstack_LDADD = $(converter_libs)

include packaging/sources.am
include tests/sources.am
endif
