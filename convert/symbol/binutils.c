#include "convert/symbol/binutils.h"

/* bfd.h insists on it. */
#include "config.h"

#include <bfd.h>
#include <dis-asm.h>
#include <inttypes.h>

#include "common/base/buffer.h"
#include "common/base/text.h"

struct debug_info {
	bfd *bfd;
};

static void ignore_message(const char *format, va_list arguments)
{
}

static bfd *open_object(const struct elf_file *file)
{
	static bool initialised;
	if (!initialised) {
		bfd_init();
		bfd_set_error_handler(ignore_message);
		initialised = true;
	}
	bfd *object = bfd_openr(file->file.path, NULL);
	if (!object)
		return NULL;
	object->flags |= BFD_DECOMPRESS;
	if (bfd_check_format(object, bfd_object))
		return object;
	bfd_close(object);
	return NULL;
}

/* libbfd 2.40 unpacks these when it first needs them, and if that fails, again for every name and line. */
static bool tables_can_be_unpacked(bfd *object)
{
	static const char *const endings[] = {"debug_abbrev",   "debug_addr",       "debug_line",
	                                      "debug_line_str", "debug_ranges",     "debug_rnglists",
	                                      "debug_str",      "debug_str_offsets"};
	for (asection *section = object->sections; section; section = section->next) {
		for (size_t i = 0; section->compress_status && i < ARRAY_SIZE(endings); i++) {
			AUTO_FREE bfd_byte *bytes = NULL;
			if (text_ends_with(bfd_section_name(section), endings[i]) &&
			    !bfd_malloc_and_get_section(object, section, &bytes))
				return false;
		}
	}
	return true;
}

struct debug_info *debug_info_open(const struct elf_file *file)
{
	struct debug_info info = {open_object(file)};
	if (info.bfd && tables_can_be_unpacked(info.bfd))
		return xmemdup(&info, sizeof(info));
	if (info.bfd)
		bfd_close(info.bfd);
	return NULL;
}

void debug_info_close(struct debug_info *info)
{
	if (info)
		bfd_close(info->bfd);
	free(info);
}

bool debug_info_find(struct debug_info *info, uint64_t address, struct source_position *position)
{
	/* Given no table at all, libbfd 2.40 cannot read compressed sections, which Debian's debug files
	 * have. */
	static asymbol *no_symbols[] = {NULL};
	*position = (struct source_position){0};
	for (asection *section = info->bfd->sections; section; section = section->next) {
		uint64_t offset = address - bfd_section_vma(section);
		if ((bfd_section_flags(section) & SEC_CODE) && offset < bfd_section_size(section))
			return bfd_find_nearest_line(info->bfd, section, no_symbols, offset, &position->file,
			                             &position->function, &position->line);
	}
	return false;
}

bool debug_info_next_caller(struct debug_info *info, struct source_position *position)
{
	return bfd_find_inliner_info(info->bfd, &position->file, &position->function, &position->line);
}

char *demangle(const char *symbol)
{
	return bfd_demangle(NULL, symbol, 0) ?: xstrdup(symbol);
}

__attribute__((format(printf, 2, 0))) static int put_formatted(struct buffer *text, const char *format,
                                                               va_list arguments)
{
	AUTO_FREE char *part = xvformat(format, arguments);
	buffer_put_text(text, part);
	return (int)strlen(part);
}

PRINTF_LIKE(2) static int put_plain(void *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int length = put_formatted(text, format, arguments);
	va_end(arguments);
	return length;
}

/* Since binutils 2.39. */
#if HAVE_DECL_DIS_STYLE_TEXT
PRINTF_LIKE(3) static int put_styled(void *text, enum disassembler_style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int length = put_formatted(text, format, arguments);
	va_end(arguments);
	return length;
}
#define PRINTERS put_plain, put_styled
#else
#define PRINTERS put_plain
#endif

static void put_address(bfd_vma address, struct disassemble_info *info)
{
	uint64_t offset = address - info->buffer_vma;
	bool is_inside = offset < info->buffer_length;
	((struct decoded *)info->application_data)->target = is_inside ? 0 : address;
	put_plain(info->stream, "%s0x%" PRIx64, is_inside ? "+" : "", is_inside ? offset : (uint64_t)address);
}

bool disassemble(const struct architecture *architecture, bool in_intel_syntax,
                 const struct machine_code *code, void (*visit)(void *context, const struct decoded *decoded),
                 void *context)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	struct disassemble_info info;
	init_disassemble_info(&info, &text, PRINTERS);
	const char *name = in_intel_syntax && architecture->opcodes_intel_name
	                           ? architecture->opcodes_intel_name
	                           : architecture->opcodes_name;
	const bfd_arch_info_type *known = name ? bfd_scan_arch(name) : NULL;
	if (!known)
		return false;
	info.arch = known->arch;
	info.mach = known->mach;
	disassembler_ftype decode = disassembler(info.arch, false, info.mach, NULL);
	if (!decode)
		return false;
	info.endian = info.endian_code = BFD_ENDIAN_LITTLE;
	info.buffer = (bfd_byte *)code->bytes;
	info.buffer_vma = code->start;
	info.buffer_length = code->size;
	info.print_address_func = put_address;
	disassemble_init_for_target(&info);
	for (uint64_t offset = 0; offset < code->size; text.size = 0) {
		struct decoded decoded = {offset};
		info.application_data = &decoded;
		int size = decode(code->start + offset, &info);
		decoded.size = MAX(size, 1);
		decoded.text = size > 0 ? buffer_string(&text) : "(bad)";
		visit(context, &decoded);
		offset += decoded.size;
	}
	disassemble_free_target(&info);
	return true;
}
