#include "sim/report/pen.h"

struct short_text pen_place(const struct pen *pen, double left, double top)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "screen %.4f,%.4f", left / pen->layout.width,
             1 - top / pen->layout.height);
    return out;
}

struct short_text pen_colour(uint32_t colour)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "rgb '#%06x'", (unsigned)colour);
    return out;
}

struct phrase pen_line(struct chart_style style)
{
    static const char *const dashes[] = {"solid", "(9,5)", "(2,4)", "(9,4,2,4)"};
    return phrase_of("lc %s dt %s", pen_colour(style.colour).text, dashes[style.dash]);
}

int pen_marker(const struct chart_series *series)
{
    static const int markers[] = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10};
    return markers[series->shape == CHART_DOTS ? 0 : series->style.marker % COUNT_OF(markers)];
}

void pen_label(const struct pen *pen, const char *text, const char *where, const char *manner,
               uint32_t colour)
{
    fputs("set label ", pen->out);
    text_put_gnuplot(text, pen->out);
    fprintf(pen->out, " at %s %s tc %s front\n", where, manner, pen_colour(colour).text);
}
