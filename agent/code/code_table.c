/* Keeps the live and the vacated ranges. Both are bounded by the size of the code cache, however much code has come
 * and gone. */
#include "agent/code/code_table.h"

#include <stdlib.h>

void code_table_init(struct code_table *table, struct method_cache *methods, uint64_t start_time) {
    *table = (struct code_table){.methods = methods, .start_time = start_time};
}

static void destroy_code(struct code_table *table, struct code *code) {
    method_cache_release(table->methods, code->methods);
    free(code);
}

void code_table_deinit(struct code_table *table) {
    for (const struct range *range = range_map_next(&table->live, 0); range;
         range = range_map_next(&table->live, range->end))
        destroy_code(table, range->value.pointer);
    range_map_deinit(&table->live);
    range_map_deinit(&table->vacated);
}

struct code *code_table_overlap(struct code_table *table, uint64_t start, uint64_t size) {
    const struct range *range = range_map_overlap(&table->live, start, start + size);
    return range ? range->value.pointer : NULL;
}

struct code *code_table_add(struct code_table *table, const struct code *code, uint64_t now) {
    uint64_t end = code->start + code->size;
    struct code *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    if (!range_map_put(&table->live, (struct range){code->start, end, {.pointer = copy}})) {
        free(copy);
        return NULL;
    }
    *copy = *code;
    copy->date = table->start_time;
    for (const struct range *range = range_map_overlap(&table->vacated, code->start, end); range;
         range = range_map_overlap(&table->vacated, range->end, end)) {
        copy->reuses_address = true;
        if (copy->date < range->value.number)
            copy->date = range->value.number;
    }
    if (copy->date > now)
        copy->date = now;
    return copy;
}

void code_table_remove(struct code_table *table, struct code *code, uint64_t now) {
    struct range range = {code->start, code->start + code->size, {.number = now}};
    range_map_erase(&table->live, range.start, range.end);
    /* With no memory to note the address, none can be taken for idle before now. */
    if (!range_map_put(&table->vacated, range))
        table->start_time = now;
    destroy_code(table, code);
}
