/* The source lines that a page holds: those that its frames name, each with a few before it. */
#pragma once

#include "report/page/tables.h"
#include "report/sources.h"

/* Appends a JSON array, with an object for each file that is found, and returns how many they are. */
size_t page_excerpts_append(struct buffer *json, const struct page_tables *tables, struct sources *sources);
