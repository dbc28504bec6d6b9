AC_PREREQ([2.69])
AC_INIT([jitstack], [0.1.0])
AC_CONFIG_SRCDIR([convert/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host_cpu], [x86_64 | aarch64], [], [AC_MSG_ERROR([jitstack is for x86-64 and aarch64, not $host_cpu])])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

AC_ARG_VAR([FUZZER_LIBS], [libFuzzer, for the fuzz targets])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

dnl MISSING(library, Debian package, Fedora package)
m4_define([MISSING], [AC_MSG_ERROR([$1 is missing: install $2 (Debian, Ubuntu) or $3 (Fedora)])])
m4_ifndef([PKG_PROG_PKG_CONFIG],
          [m4_fatal([pkg-config is missing: install pkg-config (Debian) or pkgconf-pkg-config (Fedora)])])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([converter],
              [AS_HELP_STRING([--disable-converter], [build only the agents and the writer, which need libc alone])],
              [], [enable_converter=yes])
AS_IF([test "$enable_converter" = yes], [
	PKG_CHECK_MODULES([LIBELF], [libelf], [], [MISSING([libelf], [libelf-dev], [elfutils-libelf-devel])])
	PKG_CHECK_MODULES([LIBDW], [libdw], [], [MISSING([libdw], [libdw-dev], [elfutils-devel])])
	PKG_CHECK_MODULES([JSON], [json-c >= 0.14], [], [MISSING([json-c], [libjson-c-dev], [json-c-devel])])
	PKG_CHECK_MODULES([ZSTD], [libzstd], [], [MISSING([libzstd], [libzstd-dev], [libzstd-devel])])
	PKG_CHECK_MODULES([ZLIB], [zlib], [], [MISSING([zlib], [zlib1g-dev], [zlib-devel])])
	PKG_CHECK_MODULES([CURL], [libcurl], [], [MISSING([libcurl], [libcurl4-openssl-dev], [libcurl-devel])])
	AC_CHECK_HEADER([bfd.h], [], [MISSING([libbfd], [binutils-dev], [binutils-devel])], [AC_INCLUDES_DEFAULT])
	AC_CHECK_LIB([bfd], [bfd_openr], [:], [MISSING([libbfd], [binutils-dev], [binutils-devel])])
	AC_CHECK_LIB([opcodes], [disassembler], [:], [MISSING([libopcodes], [binutils-dev], [binutils-devel])], [-lbfd])
	AC_CHECK_DECLS([dis_style_text], [], [], [[#include <dis-asm.h>]])
	AC_SUBST([BFD_LIBS], ["-lopcodes -lbfd -lm"])
	PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
])
AM_CONDITIONAL([WITH_CONVERTER], [test "$enable_converter" = yes])
AM_CONDITIONAL([HOST_IS_X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([CAN_RUN_PROGRAM], [test "$cross_compiling" = no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_VAR([MUSL_CC], [the compiler for a second set of agents, for musl (default: musl-gcc if it is there; no for none)])
AS_IF([test "$cross_compiling" = no], [AC_CHECK_PROGS([MUSL_CC], [musl-gcc])])
AM_CONDITIONAL([HAVE_MUSL], [test "${MUSL_CC:-no}" != no])

dnl Before glibc 2.34 these are libraries of their own.
jitstack_saved_libs=$LIBS
AC_SEARCH_LIBS([dlsym], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SUBST([AGENT_LIBS], [$LIBS])
LIBS=$jitstack_saved_libs

AC_ARG_WITH([jdk],
            [AS_HELP_STRING([--with-jdk=DIR], [the JDK whose headers the JVM agent is built with (default: JAVA_HOME, then javac's)])],
            [], [with_jdk=check])
AC_MSG_CHECKING([for a JDK 11 or later])
jitstack_javac=$(readlink -f "$(command -v javac)" 2>/dev/null)
AS_CASE([$with_jdk],
        [no], [set --],
        [yes | check], [set -- "${JAVA_HOME:-/nonexistent}" "${jitstack_javac%/bin/javac}"],
        [set -- "$with_jdk"])
jdk=no
for candidate; do
	AS_IF([grep -qs SampledObjectAlloc "$candidate/include/jvmti.h"], [jdk=$candidate; break])
done
AC_MSG_RESULT([$jdk])
AS_IF([test "$jdk" = no && test "$with_jdk" != no && test "$with_jdk" != check],
      [AC_MSG_ERROR([--with-jdk=$with_jdk: found no include/jvmti.h of JDK 11 or later])])
AC_SUBST([JDK], [$jdk])
AC_SUBST([JDK_CPPFLAGS], ["-isystem $jdk/include -isystem $jdk/include/linux"])
AM_CONDITIONAL([HAVE_JDK], [test "$jdk" != no])

AC_CONFIG_FILES([Makefile agent/library/jitstack-writer.pc convert/library/jitstack.pc])
AC_OUTPUT

AS_IF([test "$jdk" = no],
      [AC_MSG_WARN([no JDK, so the JVM agent is left out: install default-jdk-headless (Debian, Ubuntu) or java-devel (Fedora), or pass --with-jdk=DIR])])
AS_IF([test "$have_cmocka" = no],
      [AC_MSG_WARN([cmocka is missing, so the unit tests are left out: install libcmocka-dev (Debian, Ubuntu) or libcmocka-devel (Fedora)])])
