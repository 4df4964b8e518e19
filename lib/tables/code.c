#include "lib/tables/code.h"

#include "lib/base/format.h"
#include "lib/base/lines.h"
#include "lib/base/text.h"

const char *const code_forms[CODE_FORMS] = {"asm", "code", "hex"};

const char *const part_suffixes[PARTS] = {
    [PART_ONE_TIME_INIT] = "_one_time_init",
    [PART_INIT] = "_init",
    [PART_LATE_INIT] = "_late_init",
    [PART_BODY] = "",
};

/* As disassemblers and C print bytes: "4801d8", "48 01 d8", "0x48, 0x01" or "\x48\x01". */
static bool read_hex(struct arena *arena, const char *text, struct bytes *code)
{
    struct buffer bytes = {.arena = arena};

    for (const char *next = text; *next;) {
        if (strchr(" \t\r\n,", *next)) {
            next++;
            continue;
        }

        bool prefixed = text_after(next, "0x") || text_after(next, "\\x");
        const char *digits = next + (prefixed ? 2 : 0);
        char pair[] = {digits[0], digits[0] ? digits[1] : '\0', '\0'};
        u64 byte;

        if (!pair[1] || !parse_hex(pair, &byte))
            return bad_input("expected a byte as two hex digits at '%.16s'", next);
        if (prefixed && !strchr(" \t\r\n,\\", digits[2]))
            return bad_input("'%.16s' looks like a number, whose byte order is unclear; give bytes "
                             "in memory order, with no 0x or with one for each",
                             next);
        buffer_add(&bytes, &(char){(char)byte}, 1);
        next = digits + 2;
    }
    *code = (struct bytes){(const uint8_t *)buffer_text(&bytes), bytes.length};
    return true;
}

static bool read_binary(struct arena *arena, const char *path, struct bytes *code)
{
    if (!file_read(arena, FILE_OF_USER, path, code))
        return false;
    return code->size < 4 || memcmp(code->data, "\177ELF", 4) != 0 ||
           bad_input("'%s' is an ELF file, not raw code; 'objcopy -O binary -j .text' makes that",
                     path);
}

bool code_read(struct arena *arena, enum code_form form, const char *value, struct bytes *code)
{
    if (form != CODE_ASM)
        return (form == CODE_HEX ? read_hex : read_binary)(arena, value, code);
    return platform_assemble
               ? platform_assemble(arena, value, code)
               : bad_input("there is no assembler here; on the workstation, "
                           "scripts/assemble turns -asm into -hex, and asm= into hex=");
}

const char *code_beside(struct arena *arena, const char *table, const char *path)
{
    size_t folder = table && !strchr("/\\", *path) ? strlen(table) : 0;
    struct bytes content;

    while (folder && !strchr("/\\", table[folder - 1]))
        folder--;

    const char *beside =
        folder ? format(arena, "%s%s", text_slice(arena, table, folder), path) : path;
    return platform_read_file(arena, FILE_OF_USER, beside, 0, &content) == FILE_TOO_LARGE ? beside
                                                                                          : path;
}
