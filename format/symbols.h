/* A table from addresses to names, and the two text formats that fill one: kallsyms and perf maps. */
#pragma once

#include "base/memory.h"

struct symbol {
    uint64_t start, end; /* with end == start, it reaches to the next symbol */
    const char *name;    /* borrowed */
    uint32_t rank;       /* among symbols that start together, the highest is kept */
    uint32_t note;       /* for the table's user; starts as 0 */
};

struct symbols {
    VECTOR(struct symbol) list;
};

void symbols_deinit(struct symbols *symbols);

/* Call it once, after the last symbol is added. */
void symbols_sort(struct symbols *symbols);
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);

/* 0 if it has none. Call it before the text is parsed, which keeps only one name for each address. */
uint64_t symbols_address_in_kallsyms(const char *text, const char *name);

/* Both cut the text into names in place, pass over malformed lines, and sort. */
void symbols_parse_kallsyms(struct symbols *symbols, char *text);

/* Where lines with different names overlap, the format cannot say which was there when, so neither is used. */
void symbols_parse_perf_map(struct symbols *symbols, char *text);
