#include "sim/report/sheet.h"

#include "sim/report/text.h"

#include <string.h>

void sheet_note(struct sheet *sheet, const char *text)
{
    if (sheet->page) {
        page_note(sheet->page, text);
        return;
    }
    fputs(sheet->after_note ? "" : "\n", sheet->terminal);
    text_put_wrapped("", text, sheet->terminal);
    sheet->after_note = true;
}

void sheet_warning(struct sheet *sheet, const char *text)
{
    if (sheet->page)
        page_warning(sheet->page, text);
    else
        sheet_note(sheet, text);
}

static void begin_part(struct sheet *sheet, const char *heading)
{
    sheet->after_note = false;
    if (!sheet->page)
        fputc('\n', sheet->terminal);
    if (heading && sheet->page)
        page_section(sheet->page, heading);
    else if (heading)
        text_put_wrapped("", heading, sheet->terminal);
}

void sheet_code(struct sheet *sheet, const char *heading, const char *lines)
{
    begin_part(sheet, heading);
    if (sheet->page) {
        page_code(sheet->page, lines);
        return;
    }
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        text_put_plain(phrase_of("  %.*s", (int)length, lines).text, sheet->terminal);
        fputc('\n', sheet->terminal);
        lines += length + (lines[length] == '\n');
    }
}

bool sheet_table(struct sheet *sheet, const char *heading, struct table *table, struct error *err)
{
    const bool whole = !table->failed;
    if (whole && table->cell_count > table->column_count) {
        begin_part(sheet, heading);
        if (sheet->page)
            page_table(sheet->page, table);
        else
            table_print(table, sheet->terminal);
    }
    table_free(table);
    return whole || fail(err, "out of memory");
}
