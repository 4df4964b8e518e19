#include "lib/firmware/smbios.h"

#include "lib/base/format.h"
#include "lib/base/text.h"

#define TYPE_SYSTEM 1
#define TYPE_END    127

/* Offsets in a structure. Its strings follow its formatted part, and an empty one ends them. */
#define TYPE_AT         0
#define LENGTH_AT       1
#define MANUFACTURER_AT 4
#define PRODUCT_AT      5

static size_t string_end(struct bytes table, size_t offset)
{
    while (offset < table.size && table.data[offset])
        offset++;
    return offset;
}

static void add_string(struct buffer *host, struct bytes table, size_t offset, unsigned number)
{
    for (size_t end; number && (end = string_end(table, offset)) > offset; offset = end + 1) {
        if (!--number)
            buffer_item(host, " ",
                        text_slice(host->arena, (const char *)table.data + offset, end - offset));
    }
}

const char *smbios_host(struct arena *arena, struct bytes table)
{
    struct buffer host = {.arena = arena};

    for (size_t at = 0; at + PRODUCT_AT < table.size && table.data[at + TYPE_AT] != TYPE_END;) {
        size_t strings = at + table.data[at + LENGTH_AT];

        if (table.data[at + TYPE_AT] == TYPE_SYSTEM && strings > at + PRODUCT_AT) {
            add_string(&host, table, strings, table.data[at + MANUFACTURER_AT]);
            add_string(&host, table, strings, table.data[at + PRODUCT_AT]);
            break;
        }
        for (at = strings; at + 1 < table.size && (table.data[at] || table.data[at + 1]);)
            at++;
        at += 2;
    }
    return host.text;
}
