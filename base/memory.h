/* Allocation that cannot fail, and what is built on it. For the tool alone: the agent must never end the process. */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/range_map.h"

_Noreturn void memory_exhausted(void);

__attribute__((returns_nonnull)) static inline void *must(void *pointer) {
    if (!pointer)
        memory_exhausted();
    return pointer;
}

static inline void must_succeed(bool has_memory) {
    if (!has_memory)
        memory_exhausted();
}

#define must_create(type) ((type *)must(calloc(1, sizeof(type))))

static inline union map_value *must_insert(struct map *map, uint64_t key) {
    return must(map_insert(map, key));
}

/* The buffer's contents as a string that may be changed in place, until the next append. */
static inline char *must_text(struct buffer *buffer) {
    buffer_text(buffer);
    must_succeed(!buffer->failed);
    return must(buffer->data);
}

/* A new string, which the caller frees. */
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A growing array. A zeroed one is empty; free `items` to release it. */
#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size) __attribute__((returns_nonnull));

#define vector_item_size(vector) sizeof(__typeof__(*(vector)->items))

#define vector_reserve(vector, needed)                                                                                 \
    ((vector)->items = (needed) <= (vector)->capacity && (vector)->items                                               \
                           ? (vector)->items                                                                           \
                           : vector_grow((vector)->items, &(vector)->capacity, needed, vector_item_size(vector)))

/* The item is evaluated first, so it may refer to the vector. */
#define vector_push(vector, ...)                                                                                       \
    do {                                                                                                               \
        __typeof__(*(vector)->items) pushed = (__VA_ARGS__);                                                           \
        vector_reserve(vector, (vector)->count + 1);                                                                   \
        (vector)->items[(vector)->count++] = pushed;                                                                   \
    } while (0)

/* Lengthens it with zeroed items until the index is valid, and gives that item's address. */
#define vector_at(vector, index)                                                                                       \
    ({                                                                                                                 \
        size_t wanted = (index);                                                                                       \
        if (wanted >= (vector)->count) {                                                                               \
            vector_reserve(vector, wanted + 1);                                                                        \
            memset((vector)->items + (vector)->count, 0, (wanted + 1 - (vector)->count) * vector_item_size(vector));   \
            (vector)->count = wanted + 1;                                                                              \
        }                                                                                                              \
        &(vector)->items[wanted];                                                                                      \
    })

#define vector_for_each(item, vector)                                                                                  \
    for (__typeof__(*(vector)->items) *item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)

#define vector_sort(vector, compare)                                                                                   \
    ((vector)->count ? qsort((vector)->items, (vector)->count, vector_item_size(vector), compare) : (void)0)

/* In a vector sorted by the field, how many items have it at or below the key. */
#define vector_rank(vector, field, key)                                                                                \
    ({                                                                                                                 \
        size_t below = 0;                                                                                              \
        for (size_t above = (vector)->count; below < above;) {                                                         \
            size_t between = (below + above) / 2;                                                                      \
            if ((vector)->items[between].field <= (key))                                                               \
                below = between + 1;                                                                                   \
            else                                                                                                       \
                above = between;                                                                                       \
        }                                                                                                              \
        below;                                                                                                         \
    })

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
