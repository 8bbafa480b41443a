/* Any bytes as a pack, through the readers. Checksums would stop nearly all at the door, so the bytes are also
 * taken for what its blocks hold: each is a type, an event, and for each column two bytes of size and the column. */
#include "format/pack.h"

#include "report/flame.h"
#include "report/fold.h"
#include "report/jfr.h"
#include "report/pack.h"
#include "tests/fuzz/fuzz.h"

static void read_pack(const uint8_t *data, size_t size) {
    struct error error;
    struct profile_options options = {.input = "fuzz", .skips_symbols = true};
    AUTO(profile) struct profile *profile = profile_create_from_bytes(&options, cursor_over(data, size), &error);
    if (!profile)
        return;
    struct report_options report = {.by_thread = true, .has_lines = true};
    pack_write(fuzz_nowhere(), profile, &report.selection, &error);
    fold_write(fuzz_nowhere(), profile, profile, &report, &error);
    flame_write(fuzz_nowhere(), profile, NULL, &report, &(struct flame_options){"fuzz", "", "-"}, &error);
    jfr_write(fuzz_nowhere(), profile, &report, 1024, &error);
}

static void append_block(struct buffer *out, struct cursor *bytes) {
    AUTO(pack_columns) struct pack_columns columns = {0};
    uint8_t head[2];
    cursor_read(bytes, head, sizeof head);
    for (size_t i = 0; i < PACK_MOST_COLUMNS; i++) {
        uint16_t size;
        cursor_read(bytes, &size, sizeof size);
        struct cursor column = cursor_split(bytes, size);
        buffer_append(&columns.of[i], column.at, cursor_left(&column));
    }
    pack_append_block(out, head[0], head[1], &columns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { MOST_BLOCKS = 12 };
    struct cursor bytes = cursor_over(data, size);
    if (pack_is_in(bytes)) {
        read_pack(data, size);
        return 0;
    }
    AUTO(buffer) struct buffer pack = {0};
    struct pack_header header;
    cursor_read(&bytes, &header, sizeof header);
    pack_append_header(&pack, header);
    for (int i = 0; i < MOST_BLOCKS && cursor_left(&bytes); i++)
        append_block(&pack, &bytes);
    read_pack(pack.data, pack.size);
    return 0;
}
