/* A header, then entries that each hold their own length, and the offsets of their name and value. */
#include "capture/jvm/counters.h"

static const char *text_at(struct cursor entry, uint32_t offset) {
    cursor_take(&entry, offset);
    const char *text = cursor_string(&entry);
    return entry.overrun ? NULL : text;
}

const char *counters_find_text(struct cursor file, const char *name) {
    static const uint8_t magic[] = {0xca, 0xfe, 0xc0, 0xc0};
    enum { FIRST_ENTRY_FIELD = 24 };
    struct cursor header = file;
    const uint8_t *start = cursor_take(&header, FIRST_ENTRY_FIELD);
    if (!start || memcmp(start, magic, sizeof magic) != 0)
        return NULL;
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
            return NULL;
        if (!strcmp(found, name))
            return text_at(entry, value_offset);
    }
    return NULL;
}
