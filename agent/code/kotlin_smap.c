/* The constant pool has the attribute's name if the class has an SMAP. From Kotlin 1.8 it has the text too, as the
 * value of an annotation. */
#include "agent/code/kotlin_smap.h"

#include "agent/jvmti_text.h"
#include "base/cleanup.h"

#define ATTRIBUTE "SourceDebugExtension"
#define ANNOTATION "Lkotlin/jvm/internal/SourceDebugExtension;"

enum { TAG_TEXT = 1 };

/* What follows each of the other tags (JVM specification, 4.4). */
static const uint8_t entry_sizes[] = {[3] = 4,  [4] = 4,  [5] = 8,  [6] = 8,  [7] = 2,  [8] = 2,  [9] = 4,  [10] = 4,
                                      [11] = 4, [12] = 4, [15] = 3, [16] = 2, [17] = 4, [18] = 4, [19] = 2, [20] = 2};

static bool starts_with(struct cursor text, const char *part) {
    return cursor_left(&text) >= strlen(part) && !memcmp(text.at, part, strlen(part));
}

static bool ends_with(struct cursor text, const char *part) {
    return cursor_left(&text) >= strlen(part) && !memcmp(text.end - strlen(part), part, strlen(part));
}

static bool equals(struct cursor text, const char *other) {
    return cursor_left(&text) == strlen(other) && starts_with(text, other);
}

bool kotlin_smap_applies(const char *source_file) {
    struct cursor name = cursor_over(source_file, strlen(source_file));
    return ends_with(name, ".kt") || ends_with(name, ".kts");
}

/* False at the end; `overrun` then tells whether the pool was understood. */
static bool next_text(struct cursor *pool, struct cursor *text) {
    while (cursor_left(pool)) {
        uint8_t tag = 0;
        cursor_read(pool, &tag, 1);
        if (tag == TAG_TEXT) {
            uint8_t size[2] = {0};
            cursor_read(pool, size, sizeof size);
            *text = cursor_split(pool, (uint64_t)size[0] << 8 | size[1]);
            return !pool->overrun;
        }
        if (tag < ARRAY_LENGTH(entry_sizes) && entry_sizes[tag])
            cursor_take(pool, entry_sizes[tag]);
        else
            cursor_fail(pool);
    }
    return false;
}

void kotlin_smap_search(struct buffer *out, struct cursor pool) {
    bool has_attribute = false;
    bool has_annotation = false;
    size_t map_count = 0; /* a redefined class's pool has the earlier versions' entries too */
    struct cursor map = {0};
    for (struct cursor text; next_text(&pool, &text);) {
        has_attribute |= equals(text, ATTRIBUTE);
        has_annotation |= equals(text, ANNOTATION);
        if (starts_with(text, "SMAP\n")) {
            map = text;
            map_count++;
        }
    }
    if (!pool.overrun && !has_attribute && !has_annotation)
        return;
    /* A map too long for one entry is cut in pieces. */
    bool is_certain = !pool.overrun && has_annotation && map_count == 1 && ends_with(map, "\n*E\n");
    if (is_certain)
        buffer_append(out, map.at, cursor_left(&map));
    else
        buffer_append_text(out, SMAP_WITHHELD);
}

void kotlin_smap_ask(struct buffer *out, jvmtiEnv *jvmti, jclass class) {
    jint count;
    jint size;
    unsigned char *pool;
    if ((*jvmti)->GetConstantPool(jvmti, class, &count, &size, &pool)) {
        buffer_append_text(out, SMAP_WITHHELD);
        return;
    }
    kotlin_smap_search(out, cursor_over(pool, (size_t)size));
    jvmti_free(jvmti, pool);
}
