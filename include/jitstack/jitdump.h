/* The jitdump format, version 1, as Linux perf specifies it. Integers are in the writer's byte order.
 *
 *   header     u32 magic, version, header size, ELF machine, pad, pid; u64 time, flags
 *   record     u32 kind, total size; u64 time; then one of:
 *   LOAD       u32 pid, tid; u64 vma, address, size, index; name, NUL; the code
 *   MOVE       u32 pid, tid; u64 vma, old address, new address, size, index
 *   DEBUG_INFO u64 address, row count; rows of: u64 address; u32 line, discriminator; file, NUL
 *   UNWINDING  u64 data size, size of its .eh_frame_hdr, mapped size; .eh_frame, .eh_frame_hdr
 *
 * DEBUG_INFO and UNWINDING_INFO come before the LOAD that they describe. */
#ifndef JITSTACK_JITDUMP_H
#define JITSTACK_JITDUMP_H

enum {
	JITDUMP_MAGIC = 0x4A695444,
	JITDUMP_VERSION = 1,
	JITDUMP_HEADER_SIZE = 40,
	JITDUMP_RECORD_HEADER_SIZE = 16,
	/* Times are the processor's counter, not CLOCK_MONOTONIC. */
	JITDUMP_FLAG_ARCH_TIMESTAMP = 1,
	/* .eh_frame counts as lying right after the code, rounded up to this. */
	JITDUMP_UNWINDING_ALIGNMENT = 8,
};

enum jitdump_record_kind {
	JITDUMP_LOAD,
	JITDUMP_MOVE,
	JITDUMP_DEBUG_INFO,
	JITDUMP_CLOSE,
	JITDUMP_UNWINDING_INFO,
};

#endif
