#include "sim/report/script.h"

#include "sim/report/text.h"

#include <math.h>

enum { COLOUR_MUTED = 0x55606d, COLOUR_WHITE = 0xffffff, HEAT_STOPS = 5 };

struct script {
    const struct chart *chart;
    struct chart_layout layout;
    FILE *out;
    size_t data_index; /* of the next series in the data file */
};

static struct short_text place(const struct script *script, double left, double top)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "screen %.4f,%.4f", left / script->layout.width,
             1 - top / script->layout.height);
    return out;
}

static struct short_text rgb(uint32_t colour)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "rgb '#%06x'", (unsigned)colour);
    return out;
}

static struct phrase line_style(struct chart_style style)
{
    static const char *const dashes[] = {"solid", "(9,5)", "(2,4)", "(9,4,2,4)"};
    return phrase_of("lc %s dt %s", rgb(style.colour).text, dashes[style.dash]);
}

static int marker_of(const struct chart_series *series)
{
    static const int markers[] = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10};
    return markers[series->shape == CHART_DOTS ? 0 : series->style.marker % COUNT_OF(markers)];
}

static void put_label(const struct script *script, const char *text, const char *where,
                      const char *manner, uint32_t colour)
{
    fputs("set label ", script->out);
    text_put_gnuplot(text, script->out);
    fprintf(script->out, " at %s %s tc %s front\n", where, manner, rgb(colour).text);
}

static struct phrase axis_label(const struct chart_axis *axis, const struct scale *scale)
{
    struct phrase label = phrase_shortened(axis->label ? axis->label : "", 80);
    if (scale->unit[0] || axis->log)
        phrase_add(&label, " (%s%s%s)", scale->unit, scale->unit[0] && axis->log ? ", " : "",
                   axis->log ? "log scale" : "");
    return label;
}

static void put_preamble(const struct script *script, enum chart_width width)
{
    const struct chart_layout *layout = &script->layout;
    const char *name = script->chart->name;
    fprintf(script->out,
            "# gnuplot %s.gp draws %s.svg. For another format, put\n"
            "# -e \"format='png'\" or -e \"format='pdf'\" before this file's name.\n"
            "reset\nset encoding utf8\nif (!exists('format')) { format = 'svg' }\n"
            "width = %g; height = %g; font = 'Arial,%g'; bold = 'Arial Bold'\n",
            name, name, layout->width, layout->height, layout->font);
    fputs(
        "if (format eq 'svg') { set terminal svg size width,height dynamic font font noenhanced "
        "background 'white' }\n"
        "if (format eq 'png') { set terminal pngcairo size 2*width,2*height font font noenhanced "
        "fontscale 1.5 linewidth 2 pointscale 3 dashlength 2 }\n"
        "if (format eq 'pdf') { set terminal pdfcairo size width/96.,height/96. font font "
        "noenhanced fontscale 0.56 linewidth 1.5 pointscale 1 dashlength 2 background 'white' }\n",
        script->out);
    fprintf(
        script->out,
        "set output '%s%s.'.format\ndata = '%s.dat'\n\nunset key\nset border 1 lc %s\n"
        "set tics nomirror out scale 0 tc %s\nset style fill solid noborder\nset errorbars 0.8\n",
        name, width == CHART_NARROW ? ".narrow" : "", name, rgb(COLOUR_GREY).text,
        rgb(COLOUR_MUTED).text);
}

/* gnuplot reads a tick's label as a printf format. */
static void put_tick(const char *label, double at, bool first, FILE *out)
{
    const struct phrase shown = phrase_shortened(label, MAX_LABEL_COLUMNS);
    struct phrase format = {{0}};
    for (const char *byte = shown.text; *byte; byte++)
        phrase_add(&format, *byte == '%' ? "%%%c" : "%c", *byte);
    fputs(first ? "" : ", ", out);
    text_put_gnuplot(format.text, out);
    fprintf(out, " %.10g", at);
}

static void put_axis(const char *letter, const struct chart_axis *axis, const struct scale *scale,
                     size_t name_stride, bool downwards, FILE *out)
{
    fprintf(out, "set %srange [%.10g:%.10g]\n", letter,
            downwards ? scale->range.most : scale->range.least,
            downwards ? scale->range.least : scale->range.most);
    if (axis->log)
        fprintf(out, "set logscale %s\n", letter);
    if (axis->hidden || axis->name_count + scale->tick_count == 0) {
        fprintf(out, "unset %stics\n", letter);
        return;
    }
    fprintf(out, "set %stics (", letter);
    for (size_t i = 0; i < axis->name_count; i += name_stride)
        put_tick(axis->names[i], (double)i, i == 0, out);
    for (size_t i = 0; i < scale->tick_count; i++)
        put_tick(scale->ticks[i].label.text, scale->ticks[i].at, i == 0, out);
    fputs(")\n", out);
}

static void put_axes(const struct script *script)
{
    const struct chart *chart = script->chart;
    const struct chart_layout *layout = &script->layout;
    const bool rows = chart->y.name_count > 0;
    put_axis("x", &chart->x, &layout->x, layout->x_name_stride, false, script->out);
    put_axis("y", &chart->y, &layout->y, layout->y_name_stride, rows, script->out);
    if (chart->x.hidden || layout->colour_bar.width > 0)
        fputs("unset border\n", script->out);
    else
        fprintf(script->out, "set grid %s back lt 1 lc rgb '#e3e7ec'\n", rows ? "xtics" : "ytics");
}

static void put_colour_bar(const struct script *script)
{
    static const uint32_t stops[HEAT_STOPS] = {0xffffd9, 0xb4e2b5, 0x41b6c4, 0x225ea8, 0x0c2066};
    const struct chart_layout *layout = &script->layout;
    const struct box bar = layout->colour_bar;
    put_axis("cb", &script->chart->z, &layout->z, 1, false, script->out);
    fputs("set palette defined (", script->out);
    for (size_t i = 0; i < HEAT_STOPS; i++)
        fprintf(script->out, "%zu '#%06x'%s", i,
                (unsigned)stops[script->chart->low_is_good ? HEAT_STOPS - 1 - i : i],
                i + 1 < HEAT_STOPS ? ", " : ")\n");
    fprintf(script->out, "set colorbox horizontal user origin %s size screen %.4f,%.4f noborder\n",
            place(script, bar.left, bar.top + bar.height).text, bar.width / layout->width,
            bar.height / layout->height);
    put_label(script, axis_label(&script->chart->z, &layout->z).text,
              place(script, bar.left - 14, bar.top - 0.6 * layout->line).text, "left",
              COLOUR_MUTED);
}

static void put_key_entry(const struct script *script, const struct key_entry *entry)
{
    const struct chart_series *series = entry->series;
    const enum chart_shape shape = series->shape;
    const double left = entry->left, right = left + SWATCH_WIDTH, middle = entry->middle;
    if (shape == CHART_LINE || shape == CHART_MARKED_LINE || shape == CHART_STEPS)
        fprintf(script->out, "set arrow from %s to %s nohead lw 2.5 %s\n",
                place(script, left, middle).text, place(script, right, middle).text,
                line_style(series->style).text);
    else if (shape != CHART_POINTS && shape != CHART_DOTS)
        fprintf(script->out, "set object rectangle from %s to %s noclip fc %s fs solid noborder\n",
                place(script, left + 8, middle + 7).text, place(script, right, middle - 7).text,
                rgb(series->style.colour).text);
    if (shape == CHART_MARKED_LINE || shape == CHART_POINTS || shape == CHART_DOTS)
        fprintf(script->out, "set label '' at %s point pt %d ps 0.9 lc %s\n",
                place(script, (left + right) / 2, middle).text, marker_of(series),
                rgb(series->style.colour).text);
    put_label(script, phrase_shortened(series->label, MAX_LABEL_COLUMNS).text,
              place(script, right + 7, middle).text, "left", COLOUR_INK);
}

static void put_surroundings(const struct script *script)
{
    const struct chart *chart = script->chart;
    const struct chart_layout *layout = &script->layout;
    const struct box last = layout_panel(layout, layout->columns - 1);
    const double centre = (layout->first_panel.left + last.left + last.width) / 2;
    if (layout->title_middle > 0)
        put_label(script, phrase_shortened(chart->title, 84).text,
                  place(script, 12, layout->title_middle).text, "left font bold.',18'", COLOUR_INK);
    if (chart->y.label && !chart->y.hidden)
        put_label(script, axis_label(&chart->y, &layout->y).text,
                  place(script, 12, layout->y_label_middle).text, "left", COLOUR_MUTED);
    if (chart->x.label && !chart->x.hidden)
        put_label(script, axis_label(&chart->x, &layout->x).text,
                  place(script, centre, layout->x_label_middle).text, "center", COLOUR_MUTED);
    if (chart->footnote && *chart->footnote)
        put_label(script, chart->footnote, place(script, 12, layout->footnote_middle).text,
                  "left font ',13'", COLOUR_MUTED);
    for (size_t i = 0; i < layout->key_count; i++)
        put_key_entry(script, &layout->key[i]);
    if (layout->colour_bar.width > 0)
        put_colour_bar(script);
}

/* A label that would run into the one before it is left out. */
static void put_marks(const struct script *script, const struct chart_panel *panel, struct box box)
{
    const struct chart_layout *layout = &script->layout;
    double taken_to = -INFINITY;
    for (size_t i = 0; i < panel->mark_count; i++) {
        const struct chart_mark *mark = &panel->marks[i];
        const double along = mark->level ? scale_position(&script->chart->y, &layout->y, mark->at)
                                         : scale_position(&script->chart->x, &layout->x, mark->at);
        if (!(along >= 0 && along <= 1))
            continue;
        fprintf(script->out,
                mark->level ? "set arrow from graph 0, first %.10g to graph 1, first %.10g nohead"
                            : "set arrow from first %.10g, graph 0 to first %.10g, graph 1 nohead",
                mark->at, mark->at);
        fprintf(script->out, " front lw 1.2 dt (3,4) lc %s\n",
                rgb(mark->faint ? 0xaab3bd : COLOUR_INK).text);
        if (!mark->label)
            continue;
        const struct phrase label = phrase_shortened(mark->label, MAX_LABEL_COLUMNS);
        const double width = 0.9 * layout_text_width(layout, label.text);
        const double last = box.left + box.width - width;
        const double left = fmax(box.left, fmin(box.left + along * box.width - width / 2, last));
        if (mark->level) {
            put_label(script, label.text, phrase_of("graph 0.99, first %.10g", mark->at).text,
                      "right offset 0,0.5 font ',13'", COLOUR_INK);
        } else if (left > taken_to) {
            put_label(script, label.text, place(script, left + width / 2, box.top - 11).text,
                      "center font ',13'", mark->faint ? COLOUR_MUTED : COLOUR_INK);
            taken_to = left + width + 6;
        }
    }
}

static bool notes_fit_squares(const struct script *script, const struct chart_series *series)
{
    const struct chart_layout *layout = &script->layout;
    const double width = layout->first_panel.width / (layout->x.range.most - layout->x.range.least);
    for (size_t i = 0; i < series->count; i++)
        if (series->points[i].note && layout_text_width(layout, series->points[i].note) > width - 4)
            return false;
    return layout->first_panel.height / (layout->y.range.most - layout->y.range.least) >= 16;
}

static void put_notes(const struct script *script, const struct chart_series *series)
{
    const struct chart *chart = script->chart;
    const bool bars = series->shape == CHART_BARS, heat = series->shape == CHART_HEAT;
    const bool squares = heat || series->shape == CHART_TILES;
    if (squares && !notes_fit_squares(script, series))
        return;
    for (const struct chart_point *p = series->points; p != series->points + series->count; p++) {
        const double x = bars ? fmax(fmax(p->x, 0), series->has_band ? p->high : 0) : p->x;
        if (!p->note || !isfinite(x) || !isfinite(p->y) || (chart->x.log && x <= 0) ||
            (chart->y.log && p->y <= 0))
            continue;
        const double along = scale_position(&chart->z, &script->layout.z, p->value);
        const bool on_dark = heat && (chart->low_is_good ? 1 - along : along) > 0.6;
        put_label(script, phrase_shortened(p->note, MAX_LABEL_COLUMNS).text,
                  phrase_of("first %.10g,%.10g", x, p->y).text,
                  bars      ? "left offset 0.7,0"
                  : squares ? "center font ',13'"
                            : "center offset 0,0.8 font ',13'",
                  on_dark ? COLOUR_WHITE : COLOUR_INK);
    }
}

static void put_series(struct script *script, const struct chart_series *series)
{
    static const char *const plots[] = {
        [CHART_LINE] = "1:2 with lines lw 2.2",
        [CHART_MARKED_LINE] = "1:2 with linespoints lw 2.2 ps 0.9",
        [CHART_STEPS] = "1:2 with steps lw 2.2",
        [CHART_AREA] = "1:3:2 with filledcurves",
        [CHART_POINTS] = "1:2 with points ps 1.1",
        [CHART_DOTS] = "1:2 with points ps 0.35",
        [CHART_COLUMNS] = "1:2:($1-half):($1+half):3:2 with boxxyerror",
        [CHART_BARS] = "1:2:(banded ? 0 : $3):1:($2-0.34):($2+0.34) with boxxyerror",
        [CHART_TILES] = "1:2:(0.5):(0.5) with boxxyerror",
        [CHART_HEAT] = "1:2:(0.5):(0.5):5 with boxxyerror fs solid border lc 'white' fc palette",
    };
    const enum chart_shape shape = series->shape;
    const bool whiskers = shape == CHART_BARS || shape == CHART_POINTS;
    const size_t index = script->data_index++;
    FILE *out = script->out;
    if (series->has_band && !whiskers)
        fprintf(out,
                ", \\\n  data index %zu using 1:3:4 with filledcurves lc %s fs transparent "
                "solid 0.18",
                index, rgb(series->style.colour).text);
    if (shape == CHART_BARS)
        fprintf(out, ", \\\n  banded = %d", series->has_band);
    if (shape == CHART_COLUMNS)
        fprintf(out, ", \\\n  half = %.10g", layout_column_reach(series));
    fprintf(out, ", \\\n  data index %zu using %s", index, plots[shape]);
    if (shape == CHART_MARKED_LINE || shape == CHART_POINTS || shape == CHART_DOTS)
        fprintf(out, " pt %d", marker_of(series));
    if (shape != CHART_HEAT)
        fprintf(out, " %s", line_style(series->style).text);
    if (series->has_band && whiskers)
        fprintf(out, ", \\\n  data index %zu using 1:2:3:4 with %serrorbars pt 0 lw 1.5 lc %s",
                index, shape == CHART_BARS ? "x" : "y", rgb(COLOUR_INK).text);
}

static void put_panel(struct script *script, size_t index)
{
    const struct chart_panel *panel = &script->chart->panels[index];
    const struct chart_layout *layout = &script->layout;
    const struct box box = layout_panel(layout, index);
    fprintf(script->out,
            "\nset lmargin at screen %.4f; set rmargin at screen %.4f\n"
            "set tmargin at screen %.4f; set bmargin at screen %.4f\n",
            box.left / layout->width, (box.left + box.width) / layout->width,
            1 - box.top / layout->height, 1 - (box.top + box.height) / layout->height);
    if (panel->title)
        put_label(script, phrase_shortened(panel->title, (size_t)(layout->column_pitch / 9)).text,
                  place(script, box.left, box.top - layout->mark_room - 0.65 * layout->line).text,
                  "left font bold.',14'", COLOUR_INK);
    put_marks(script, panel, box);
    for (size_t i = 0; i < panel->series_count; i++)
        put_notes(script, &panel->series[i]);
    fputs("plot NaN", script->out); /* draws the axes even where there is nothing else */
    for (size_t i = 0; i < panel->series_count; i++)
        if (panel->series[i].count > 0)
            put_series(script, &panel->series[i]);
    fputs("\nunset label; unset arrow; unset object; unset colorbox\n", script->out);
}

void script_write(const struct chart *chart, enum chart_width width, FILE *out)
{
    struct script script = {.chart = chart, .out = out};
    layout_chart(chart, width, &script.layout);
    put_preamble(&script, width);
    put_axes(&script);
    put_surroundings(&script);
    fputs("set multiplot\n", out);
    for (size_t i = 0; i < chart->panel_count; i++)
        put_panel(&script, i);
    fputs("unset multiplot\nunset output\n", out);
}

static void put_points(const struct chart_panel *panel, const struct chart_series *series,
                       FILE *out)
{
    fputs("# ", out);
    text_put_plain(phrase_of("%s%s%s", panel->title ? panel->title : "", panel->title ? ": " : "",
                             series->label ? series->label : "")
                       .text,
                   out);
    fputs(" (x, y, low, high, value)\n", out);
    for (const struct chart_point *p = series->points; p != series->points + series->count; p++) {
        const double numbers[] = {p->x, p->y, p->low, p->high, p->value};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            fprintf(out, isfinite(numbers[i]) && (i == 0 || isfinite(p->y)) ? "%s%.10g" : "%sNaN",
                    i ? " " : "", numbers[i]);
        fputc('\n', out);
    }
    fputs("\n\n", out);
}

void script_write_data(const struct chart *chart, FILE *out)
{
    for (size_t i = 0; i < chart->panel_count; i++)
        for (size_t j = 0; j < chart->panels[i].series_count; j++)
            if (chart->panels[i].series[j].count > 0)
                put_points(&chart->panels[i], &chart->panels[i].series[j], out);
}
