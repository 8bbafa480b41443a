/* A header, then entries that each hold their own length, and the offsets of their name and value. */
#include "format/counters.h"

static const char *text_at(struct cursor entry, uint32_t offset) {
    cursor_take(&entry, offset);
    const char *text = cursor_string(&entry);
    return entry.overrun ? NULL : text;
}

/* Sets `value` to the entry's bytes from its value on. */
static bool find(struct cursor file, const char *name, struct cursor *value) {
    static const uint8_t magic[] = {0xca, 0xfe, 0xc0, 0xc0};
    enum { FIRST_ENTRY_FIELD = 24 };
    struct cursor header = file;
    const uint8_t *start = cursor_take(&header, FIRST_ENTRY_FIELD);
    if (!start || memcmp(start, magic, sizeof magic) != 0)
        return false;
    cursor_take(&file, cursor_u32(&header));
    for (uint32_t left = cursor_u32(&header); left; left--) {
        struct cursor fields = file;
        uint32_t length = cursor_u32(&fields);
        uint32_t name_offset = cursor_u32(&fields);
        cursor_take(&fields, 8); /* the value's length, type and unit */
        uint32_t value_offset = cursor_u32(&fields);
        struct cursor entry = cursor_split(&file, length);
        const char *found = text_at(entry, name_offset);
        if (!found)
            return false;
        if (!strcmp(found, name)) {
            cursor_take(&entry, value_offset);
            *value = entry;
            return !entry.overrun;
        }
    }
    return false;
}

const char *counters_find_text(struct cursor file, const char *name) {
    struct cursor value;
    return find(file, name, &value) ? text_at(value, 0) : NULL;
}

const volatile uint64_t *counters_find_number(struct cursor file, const char *name) {
    struct cursor value;
    return find(file, name, &value) ? cursor_take(&value, sizeof(uint64_t)) : NULL;
}

#define GENERATION "sun.gc.generation."

void heap_counters_init(struct heap_counters *counters, struct cursor file) {
    *counters = (struct heap_counters){.old_most = counters_find_number(file, GENERATION "1.maxCapacity")};
    const char *young = counters_find_text(file, GENERATION "0.name");
    if (young && !strcmp(young, "new"))
        counters->eden_capacity = counters_find_number(file, GENERATION "0.space.0.capacity");
    static const char *const names[HEAP_COUNTERS_SPACES] = {GENERATION "0.space.0.used", GENERATION "0.space.1.used",
                                                            GENERATION "0.space.2.used", GENERATION "1.space.0.used"};
    for (size_t i = 0; i < HEAP_COUNTERS_SPACES; i++)
        counters->used[i] = counters_find_number(file, names[i]);
}

static uint64_t value_of(const volatile uint64_t *counter) {
    return counter ? *counter : 0;
}

/* With the other collectors, the old generation can take the whole heap. No new object goes into a survivor space, so
 * only the used part of one counts. */
uint64_t heap_counters_size(const struct heap_counters *counters) {
    if (!counters->eden_capacity)
        return value_of(counters->old_most);
    uint64_t first = value_of(counters->used[1]), second = value_of(counters->used[2]);
    return value_of(counters->old_most) + *counters->eden_capacity + (first > second ? first : second);
}

uint64_t heap_counters_used(const struct heap_counters *counters) {
    uint64_t used = 0;
    for (size_t i = 0; i < HEAP_COUNTERS_SPACES; i++)
        used += value_of(counters->used[i]);
    return used;
}
