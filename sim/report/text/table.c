#include "sim/report/text/table.h"

#include "core/base/array.h"
#include "sim/report/text/text.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GAP = 2, MAX_CELL_COLUMNS = 56 };

void table_number(struct table *table, double value, const char *text)
{
    table->failed |= !ARRAY_RESERVE(table->cells, table->capacity, table->cell_count + 1);
    char *copy = table->failed ? NULL : strdup(text);
    if (copy)
        table->cells[table->cell_count++] = (struct cell){copy, value};
    table->failed = !copy;
}

void table_text(struct table *table, const char *text)
{
    table_number(table, NAN, text);
}

void table_column(struct table *table, const char *heading, unsigned traits)
{
    assert(table->column_count < TABLE_MAX_COLUMNS);
    table->traits[table->column_count++] = traits;
    table_text(table, heading);
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (struct table){0};
}

bool table_has_headings(const struct table *table)
{
    for (size_t i = 0; i < table->column_count && i < table->cell_count; i++)
        if (table->cells[i].text[0])
            return true;
    return false;
}

/* A column that is left out gets a width of 0. */
static void fit_widths(const struct table *table, size_t *widths)
{
    size_t total = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        for (size_t i = column; i < table->cell_count; i += table->column_count) {
            const size_t width = text_columns(table->cells[i].text);
            if (width > widths[column])
                widths[column] = width < MAX_CELL_COLUMNS ? width : MAX_CELL_COLUMNS;
        }
        total += widths[column] ? widths[column] + GAP : 0;
    }
    for (size_t column = table->column_count; column-- > 0 && total > TERMINAL_COLUMNS + GAP;)
        if (table->traits[column] & COLUMN_OPTIONAL && widths[column]) {
            total -= widths[column] + GAP;
            widths[column] = 0;
        }
}

static void print_row(const struct table *table, const struct cell *row, const size_t *widths,
                      FILE *out)
{
    size_t owed = 0; /* spaces wait for the next text, so that no line ends in them */
    for (size_t column = 0; column < table->column_count; column++) {
        if (widths[column] == 0)
            continue;
        const struct phrase shown = phrase_shortened(row[column].text, widths[column]);
        const size_t slack = widths[column] - text_columns(shown.text);
        const bool right = table->traits[column] & COLUMN_NUMBER;
        owed += right ? slack : 0;
        if (shown.text[0]) {
            fprintf(out, "%*s", (int)owed, "");
            text_put_plain(shown.text, out);
            owed = 0;
        }
        owed += GAP + (right ? 0 : slack);
    }
    fputc('\n', out);
}

static void print_rule(const struct table *table, const size_t *widths, FILE *out)
{
    int gap = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        if (widths[column] == 0)
            continue;
        fprintf(out, "%*s", gap, "");
        for (size_t i = 0; i < widths[column]; i++)
            fputc('-', out);
        gap = GAP;
    }
    fputc('\n', out);
}

void table_print(const struct table *table, FILE *out)
{
    const size_t columns = table->column_count;
    size_t widths[TABLE_MAX_COLUMNS] = {0};
    fit_widths(table, widths);
    if (!table->failed && table_has_headings(table)) {
        print_row(table, table->cells, widths, out);
        print_rule(table, widths, out);
    }
    for (size_t i = columns; columns > 0 && i + columns <= table->cell_count; i += columns)
        print_row(table, &table->cells[i], widths, out);
}
