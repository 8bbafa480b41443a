/* Symbol tables. */
#include "format/symbols.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/radix.h"

void symbols_deinit(struct symbols *symbols) {
    free(symbols->list.items);
}

static bool is_sorted(const struct symbols *symbols) {
    for (size_t i = 1; i < symbols->list.count; i++)
        if (symbols->list.items[i - 1].start > symbols->list.items[i].start)
            return false;
    return true;
}

static void sort_by_bits(struct symbols *symbols, unsigned shift) {
    size_t count = symbols->list.count;
    AUTO_FREE struct radix_pair *order = must(calloc(count, sizeof *order));
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct radix_pair){(uint32_t)(symbols->list.items[i].start >> shift), i};
    symbols->list.items = radix_arrange(symbols->list.items, sizeof(struct symbol), order, count);
    symbols->list.capacity = count;
}

static bool is_better(const struct symbol *a, const struct symbol *b) {
    return a->rank != b->rank ? a->rank > b->rank : a->name < b->name;
}

void symbols_sort(struct symbols *symbols) {
    for (unsigned shift = 0; shift < 64 && !is_sorted(symbols); shift += 32)
        sort_by_bits(symbols, shift);
    struct symbol *items = symbols->list.items;
    size_t kept = 0;
    vector_for_each (symbol, &symbols->list) {
        if (!kept || items[kept - 1].start != symbol->start)
            items[kept++] = *symbol;
        else if (is_better(symbol, &items[kept - 1]))
            items[kept - 1] = *symbol;
    }
    symbols->list.count = kept;
}

struct symbol *symbols_find(const struct symbols *symbols, uint64_t address) {
    size_t rank = vector_rank(&symbols->list, start, address);
    struct symbol *symbol = rank ? &symbols->list.items[rank - 1] : NULL;
    return symbol && (address < symbol->end || (symbol->end == symbol->start && rank < symbols->list.count)) ? symbol
                                                                                                             : NULL;
}

/* Steps over a hexadecimal number and the blanks after it. */
static bool take_hex(char **at, uint64_t *number) {
    if (!isxdigit((unsigned char)**at))
        return false;
    *number = strtoull(*at, at, 16);
    size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return blanks && **at;
}

uint64_t symbols_address_in_kallsyms(const char *text, const char *name) {
    AUTO_FREE char *line_end = must_format(" %s\n", name);
    const char *line = strstr(text, line_end);
    while (line && line > text && line[-1] != '\n')
        line--;
    return line ? strtoull(line, NULL, 16) : 0;
}

/* "ADDRESS TYPE NAME [MODULE]" */
void symbols_parse_kallsyms(struct symbols *symbols, char *text) {
    for (char *at; (at = strsep(&text, "\n"));) {
        uint64_t start;
        if (!take_hex(&at, &start) || !start || at[1] != ' ')
            continue;
        char *name = at + 2;
        name[strcspn(name, "\t")] = 0;
        /* Data symbols stay, with no name, to end the code before them. */
        bool is_code = strchr("tTwW", *at);
        uint32_t rank = is_code ? 1U + (*at == 'T') + 2U * (*name != '_') : 0;
        vector_push(&symbols->list, (struct symbol){start, start, is_code ? name : "", rank, 0});
    }
    symbols_sort(symbols);
}

static void lay_over(struct range_map *ranges, struct range range) {
    for (uint64_t from = range.start; from < range.end;) {
        const struct range *old = range_map_overlap(ranges, from, range.end);
        struct range piece = {from, old && old->start > from ? old->start : range.end, range.value};
        if (old && old->start <= from) {
            piece.end = old->end < range.end ? old->end : range.end;
            if (!old->value.pointer || strcmp(old->value.pointer, range.value.pointer) != 0)
                piece.value.pointer = NULL;
            /* Disputed neighbours merge, or many wide lines would each walk through all the narrow ones. */
            const struct range *before = piece.value.pointer || !from ? NULL : range_map_find(ranges, from - 1);
            piece.start = before && !before->value.pointer ? before->start : from;
        }
        must_succeed(range_map_put(ranges, piece));
        from = piece.end;
    }
}

/* "START SIZE NAME" */
void symbols_parse_perf_map(struct symbols *symbols, char *text) {
    AUTO(range_map) struct range_map ranges = {0};
    for (char *at; (at = strsep(&text, "\r\n"));) {
        uint64_t start, size;
        if (take_hex(&at, &start) && take_hex(&at, &size))
            lay_over(&ranges, (struct range){start, start + size, {.pointer = at}});
    }
    for (const struct range *range = range_map_next(&ranges, 0); range; range = range_map_next(&ranges, range->end))
        if (range->value.pointer)
            vector_push(&symbols->list, (struct symbol){range->start, range->end, range->value.pointer, 0, 0});
}
