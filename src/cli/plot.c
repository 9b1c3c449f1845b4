#include "cli/plot.h"

#include <math.h>

#include "base/text.h"

enum { WIDTH = 520, HEIGHT = 240, LEFT = 60, RIGHT = 20, TOP = 10, BOTTOM = 40 };
enum { BAR_LEFT = 230, BAR_RIGHT = 70, BAR_PITCH = 20, BAR_NAME_MAX = 36 };

/* Okabe and Ito's, which colour-blind readers can tell apart. */
static const char *const COLOURS[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};

const char PG_PLOT_STYLE[] = "figure{display:inline-block;vertical-align:top;margin:1em 1em 1em 0;"
                             "width:520px;max-width:100%}figcaption{font-weight:600}"
                             "svg{width:100%;font-size:12px}line{stroke:#ddd}"
                             "polyline{fill:none;stroke-width:2}.key{margin-right:1em}";

void pg_html_add_text(struct pg_buf *page, const char *text)
{
    char *clean = pg_strdup(text);
    pg_text_clean(clean);
    for (const char *at = clean; *at; at++)
        if (strchr("&<>\"'", *at))
            pg_buf_printf(page, "&#%d;", *at);
        else
            pg_buf_add(page, at, 1);
    free(clean);
}

static void begin(struct pg_buf *page, const char *title, size_t height)
{
    pg_buf_add_text(page, "<figure><figcaption>");
    pg_html_add_text(page, title);
    pg_buf_printf(page, "</figcaption><svg viewBox=\"0 0 %d %zu\" role=\"img\">\n", WIDTH, height);
}

/* From 0, in up to six steps of 1, 2 or 5 times a power of ten. */
struct axis {
    double step;
    int steps;
};

static struct axis axis_for(double most)
{
    if (!(most > 0))
        return (struct axis){1, 1};
    const double power = pow(10, floor(log10(most / 6))), rough = most / 6 / power;
    const double step = power * (rough <= 1 ? 1 : rough <= 2 ? 2 : rough <= 5 ? 5 : 10);
    return (struct axis){step, (int)ceil(most / step - 1e-9)};
}

static double across(struct axis axis, double value)
{
    return LEFT + (WIDTH - LEFT - RIGHT) * value / (axis.step * axis.steps);
}

static double down(struct axis axis, double value)
{
    return HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * value / (axis.step * axis.steps);
}

static void draw_axes(struct pg_buf *page, struct axis x, struct axis y, const char *unit)
{
    for (int i = 0; i <= y.steps; i++) {
        const double at = down(y, i * y.step);
        pg_buf_printf(page,
                      "<line x1=\"%d\" x2=\"%d\" y1=\"%.1f\" y2=\"%.1f\"/>"
                      "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
                      LEFT, WIDTH - RIGHT, at, at, LEFT - 6, at + 4, i * y.step);
    }
    for (int i = 0; i <= x.steps; i++)
        pg_buf_printf(page, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
                      across(x, i * x.step), HEIGHT - BOTTOM + 16, i * x.step);
    pg_buf_printf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                  (WIDTH + LEFT - RIGHT) / 2, HEIGHT - 6, unit);
}

void pg_plot_curves(struct pg_buf *page, const char *title, const struct pg_curve *curves,
                    size_t count)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
    struct pg_point most = {0};
    for (size_t i = 0; i < count; i++)
        PG_EACH (point, curves[i].points)
            most = (struct pg_point){fmax(most.x, point->x), fmax(most.y, point->y)};
    size_t unit = 0;
    while (unit + 1 < PG_COUNT(UNITS) && most.x < 3 * UNITS[unit].seconds)
        unit++;
    const struct axis x = axis_for(most.x / UNITS[unit].seconds), y = axis_for(most.y);

    begin(page, title, HEIGHT);
    draw_axes(page, x, y, UNITS[unit].name);
    for (size_t i = 0; i < count; i++) {
        pg_buf_printf(page, "<polyline stroke=\"%s\" points=\"", COLOURS[i % PG_COUNT(COLOURS)]);
        PG_EACH (point, curves[i].points)
            pg_buf_printf(page, "%.1f,%.1f ", across(x, point->x / UNITS[unit].seconds),
                          down(y, point->y));
        pg_buf_add_text(page, "\"/>\n");
    }
    pg_buf_add_text(page, "</svg>");
    for (size_t i = 0; count > 1 && i < count; i++) {
        pg_buf_printf(page, "<span class=\"key\" style=\"color:%s\">&#9632;&nbsp;",
                      COLOURS[i % PG_COUNT(COLOURS)]);
        pg_html_add_text(page, curves[i].name);
        pg_buf_add_text(page, "</span> ");
    }
    pg_buf_add_text(page, "</figure>\n");
}

void pg_plot_bars(struct pg_buf *page, const char *title, const struct pg_bar *bars, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, bars[i].value);
    begin(page, title, count * BAR_PITCH + TOP);
    for (size_t i = 0; i < count; i++) {
        const double width = most > 0 ? (WIDTH - BAR_LEFT - BAR_RIGHT) * bars[i].value / most : 0;
        const size_t y = TOP + i * BAR_PITCH;
        char name[BAR_NAME_MAX + 1];
        pg_text_copy_line(name, sizeof name, bars[i].name);
        pg_buf_printf(page, "<text x=\"%d\" y=\"%zu\" text-anchor=\"end\">", BAR_LEFT - 6, y + 11);
        pg_html_add_text(page, name);
        pg_buf_printf(page,
                      "</text><rect x=\"%d\" y=\"%zu\" width=\"%.1f\" height=\"14\" fill=\"%s\"/>"
                      "<text x=\"%.1f\" y=\"%zu\">%.*g</text>\n",
                      BAR_LEFT, y, width, COLOURS[0], BAR_LEFT + width + 4, y + 11,
                      bars[i].value < 1000 ? 3 : 7, bars[i].value);
    }
    pg_buf_add_text(page, "</svg></figure>\n");
}
