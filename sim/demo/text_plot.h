/* A line chart in a terminal. Each line has a symbol of its own, so colour only helps. */
#ifndef SIM_DEMO_TEXT_PLOT_H
#define SIM_DEMO_TEXT_PLOT_H

#include "sim/demo/lesson.h"

/* Draws the first panel, of up to MOST_LINES lines. */
void text_plot(const struct lesson *lesson, const struct chart *chart);

#endif
