/* Keeps the live and the vacated ranges. Both are bounded by the size of the code cache, however much code has come
 * and gone. */
#include "agent/code/code_table.h"

#include <stdlib.h>

void code_table_init(struct code_table *table, uint64_t start_time) {
    *table = (struct code_table){.start_time = start_time};
}

void code_table_hold(struct code_table *table, struct code *code, struct method_set *set) {
    if (code->methods) {
        code->methods->next = table->released;
        table->released = code->methods;
    }
    code->methods = set;
}

struct method_set *code_table_take_released(struct code_table *table) {
    struct method_set *list = table->released;
    table->released = NULL;
    return list;
}

static void destroy_code(struct code_table *table, struct code *code) {
    code_table_hold(table, code, NULL);
    free(code);
}

void code_table_deinit(struct code_table *table, struct method_cache *methods) {
    for (const struct range *range = range_map_next(&table->live, 0); range;
         range = range_map_next(&table->live, range->end))
        destroy_code(table, range->value.pointer);
    method_cache_release(methods, table->released);
    range_map_deinit(&table->live);
    range_map_deinit(&table->vacated);
}

struct code *code_table_overlap(struct code_table *table, uint64_t start, uint64_t size) {
    const struct range *range = range_map_overlap(&table->live, start, start + size);
    return range ? range->value.pointer : NULL;
}

struct code *code_table_add(struct code_table *table, const struct code *code) {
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
        uint64_t time = range->value.number >> 1;
        bool was_replaced = range->value.number & 1;
        if (copy->date < time)
            copy->date = time;
        if (!was_replaced && copy->made_after < time)
            copy->made_after = time;
    }
    return copy;
}

void code_table_remove(struct code_table *table, struct code *code, uint64_t now, bool is_replaced) {
    struct range range = {code->start, code->start + code->size, {.number = now << 1 | is_replaced}};
    range_map_erase(&table->live, range.start, range.end);
    /* With no memory to note the address, none can be taken for idle before now. */
    if (!range_map_put(&table->vacated, range))
        table->start_time = now;
    destroy_code(table, code);
}
