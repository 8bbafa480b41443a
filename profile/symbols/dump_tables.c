/* The methods' addresses are a history, because an unloaded or redefined class's memory goes to others. */
#include "profile/symbols/dump_tables.h"

enum {
    KEPT_OPEN = 16,    /* samples are stored processor by processor, so JVMs that followed each other are interleaved */
    MOST_OPENINGS = 8, /* then it stays open: a JVM can go on running long after its last record */
};

/* A methods record, or a vacated record. */
struct table {
    uint64_t time;
    struct cursor rest;
    bool is_vacated;
};

struct dump_tables {
    struct map definitions;      /* by number, to where the record starts */
    VECTOR(struct table) tables; /* until they are entered into `methods` */
    struct history methods;      /* to where the entry starts, by the method's address and by its bytecodes' */
    struct pool memory;
};

void dump_tables_in_use_deinit(struct dump_tables_in_use *in_use) {
    free(in_use->dumps.items);
}

void dump_tables_close(struct dump_index *dump) {
    struct dump_tables *tables = dump->tables;
    if (!tables)
        return;
    map_deinit(&tables->definitions);
    free(tables->tables.items);
    history_deinit(&tables->methods);
    pool_deinit(&tables->memory);
    free(tables);
    dump->tables = NULL;
    dump_index_release_pages(dump);
}

/* JVMs that ran at the same time are read at the same time, and would only take turns at being indexed. */
static bool may_give_way(const struct dump_index *open, const struct dump_index *next) {
    bool is_apart = open->last_timestamp < next->header.timestamp || next->last_timestamp < open->header.timestamp;
    return is_apart && open->openings < MOST_OPENINGS;
}

static void take_place(struct dump_tables_in_use *in_use, struct dump_index *dump) {
    size_t open_count = in_use->dumps.count, kept = 0;
    vector_for_each (open, &in_use->dumps) {
        if (open_count >= KEPT_OPEN && may_give_way(*open, dump)) {
            dump_tables_close(*open);
            open_count--;
        } else {
            in_use->dumps.items[kept++] = *open;
        }
    }
    in_use->dumps.count = kept;
    vector_push(&in_use->dumps, dump);
}

static void read_sidecar(struct dump_tables *tables, const struct dump_index *dump) {
    struct record_reader reader = dump->sidecar_records;
    struct sidecar_record record;
    struct error ignored; /* the first reading has warned of it */
    while (sidecar_next(&reader, &record, &ignored) == RECORD_FOUND) {
        uint32_t id = record.common.id;
        if (id == SIDECAR_CLASS || id == SIDECAR_METHOD)
            must_insert(&tables->definitions, record.numbers[0])->number = record.common.offset;
        else if (id == SIDECAR_METHODS || id == SIDECAR_VACATED)
            vector_push(&tables->tables, (struct table){dump_index_time(dump, record.common.timestamp), record.rest,
                                                        id == SIDECAR_VACATED});
    }
}

void dump_tables_open(struct dump_index *dump) {
    if (dump->tables)
        return;
    if (dump->in_use)
        take_place(dump->in_use, dump);
    dump->openings++;
    dump->tables = must_create(struct dump_tables);
    if (dump->has_sidecar)
        read_sidecar(dump->tables, dump);
}

bool dump_tables_definition(struct dump_index *dump, uint64_t number, uint32_t id, struct sidecar_record *record) {
    dump_tables_open(dump);
    uint64_t offset = map_get(&dump->tables->definitions, number).number;
    if (!offset)
        return false;
    struct record_reader reader = dump->sidecar_records;
    reader.rest.at = reader.file + offset;
    struct error ignored;
    return sidecar_next(&reader, record, &ignored) == RECORD_FOUND && record->common.id == id;
}

static int compare_tables(const void *left, const void *right) {
    const struct table *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->rest.at, b->rest.at);
}

static void enter_vacated(struct dump_tables *tables, const struct table *table) {
    struct cursor rest = table->rest;
    while (cursor_left(&rest)) {
        uint64_t start = cursor_varint(&rest);
        uint64_t size = cursor_varint(&rest);
        if (!rest.overrun && start + size > start)
            history_put(&tables->methods, &tables->memory, start, size, table->time, NULL);
    }
}

static void enter_methods(struct dump_tables *tables, const struct table *table) {
    struct cursor rest = table->rest;
    struct sidecar_method method;
    for (void *entry = (void *)rest.at; sidecar_next_method(&rest, &method); entry = (void *)rest.at) {
        history_put(&tables->methods, &tables->memory, method.address, 1, table->time, entry);
        history_put(&tables->methods, &tables->memory, method.bytecodes, method.size, table->time, entry);
    }
}

static void enter_tables(struct dump_tables *tables) {
    vector_sort(&tables->tables, compare_tables);
    vector_for_each (table, &tables->tables) {
        if (table->is_vacated)
            enter_vacated(tables, table);
        else
            enter_methods(tables, table);
    }
    tables->tables.count = 0;
}

static const struct sidecar_method *keep_method(struct store *store, struct dump_index *dump, const uint8_t *entry) {
    union map_value *kept = must_insert(&dump->kept_methods, (uintptr_t)entry);
    if (kept->pointer)
        return kept->pointer;
    struct sidecar_method method;
    if (sidecar_next_method(&(struct cursor){entry, dump->sidecar_records.rest.end, false}, &method))
        kept->pointer = pool_copy(&store->memory, &method, sizeof method);
    return kept->pointer;
}

const struct sidecar_method *dump_tables_method(struct store *store, struct dump_index *dump, uint64_t address,
                                                uint64_t time, struct period *valid) {
    dump_tables_open(dump);
    enter_tables(dump->tables);
    const struct history *methods = &dump->tables->methods;
    const struct history_entry *entry =
        dump->is_timed ? history_find(methods, address, time, valid) : history_find_only(methods, address);
    return entry ? keep_method(store, dump, entry->value) : NULL;
}
