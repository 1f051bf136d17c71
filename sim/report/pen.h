/* What the writers of a gnuplot script share. */
#ifndef SIM_REPORT_PEN_H
#define SIM_REPORT_PEN_H

#include "sim/report/layout.h"
#include "sim/report/text.h"

enum { COLOUR_MUTED = 0x55606d, COLOUR_WHITE = 0xffffff };

struct pen {
    const struct chart *chart;
    struct chart_layout layout;
    FILE *out;
    size_t data_index; /* of the next series in the data file */
};

/* Each in gnuplot's words. */
struct short_text pen_place(const struct pen *pen, double left, double top);
struct short_text pen_colour(uint32_t colour);
struct phrase pen_line(struct chart_style style);
int pen_marker(const struct chart_series *series);

/* Only `text` is quoted; `where` and `manner` are gnuplot's words. */
void pen_label(const struct pen *pen, const char *text, const char *where, const char *manner,
               uint32_t colour);

/* A panel's title, marks, notes and series. Panels go in order, as their data do. */
void pen_draw_panel(struct pen *pen, size_t index);

#endif
