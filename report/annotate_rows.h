/* The columns of self and total, which lines and instructions share. */
#pragma once

#include "report/annotate_costs.h"

/* "3.5% (12 samples)", of all the chosen samples. */
void annotate_rows_append_share(struct buffer *out, const struct annotation *annotation, uint64_t count);

/* `position` heads the column of line numbers or offsets. */
void annotate_rows_append_heading(struct buffer *out, const struct annotation *annotation, const char *position);

/* A row is red if it has much of `method_total`, and faint if it has no cost. Its text is cut to fit the screen. */
void annotate_rows_append(struct buffer *out, const struct annotation *annotation, struct annotate_cost cost,
                          uint64_t method_total, const char *position, const char *text);

/* A row that stands for those which are left out. */
void annotate_rows_append_gap(struct buffer *out, const struct annotation *annotation);

/* A whole line, in bold. */
void annotate_rows_append_title(struct buffer *out, const struct annotation *annotation, const char *text);
