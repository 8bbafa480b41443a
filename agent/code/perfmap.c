/* Writes the perf map's lines. Each is "START SIZE NAME", with both numbers in hexadecimal. */
#include "agent/code/perfmap.h"

#include <inttypes.h>

/* The numbers have a fixed width, so that they can be overwritten in place. */
#define LINE_FORMAT "%016" PRIx64 " %08" PRIx64 " %s\n"
#define STRUCK_OUT "0000000000000000 00000000"

void perfmap_deinit(struct perfmap *map) {
    range_map_deinit(&map->lines);
    buffer_deinit(&map->text);
}

enum append_result perfmap_add(struct perfmap *map, struct agent_files *files, const struct code *code,
                               const char *symbol, struct error *error) {
    uint64_t end = code->start + code->size;
    const struct range *old = range_map_overlap(&map->lines, code->start, end);
    while (old) {
        agent_files_overwrite(files, AGENT_FILE_PERFMAP, old->value.number, STRUCK_OUT, strlen(STRUCK_OUT));
        range_map_erase(&map->lines, old->start, old->end);
        old = range_map_overlap(&map->lines, code->start, end);
    }
    buffer_clear(&map->text);
    buffer_printf(&map->text, LINE_FORMAT, code->start, code->size, symbol);
    enum append_result result =
        agent_files_append(files, AGENT_FILE_PERFMAP, &(struct iovec){map->text.data, map->text.size}, 1, error);
    if (result == APPEND_WRITTEN && map->text.size) {
        range_map_put(&map->lines, (struct range){code->start, end, {.number = map->size}});
        map->size += map->text.size;
    }
    return result;
}
