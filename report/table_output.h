/* A table for people, and for programs. */
#pragma once

#include <stdio.h>

#include "report/screen.h"
#include "report/table.h"

void table_output_text(FILE *out, const struct table *table, const struct screen *screen);

/* Of a table with no base that is sorted by self: the rows that have any, and nothing else. */
void table_output_rows(FILE *out, const struct table *table, const struct screen *screen);

void table_output_json(FILE *out, const struct table *table);
