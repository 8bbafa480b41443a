/* Successive copies of a stack are nearly alike, so a level that only looks for repeats does well. */
#include "format/perf_packer.h"

#include "format/perf_encode.h"

enum { LEVEL = -1, PIECE_SIZE = 1 << 15 };

void perf_packer_init(struct perf_packer *packer, int fd, const char *name) {
    *packer = (struct perf_packer){.fd = fd, .name = name, .zstd = must(ZSTD_createCCtx())};
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, LEVEL);
}

void perf_packer_deinit(struct perf_packer *packer) {
    ZSTD_freeCCtx(packer->zstd);
    buffer_deinit(&packer->records);
    buffer_deinit(&packer->packed);
    *packer = (struct perf_packer){0};
}

/* Appends a compressed record, if zstd gives any bytes. Returns how many it still holds. */
static size_t pack_piece(struct perf_packer *packer, ZSTD_inBuffer *input, bool flushes) {
    uint8_t piece[PIECE_SIZE];
    ZSTD_outBuffer output = {piece, sizeof piece, 0};
    size_t held = ZSTD_compressStream2(packer->zstd, &output, input, flushes ? ZSTD_e_flush : ZSTD_e_continue);
    must_succeed(!ZSTD_isError(held));
    if (output.pos) {
        size_t offset = perf_encode_begin(&packer->packed, PERF_USER_COMPRESSED, 0);
        buffer_append(&packer->packed, piece, output.pos);
        perf_encode_end(&packer->packed, offset);
    }
    return held;
}

bool perf_packer_write(struct perf_packer *packer, bool flushes, struct error *error) {
    if (!packer->records.size && !packer->holds_back)
        return true;
    ZSTD_inBuffer input = {packer->records.data, packer->records.size, 0};
    buffer_clear(&packer->packed);
    size_t held;
    do
        held = pack_piece(packer, &input, flushes);
    while (input.pos < input.size || (flushes && held));
    must_succeed(!packer->records.failed && !packer->packed.failed);
    buffer_clear(&packer->records);
    packer->holds_back = !flushes;
    return file_write_all(packer->fd, packer->name, packer->packed.data, packer->packed.size, error);
}
