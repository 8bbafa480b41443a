/* Quick hashes for in-memory tables. They are no defence against chosen collisions. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_combine(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 32);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    const uint8_t *bytes = data;
    hash = hash_combine(hash + 1, size);
    for (; size >= 8; bytes += 8, size -= 8) {
        uint64_t word;
        memcpy(&word, bytes, 8);
        hash = hash_combine(hash, word);
    }
    uint64_t tail = 0;
    for (size_t i = 0; i < size; i++)
        tail = tail << 8 | bytes[i];
    return hash_combine(hash, tail);
}

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text));
}
