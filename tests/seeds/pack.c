/* Prints a pack as tests/fuzz/packs.h takes what its blocks hold. Usage: pack FILE */
#include "format/pack.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "base/file.h"

int main(int argc, char **argv) {
    AUTO(file_view) struct file_view view = {0};
    struct error error;
    if (argc != 2 || !file_view_init(&view, argv[1], &error))
        return 2;
    struct cursor file = cursor_over(view.data, view.size);
    struct pack_header header;
    if (!pack_read_header(&file, argv[1], &header, &error))
        return 1;
    memset(header.magic, 0, sizeof header.magic);
    fwrite(&header, sizeof header, 1, stdout);
    AUTO(pack_content) struct pack_content content = {0};
    for (struct pack_block block; pack_next_block(&file, &block) && pack_unpack(&content, &block);) {
        fwrite((uint8_t[]){block.type, block.event}, 1, 2, stdout);
        for (const struct cursor *column = content.of; column < content.of + PACK_MOST_COLUMNS; column++) {
            fwrite(&(uint16_t){cursor_left(column)}, sizeof(uint16_t), 1, stdout);
            fwrite(column->at, 1, cursor_left(column), stdout);
        }
    }
    return 0;
}
