/* What the targets for packs share. Checksums would stop nearly all inputs at once, so bytes that do not start like a
 * pack are taken for what one holds: a header, and for each block a type, an event, and for each column two bytes of
 * size and the column. */
#pragma once

#include "format/pack.h"
#include "report/comparison.h"
#include "report/flame.h"
#include "report/fold.h"
#include "report/jfr.h"
#include "report/otlp.h"
#include "report/pprof.h"
#include "report/table.h"
#include "tests/fuzz/fuzz.h"

/* Returns its type. */
static inline uint32_t fuzz_append_block(struct buffer *out, struct cursor *bytes) {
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
    return head[0];
}

/* It takes the bytes up to the pack's last block. */
static inline void fuzz_append_pack(struct buffer *out, struct cursor *bytes) {
    enum { MOST_BLOCKS = 12 };
    struct pack_header header;
    cursor_read(bytes, &header, sizeof header);
    pack_append_header(out, header);
    for (int i = 0; i < MOST_BLOCKS && cursor_left(bytes); i++)
        if (fuzz_append_block(out, bytes) == PACK_END)
            break;
}

/* One reader for each input keeps a run short. `base` may be NULL. */
static inline void fuzz_read(struct profile *profile, struct profile *base, size_t choice) {
    struct error error;
    struct report_options report = {.by_thread = true, .has_lines = true};
    AUTO(table) struct table table = {0};
    AUTO(otlp_request) struct otlp_request request = {0};
    if (base)
        comparison_match_cpu(profile, base, NULL);
    switch (choice % 6) {
    case 0:
        fold_write(fuzz_nowhere(), profile, base, &report, &error);
        break;
    case 1:
        flame_write(fuzz_nowhere(), profile, base, &report, &(struct flame_options){"fuzz", "", "-"}, &error);
        break;
    case 2:
        jfr_write(fuzz_nowhere(), profile, &report, 1024, &error);
        break;
    case 3:
        otlp_encode(&request, profile, &report, &(struct otlp_pairs){0}, &error);
        break;
    case 4:
        pprof_write(fuzz_nowhere(), profile, &report, &error);
        break;
    default:
        table_init(&table, profile, base, &report, &(struct table_options){.key = BY_KIND}, &error);
    }
}
