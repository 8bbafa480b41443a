/* A block is a checksum, a head, one zstd frame, and any padding. */
#include "format/pack.h"

#include <zlib.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define MAGIC "JVMPROF\n"

enum { LEVEL = 9, HASH_BITS = 17 }; /* the level's own table would be 10 MB, to be cleared for each block */

struct block_head {
    uint32_t checksum; /* of the rest of the block */
    uint32_t type, event, size;
};

static uint32_t checksum_of(const void *bytes, size_t size) {
    return (uint32_t)crc32_z(0, bytes, size);
}

bool pack_is_in(struct cursor file) {
    return cursor_left(&file) >= strlen(MAGIC) && !memcmp(file.at, MAGIC, strlen(MAGIC));
}

void pack_append_header(struct buffer *out, struct pack_header header) {
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.version = PACK_VERSION;
    header.checksum = checksum_of(&header, offsetof(struct pack_header, checksum));
    buffer_append(out, &header, sizeof header);
}

bool pack_read_header(struct cursor *file, const char *name, struct pack_header *header, struct error *error) {
    if (!pack_is_in(*file))
        return error_set(error, "%s is not a pack", name);
    cursor_read(file, header, sizeof *header);
    if (header->version > PACK_VERSION)
        return error_set(error, "%s is a pack of version %u; use a newer perf-jvm", name, header->version);
    if (file->overrun || header->checksum != checksum_of(header, offsetof(struct pack_header, checksum)))
        return error_set(error, "%s is cut or damaged before its first sample", name);
    return true;
}

static void compress_part(ZSTD_CCtx *zstd, struct buffer *out, const struct buffer *part, ZSTD_EndDirective then) {
    ZSTD_inBuffer input = {part->data, part->size, 0};
    size_t held;
    do {
        must_succeed(!part->failed && buffer_reserve(out, ZSTD_CStreamOutSize()));
        ZSTD_outBuffer output = {out->data, out->capacity, out->size};
        held = ZSTD_compressStream2(zstd, &output, &input, then);
        must_succeed(!ZSTD_isError(held));
        out->size = output.pos;
    } while (held || input.pos < input.size);
}

/* A flush after each column gives the next one statistics of its own. Returns the size of the content. */
static size_t compress_columns(struct buffer *out, const struct pack_columns *columns) {
    AUTO(buffer) struct buffer sizes = {0};
    size_t total = 0;
    buffer_append_varint(&sizes, PACK_MOST_COLUMNS);
    for (size_t i = 0; i < PACK_MOST_COLUMNS; i++) {
        buffer_append_varint(&sizes, columns->of[i].size);
        total += columns->of[i].size;
    }
    ZSTD_CCtx *zstd = must(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, HASH_BITS);
    ZSTD_CCtx_setPledgedSrcSize(zstd, sizes.size + total);
    compress_part(zstd, out, &sizes, ZSTD_e_flush);
    for (size_t i = 0; i < PACK_MOST_COLUMNS; i++)
        compress_part(zstd, out, &columns->of[i], i + 1 < PACK_MOST_COLUMNS ? ZSTD_e_flush : ZSTD_e_end);
    ZSTD_freeCCtx(zstd);
    return sizes.size + total;
}

static void pad_to(struct buffer *out, size_t size) {
    while (out->size < size && !out->failed)
        buffer_append_byte(out, 0);
}

void pack_append_block(struct buffer *out, enum pack_block_type type, uint32_t event, struct pack_columns *columns) {
    size_t start = out->size;
    struct block_head head = {.type = type, .event = event};
    buffer_append(out, &head, sizeof head);
    size_t content_size = compress_columns(out, columns);
    pad_to(out, start + sizeof head + content_size / PACK_CONTENT_PER_BYTE + 1);
    pad_to(out, start + sizeof head + columns->least_size);
    head.size = (uint32_t)(out->size - start - sizeof head);
    buffer_patch(out, start, &head, sizeof head);
    head.checksum = checksum_of(out->data + start + sizeof head.checksum, out->size - start - sizeof head.checksum);
    buffer_patch(out, start, &head, sizeof head);
    for (size_t i = 0; i < PACK_MOST_COLUMNS; i++)
        buffer_clear(&columns->of[i]);
    columns->least_size = 0;
}

void pack_columns_deinit(struct pack_columns *columns) {
    for (size_t i = 0; i < PACK_MOST_COLUMNS; i++)
        buffer_deinit(&columns->of[i]);
}

bool pack_next_block(struct cursor *file, struct pack_block *block) {
    const uint8_t *start = file->at;
    struct block_head head;
    cursor_read(file, &head, sizeof head);
    *block = (struct pack_block){head.type, head.event, cursor_split(file, head.size)};
    if (file->overrun)
        return false;
    const uint8_t *checked = start + sizeof head.checksum;
    return head.checksum == checksum_of(checked, (size_t)(file->at - checked));
}

/* A later release may add columns. */
static bool split_columns(struct pack_content *content) {
    struct cursor bytes = cursor_over(content->bytes.data, content->bytes.size);
    uint64_t sizes[PACK_MOST_COLUMNS] = {0};
    uint64_t count = cursor_varint(&bytes);
    for (uint64_t i = 0; i < count && !bytes.overrun; i++) {
        uint64_t size = cursor_varint(&bytes);
        if (i < PACK_MOST_COLUMNS)
            sizes[i] = size;
    }
    for (size_t i = 0; i < PACK_MOST_COLUMNS; i++)
        content->of[i] = cursor_split(&bytes, sizes[i]);
    return !bytes.overrun;
}

bool pack_unpack(struct pack_content *content, const struct pack_block *block) {
    size_t packed_size = ZSTD_findFrameCompressedSize(block->packed.at, cursor_left(&block->packed));
    if (ZSTD_isError(packed_size))
        return false;
    unsigned long long size = ZSTD_getFrameContentSize(block->packed.at, packed_size);
    if (size > PACK_LARGEST_BLOCK || size > PACK_CONTENT_PER_BYTE * cursor_left(&block->packed))
        return false;
    if (!content->zstd)
        content->zstd = must(ZSTD_createDCtx());
    buffer_clear(&content->bytes);
    must_succeed(buffer_reserve(&content->bytes, size));
    if (ZSTD_decompressDCtx(content->zstd, content->bytes.data, size, block->packed.at, packed_size) != size)
        return false;
    content->bytes.size = size;
    return split_columns(content);
}

bool pack_has_overrun(const struct pack_content *content) {
    for (size_t i = 0; i < PACK_MOST_COLUMNS; i++)
        if (content->of[i].overrun)
            return true;
    return false;
}

void pack_content_deinit(struct pack_content *content) {
    buffer_deinit(&content->bytes);
    ZSTD_freeDCtx(content->zstd);
}
