/* Where a report goes, so that the terminal and the page share one account. */
#ifndef SIM_REPORT_SHEET_H
#define SIM_REPORT_SHEET_H

#include "sim/report/page.h"

struct sheet {
    FILE *terminal; /* exactly one of these two is set */
    struct page *page;
    bool after_note;
};

void sheet_note(struct sheet *sheet, const char *text);
void sheet_warning(struct sheet *sheet, const char *text);
/* `heading` may be NULL. */
void sheet_code(struct sheet *sheet, const char *heading, const char *lines);
/* Shows a table that has rows, and frees it. False if memory ran out while it was filled. */
bool sheet_table(struct sheet *sheet, const char *heading, struct table *table, struct error *err);

#endif
