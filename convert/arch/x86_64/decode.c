#include "convert/arch/x86_64/decode.h"

#include "common/base/alloc.h"
#include "common/base/cursor.h"

enum { LONGEST_INSTRUCTION = 15 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* What follows each opcode, sixteen to a row.
 *   .  nothing        m  ModRM               b  1-byte constant    z  2 or 4 bytes    w  2 bytes
 *   B  ModRM and b    Z  ModRM and z         q  2, 4 or 8 bytes    a  8-byte address  e  3 bytes
 *   g  ModRM, and a constant if it is TEST   p  a prefix           v  VEX or EVEX     x  invalid */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpx"
				     "mmmmbzpxmmmmbzpx"
				     "pppppppppppppppp"
				     "................"
				     "xxvmppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZxBmmmmmmmmmmmm"
				     "..........x....."
				     "aaaa....bz......"
				     "bbbbbbbbqqqqqqqq"
				     "BBw.vvBZe.w.xbxx"
				     "mmmmxxx.mmmmmmmm"
				     "bbbbbbbbzzxb...."
				     "pxppx.gg......mm";
static const char two_byte_forms[] = "mmmmx.....xxxm.B"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmxxxxmmmmmmmm"
				     "......x.mxBxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmxxmmmm"
				     "zzzzzzzzzzzzzzzz"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmxx...mBmmm"
				     "mmmmmmmmmxBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmx";

static const uint8_t from_encoding[16] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP,
                                          X86_RSI, X86_RDI, X86_R8,  X86_R9,  X86_R10, X86_R11,
                                          X86_R12, X86_R13, X86_R14, X86_R15};

/* An instruction taken apart. */
struct fields {
	enum { MAP_ONE_BYTE, MAP_TWO_BYTE, MAP_OTHER } map;
	uint8_t opcode, rex;
	bool short_operands;
	uint8_t extension; /* ModRM's middle bits, which some opcodes use to choose an operation */
	struct x86_operand reg, rm, constant;
	uint64_t next; /* the address after it */
};

static struct x86_operand register_operand(unsigned low_bits, bool high)
{
	return (struct x86_operand){X86_REGISTER, from_encoding[(low_bits & 7) | high << 3], NO_REGISTER, 0,
	                            0};
}

static int64_t read_signed(struct cursor *bytes, size_t size)
{
	if (size == 1)
		return (int8_t)cursor_u8(bytes);
	if (size == 2)
		return (int16_t)cursor_u16(bytes);
	return size == 4 ? (int32_t)cursor_u32(bytes) : (int64_t)cursor_u64(bytes);
}

static void read_modrm(struct cursor *bytes, struct fields *fields)
{
	uint8_t modrm = cursor_u8(bytes), mode = modrm >> 6, base = modrm & 7;
	fields->extension = modrm >> 3 & 7;
	fields->reg = register_operand(fields->extension, fields->rex & REX_R);
	fields->rm = register_operand(base, fields->rex & REX_B);
	if (mode == 3)
		return;
	struct x86_operand *memory = &fields->rm;
	memory->kind = X86_MEMORY;
	if (base == 4) {
		uint8_t sib = cursor_u8(bytes), index = register_operand(sib >> 3, fields->rex & REX_X).base;
		base = sib & 7;
		memory->base = register_operand(base, fields->rex & REX_B).base;
		memory->index = index == X86_RSP ? NO_REGISTER : index;
		memory->scale = sib >> 6;
	}
	/* Absolute and rip-relative addresses are never on the stack, so they need no base. */
	if (mode == 0 && base == 5)
		memory->base = NO_REGISTER;
	if (mode || base == 5)
		memory->value = read_signed(bytes, mode == 1 ? 1 : 4);
}

static char read_vector_opcode(struct cursor *bytes, struct fields *fields)
{
	uint8_t first = cursor_u8(bytes), map = fields->opcode == 0xc5 ? 1 : first & 7;
	cursor_take(bytes, fields->opcode == 0x62 ? 2 : fields->opcode == 0xc4);
	fields->map = MAP_OTHER;
	fields->opcode = cursor_u8(bytes);
	if (map == 1 && fields->opcode == 0x77) /* vzeroupper */
		return '.';
	return map == 3 || (map == 1 && two_byte_forms[fields->opcode] == 'B') ? 'B' : 'm';
}

static char read_opcode(struct cursor *bytes, struct fields *fields)
{
	while (one_byte_forms[fields->opcode = cursor_u8(bytes)] == 'p') {
		fields->rex = fields->opcode >> 4 == 4 ? fields->opcode : 0;
		fields->short_operands |= fields->opcode == 0x66;
	}
	if (one_byte_forms[fields->opcode] == 'v')
		return read_vector_opcode(bytes, fields);
	if (fields->opcode != 0x0f)
		return one_byte_forms[fields->opcode];
	fields->opcode = cursor_u8(bytes);
	char form = two_byte_forms[fields->opcode];
	fields->map = fields->opcode == 0x38 || fields->opcode == 0x3a ? MAP_OTHER : MAP_TWO_BYTE;
	if (fields->map == MAP_OTHER)
		fields->opcode = cursor_u8(bytes);
	return form;
}

static size_t constant_size(char form, const struct fields *fields)
{
	size_t z = fields->short_operands && !(fields->rex & REX_W) ? 2 : 4;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
	case 'e':
		return 2;
	case 'z':
	case 'Z':
		return z;
	case 'q':
		return fields->rex & REX_W ? 8 : z;
	case 'a':
		return 8;
	case 'g':
		return fields->extension > 1 ? 0 : fields->opcode & 1 ? z : 1;
	default:
		return 0;
	}
}

static bool read_fields(struct cursor *bytes, struct fields *fields)
{
	char form = read_opcode(bytes, fields);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
		read_modrm(bytes, fields);
	size_t size = constant_size(form, fields);
	fields->constant = (struct x86_operand){X86_CONSTANT, .value = size ? read_signed(bytes, size) : 0};
	cursor_take(bytes, form == 'e');
	return form != 'x' && !bytes->failed;
}

static struct x86_instruction does(enum x86_action action, struct x86_operand target,
                                   struct x86_operand source)
{
	return (struct x86_instruction){action, target, source};
}

static const struct x86_operand nothing = {X86_NOTHING};

static struct x86_instruction goes_to(enum x86_action action, const struct fields *fields)
{
	return does(action, nothing,
	            (struct x86_operand){X86_CONSTANT,
	                                 .value = (int64_t)(fields->next + fields->constant.value)});
}

/* Only 64-bit operations keep an address an address. */
static struct x86_instruction wide(enum x86_action action, const struct fields *fields,
                                   struct x86_operand target, struct x86_operand source)
{
	return does(fields->rex & REX_W ? action : X86_OTHER, target, source);
}

/* The eight operations of the first opcode rows and of 0x80 to 0x83. The last one only compares. */
static struct x86_instruction arithmetic(unsigned operation, const struct fields *fields,
                                         struct x86_operand target, struct x86_operand source)
{
	static const enum x86_action actions[8] = {[0] = X86_ADD, [4] = X86_AND, [5] = X86_SUBTRACT};
	return wide(actions[operation], fields, operation == 7 ? nothing : target, source);
}

static struct x86_instruction interpret_group_five(const struct fields *fields)
{
	static const enum x86_action actions[8] = {X86_OTHER, X86_OTHER, X86_CALL, X86_STOP,
	                                           X86_JUMP,  X86_STOP,  X86_PUSH, X86_STOP};
	return does(actions[fields->extension], fields->extension < 2 ? fields->rm : nothing, fields->rm);
}

/* Instructions on single bytes are passed over: they do not touch registers that hold addresses. */
static struct x86_instruction interpret_one_byte(const struct fields *fields)
{
	struct x86_operand in_opcode = register_operand(fields->opcode, fields->rex & REX_B),
			   rax = register_operand(0, false);
	uint8_t opcode = fields->opcode;
	switch (opcode) {
	case 0x00 ... 0x3f:
		if (!(opcode & 1))
			return does(X86_OTHER, nothing, nothing);
		if (opcode & 4)
			return arithmetic(opcode >> 3, fields, rax, fields->constant);
		return opcode & 2 ? arithmetic(opcode >> 3, fields, fields->reg, fields->rm)
		                  : arithmetic(opcode >> 3, fields, fields->rm, fields->reg);
	case 0x50 ... 0x57:
		return does(X86_PUSH, nothing, in_opcode);
	case 0x58 ... 0x5f:
		return does(X86_POP, in_opcode, nothing);
	case 0x63: /* movsxd */
	case 0x69: /* imul */
	case 0x6b:
	case 0x87: /* xchg */
		return does(X86_OTHER, fields->reg, nothing);
	case 0x68:
	case 0x6a:
		return does(X86_PUSH, nothing, fields->constant);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return goes_to(X86_BRANCH, fields);
	case 0x81:
	case 0x83:
		return arithmetic(fields->extension, fields, fields->rm, fields->constant);
	case 0x89:
		return wide(X86_MOVE, fields, fields->rm, fields->reg);
	case 0x8b:
		return wide(X86_MOVE, fields, fields->reg, fields->rm);
	case 0x8d:
		return wide(X86_LOAD_ADDRESS, fields, fields->reg, fields->rm);
	case 0x8f:
		return does(X86_POP, fields->rm, nothing);
	case 0x9c: /* pushf */
		return does(X86_PUSH, nothing, nothing);
	case 0x9d:
		return does(X86_POP, nothing, nothing);
	case 0xb8 ... 0xbf:
		return does(X86_MOVE, in_opcode, fields->constant);
	case 0xc1: /* shifts */
	case 0xd1:
	case 0xd3:
		return does(X86_OTHER, fields->rm, nothing);
	case 0xc2:
	case 0xc3:
		return does(X86_RETURN, nothing, fields->constant);
	case 0xc7:
		return wide(X86_MOVE, fields, fields->rm, fields->constant);
	case 0xc8: /* enter */
		return does(X86_STOP, nothing, nothing);
	case 0xc9:
		return does(X86_LEAVE, nothing, nothing);
	case 0xe8:
		return goes_to(X86_CALL, fields);
	case 0xe9:
	case 0xeb:
		return goes_to(X86_JUMP, fields);
	case 0xf7: /* test; not and neg; multiplications and divisions */
		return does(X86_OTHER,
		            fields->extension < 2   ? nothing
		            : fields->extension < 4 ? fields->rm
		                                    : rax,
		            nothing);
	case 0xff:
		return interpret_group_five(fields);
	default:
		return does(X86_OTHER, nothing, nothing);
	}
}

static struct x86_instruction interpret_two_byte(const struct fields *fields)
{
	switch (fields->opcode) {
	case 0x80 ... 0x8f:
		return goes_to(X86_BRANCH, fields);
	case 0x40 ... 0x4f: /* cmov */
	case 0xaf:          /* imul */
	case 0xb6 ... 0xb8: /* movzx, popcnt */
	case 0xbc ... 0xbf: /* bit scans, movsx */
		return does(X86_OTHER, fields->reg, nothing);
	default:
		return does(X86_OTHER, nothing, nothing);
	}
}

struct x86_instruction x86_decode(const struct machine_code *code, uint64_t address)
{
	uint64_t offset = address - code->start;
	struct x86_instruction instruction = does(X86_STOP, nothing, nothing);
	if (offset >= code->size || !code->bytes)
		return instruction;
	struct cursor bytes =
		cursor_over(code->bytes + offset, MIN(code->size - offset, LONGEST_INSTRUCTION), false);
	struct fields fields = {0};
	if (!read_fields(&bytes, &fields))
		return instruction;
	fields.next = code->start + (bytes.at - code->bytes);
	if (fields.map == MAP_ONE_BYTE)
		instruction = interpret_one_byte(&fields);
	else
		instruction = fields.map == MAP_TWO_BYTE ? interpret_two_byte(&fields)
		                                         : does(X86_OTHER, nothing, nothing);
	instruction.length = fields.next - address;
	return instruction;
}

struct instruction x86_decode_flow(const struct machine_code *code, uint64_t address)
{
	static const enum instruction_flow flows[X86_STOP + 1] = {
		[X86_CALL] = FLOW_CALL,     [X86_JUMP] = FLOW_JUMP, [X86_BRANCH] = FLOW_BRANCH,
		[X86_RETURN] = FLOW_RETURN, [X86_STOP] = FLOW_STOP,
	};
	struct x86_instruction decoded = x86_decode(code, address);
	enum instruction_flow flow = flows[decoded.action];
	bool is_direct = decoded.source.kind == X86_CONSTANT &&
	                 (flow == FLOW_CALL || flow == FLOW_JUMP || flow == FLOW_BRANCH);
	return (struct instruction){flow, decoded.length, is_direct ? decoded.source.value : 0,
	                            decoded.action == X86_OTHER};
}

bool x86_follows_call(const struct machine_code *code, uint64_t address)
{
	static const uint8_t direct_call = 0xe8;
	uint64_t offset = address - code->start;
	if (code->bytes && offset >= X86_DIRECT_CALL_LENGTH && offset <= code->size &&
	    code->bytes[offset - X86_DIRECT_CALL_LENGTH] == direct_call)
		return true;
	return x86_follows_indirect_call(code, address);
}

bool x86_follows_indirect_call(const struct machine_code *code, uint64_t address)
{
	for (unsigned length = 2; length <= LONGEST_CALL; length++) {
		struct x86_instruction instruction = x86_decode(code, address - length);
		if (instruction.action == X86_CALL && instruction.length == length &&
		    instruction.source.kind != X86_CONSTANT)
			return true;
	}
	return false;
}

bool x86_is_plt_entry(const struct machine_code *code, uint64_t address)
{
	struct x86_instruction instruction = x86_decode(code, address);
	/* It may start with endbr64. */
	if (instruction.action == X86_OTHER && instruction.target.kind == X86_NOTHING)
		instruction = x86_decode(code, address + instruction.length);
	return instruction.action == X86_JUMP && instruction.source.kind == X86_MEMORY &&
	       instruction.source.base == NO_REGISTER && instruction.source.index == NO_REGISTER;
}

uint64_t x86_find_frame_setup(const struct machine_code *code, uint64_t from, uint64_t to)
{
	static const uint8_t push_rbp = 0x55;
	for (uint64_t at = MAX(from, code->start); code->bytes && at < to && at - code->start < code->size;
	     at++) {
		if (code->bytes[at - code->start] != push_rbp)
			continue;
		struct x86_instruction next = x86_decode(code, at + 1);
		if (next.action == X86_MOVE && next.target.kind == X86_REGISTER &&
		    next.target.base == X86_RBP && next.source.kind == X86_REGISTER &&
		    next.source.base == X86_RSP)
			return at;
	}
	return 0;
}
