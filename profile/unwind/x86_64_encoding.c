/* An instruction is prefixes, an opcode in one of several maps, perhaps a ModRM byte with an address, and perhaps an
 * immediate. */
#include "profile/unwind/x86_64_encoding.h"

enum { LONGEST_INSTRUCTION = 15, REX = 0x40, NONE = -1 };

/* What follows each opcode:
 *   .  nothing            m  ModRM                    x  not known
 *   b  1 byte             B  ModRM and 1 byte
 *   z  2 or 4 bytes       Z  ModRM and 2 or 4 bytes   d  4 bytes
 *   v  2, 4 or 8 bytes    q  8 bytes */
static const char plain_forms[16][17] = {
    "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", /* 00 */
    "xxxxxxxxxxxxxxxx", "................", "xxxmxxxxzZbBxxxx", "bbbbbbbbbbbbbbbb", /* 40 */
    "BZxBmmmmmmmmmmmm", "..........x.....", "qqqq....bz......", "bbbbbbbbvvvvvvvv", /* 80 */
    "BBx.xxBZx.xx.xxx", "mmmmxxx.mmmmmmmm", "bbbbxxxxddxbxxxx", "xxxx..mm......mm", /* c0 */
};
static const char forms_after_0f[16][17] = {
    "xmxxx.xxxxx.xmxx", "mmmmmmmmmmmmmmmm", "xxxxxxxxmmmmmmmm", "x.xxxxxxxxxxxxxx", /* 00 */
    "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm", /* 40 */
    "dddddddddddddddd", "mmmmmmmmmmmmmmmm", "xx.mBmxxxxxmBmmm", "mmxmxxmmmxBmmmmm", /* 80 */
    "mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmx", /* c0 */
};

static uint8_t read_byte(struct cursor *code) {
    uint8_t byte = 0;
    cursor_read(code, &byte, 1);
    return byte;
}

static int64_t read_signed(struct cursor *code, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)read_byte(code) << 8 * i;
    uint64_t sign = size ? 1ULL << (8 * size - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

static bool is_idle_prefix(uint8_t byte) {
    bool is_segment = byte == 0x26 || byte == 0x2e || byte == 0x36 || byte == 0x3e || byte == 0x64 || byte == 0x65;
    return is_segment || byte == 0xf0;
}

/* Returns the byte after them. */
static uint8_t read_prefixes(struct cursor *code, struct x86_64_encoding *encoding) {
    uint8_t byte = read_byte(code);
    for (; is_idle_prefix(byte) || byte == 0x66 || byte == 0xf2 || byte == 0xf3; byte = read_byte(code))
        if (!is_idle_prefix(byte) && (byte != 0x66 || !encoding->prefix))
            encoding->prefix = byte;
    if ((byte & 0xf0) != REX)
        return byte;
    encoding->rex = byte;
    return read_byte(code);
}

/* VEX has 2 bytes after 0xc4 or 1 after 0xc5, and EVEX has 3 after 0x62. Registers' bits are inverted in them. */
static void read_vector_prefix(struct cursor *code, uint8_t escape, struct x86_64_encoding *encoding) {
    static const uint8_t implied_prefixes[] = {0, 0x66, 0xf3, 0xf2};
    uint8_t first = read_byte(code);
    uint8_t last = first;
    if (escape == 0xc5) {
        encoding->map = MAP_0F;
        encoding->rex = (uint8_t)(REX | (~first >> 5 & REX_R));
    } else {
        last = read_byte(code);
        encoding->map = (enum x86_64_map)(first & (escape == 0x62 ? 0x0f : 0x1f));
        encoding->rex = (uint8_t)(REX | (~first >> 5 & 7) | (last >> 4 & REX_W));
    }
    if (escape == 0x62)
        read_byte(code);
    encoding->is_vector = true;
    encoding->vector_register = ~last >> 3 & 15;
    encoding->prefix = implied_prefixes[last & 3];
}

static void read_opcode(struct cursor *code, struct x86_64_encoding *encoding) {
    uint8_t byte = read_prefixes(code, encoding);
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        read_vector_prefix(code, byte, encoding);
        byte = read_byte(code);
    } else if (byte == 0x0f) {
        encoding->map = MAP_0F;
        byte = read_byte(code);
        if (byte == 0x38 || byte == 0x3a) {
            encoding->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
            byte = read_byte(code);
        }
    }
    encoding->opcode = byte;
}

static int form_of(const struct x86_64_encoding *encoding) {
    unsigned row = encoding->opcode >> 4;
    unsigned column = encoding->opcode & 15;
    switch (encoding->map) {
    case MAP_PLAIN:
        return encoding->is_vector ? 'x' : plain_forms[row][column];
    case MAP_0F:
        return forms_after_0f[row][column];
    case MAP_0F3A:
        return 'B';
    case MAP_0F38:
    case MAP_HALF_FLOAT:
    case MAP_HALF_FLOAT_2:
        return 'm';
    default:
        return 'x';
    }
}

static int extended(const struct x86_64_encoding *encoding, int field, int rex_bit) {
    return (field & 7) | (encoding->rex & rex_bit ? 8 : 0);
}

static void read_modrm(struct cursor *code, struct x86_64_encoding *encoding) {
    enum { NO_DISPLACEMENT, SHORT_DISPLACEMENT, LONG_DISPLACEMENT, IN_REGISTER };
    uint8_t modrm = read_byte(code);
    int mode = modrm >> 6;
    encoding->extension = modrm >> 3 & 7;
    encoding->reg = extended(encoding, modrm >> 3, REX_R);
    if (mode == IN_REGISTER) {
        encoding->rm = extended(encoding, modrm, REX_B);
        return;
    }
    int base = modrm & 7;
    if (base == RSP) {
        uint8_t scaled = read_byte(code);
        encoding->has_index = extended(encoding, scaled >> 3, REX_X) != RSP;
        base = scaled & 7;
    }
    bool has_base = mode != NO_DISPLACEMENT || base != RBP;
    if (has_base)
        encoding->base = extended(encoding, base, REX_B);
    if (mode == SHORT_DISPLACEMENT)
        encoding->displacement = (int32_t)read_signed(code, 1);
    else if (mode == LONG_DISPLACEMENT || !has_base)
        encoding->displacement = (int32_t)read_signed(code, 4);
}

static unsigned immediate_size(const struct x86_64_encoding *encoding, int form) {
    unsigned usual = encoding->prefix == 0x66 && !(encoding->rex & REX_W) ? 2 : 4;
    bool is_test = encoding->map == MAP_PLAIN && (encoding->opcode & 0xfe) == 0xf6 && encoding->extension < 2;
    if (is_test)
        return encoding->opcode & 1 ? usual : 1;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'z':
    case 'Z':
        return usual;
    case 'd':
        return 4;
    case 'v':
        return encoding->rex & REX_W ? 8 : usual;
    case 'q':
        return 8;
    default:
        return 0;
    }
}

bool x86_64_encoding_read(struct cursor code, struct x86_64_encoding *encoding) {
    *encoding = (struct x86_64_encoding){.reg = NONE, .rm = NONE, .base = NONE};
    const uint8_t *start = code.at;
    read_opcode(&code, encoding);
    int form = form_of(encoding);
    if (form == 'm' || form == 'B' || form == 'Z')
        read_modrm(&code, encoding);
    encoding->immediate = read_signed(&code, immediate_size(encoding, form));
    encoding->size = (size_t)(code.at - start);
    return form != 'x' && !code.overrun && encoding->size <= LONGEST_INSTRUCTION;
}
