#include "cli/page.h"

#include "cli/figures.h"
#include "cli/plot.h"
#include "node/host/json.h"

/* Past this many runs, the page compares them and no more. */
enum { DETAILED_MAX = 12 };

/* A rate is averaged over this many samples. */
enum { SMOOTHING = 5 };

static const char STYLE[] =
    "body{font:15px/1.4 system-ui,sans-serif;margin:2em;color:#222}"
    "table{border-collapse:collapse}td,th{padding:2px 12px;text-align:right;"
    "border-bottom:1px solid #eee}th{text-align:left;font-weight:400}";

static const char *const COMPARED[][2] = {
    {"accepted", "Tasks accepted"},
    {"throughput", "Tasks a second"},
    {"job_seconds", "Seconds for the job"},
    {"wasted_share", "Share of computing wasted"},
    {"latency.in_progress.median", "Median seconds in progress"},
    {"starvation.share", "Share of requests left empty"},
    {"lookup_rounds_mean", "Rounds in a lookup"},
    {"idle_bytes_per_second", "Bytes a second from an idle node"},
};

char *pg_page_label(const json_t *run)
{
    struct pg_buf label = {0};
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(run, "set"), key, value)
        pg_buf_printf(&label, "%s%s=%s", label.size ? " " : "", key, json_string_value(value));
    return pg_buf_take(&label);
}

static void add_element(struct pg_buf *page, const char *tag, const char *text)
{
    pg_buf_printf(page, "<%s>", tag);
    pg_html_add_text(page, text);
    pg_buf_printf(page, "</%s>", tag);
}

static double accepted_at(const json_t *series, size_t sample, size_t application)
{
    const json_t *accepted = json_object_get(json_array_get(series, sample), "accepted");
    return json_number_value(json_array_get(accepted, application));
}

static void plot_applications(struct pg_buf *page, const json_t *run, bool as_rate)
{
    const json_t *series = json_object_get(run, "series");
    const json_t *applications = json_object_get(run, "applications");
    const size_t count = json_array_size(applications);
    struct pg_curve *curves = pg_alloc(count, sizeof *curves);
    for (size_t i = 0; i < count; i++) {
        curves[i].name = pg_json_string(json_array_get(applications, i), "name");
        for (size_t sample = 0; sample < json_array_size(series); sample++) {
            const size_t before = sample - PG_MIN(sample, SMOOTHING);
            const double now = pg_json_number(json_array_get(series, sample), "seconds");
            const double span = now - pg_json_number(json_array_get(series, before), "seconds");
            const double total = accepted_at(series, sample, i);
            const double rate = span > 0 ? (total - accepted_at(series, before, i)) / span : 0;
            PG_PUSH(curves[i].points, (struct pg_point){now, as_rate ? rate : total});
        }
    }
    if (count)
        pg_plot_curves(page, as_rate ? "Tasks accepted a second" : "Tasks accepted", curves, count);
    for (size_t i = 0; i < count; i++)
        free(curves[i].points.items);
    free(curves);
}

static void plot_hosts(struct pg_buf *page, const json_t *run)
{
    struct pg_curve curve = {.name = "hosts"};
    size_t i;
    json_t *sample;
    json_array_foreach (json_object_get(run, "series"), i, sample)
        PG_PUSH(curve.points, (struct pg_point){pg_json_number(sample, "seconds"),
                                                pg_json_number(sample, "hosts_up")});
    pg_plot_curves(page, "Hosts that are up", &curve, 1);
    free(curve.points.items);
}

/* The figures that are fractions or times, and not counts. */
static void plot_object(struct pg_buf *page, const char *title, const json_t *object)
{
    PG_VEC(struct pg_bar) bars = {0};
    json_t *flat = pg_figures_flatten(object), *value;
    const char *key;
    json_object_foreach (flat, key, value)
        if (json_is_real(value))
            PG_PUSH(bars, (struct pg_bar){key, json_real_value(value)});
    if (bars.count)
        pg_plot_bars(page, title, bars.items, bars.count);
    free(bars.items);
    json_decref(flat);
}

/* A column for each of `items`, which have the same keys. */
static void add_table(struct pg_buf *page, const json_t *items)
{
    json_t *flat = json_array(), *item, *first;
    size_t i;
    const char *key;
    json_array_foreach (items, i, item)
        json_array_append_new(flat, pg_figures_flatten(item));
    pg_buf_add_text(page, "<table>\n");
    json_object_foreach (json_array_get(flat, 0), key, first) {
        pg_buf_add_text(page, "<tr>");
        add_element(page, "th", key);
        json_array_foreach (flat, i, item) {
            char *text = pg_figures_text(json_object_get(item, key));
            add_element(page, "td", text);
            free(text);
        }
        pg_buf_add_text(page, "</tr>\n");
    }
    pg_buf_add_text(page, "</table>\n");
    json_decref(flat);
}

static void add_run(struct pg_buf *page, const json_t *run)
{
    const json_t *applications = json_object_get(run, "applications");
    char *label = pg_page_label(run);
    if (label[0])
        add_element(page, "h2", label);
    free(label);
    plot_applications(page, run, true);
    plot_applications(page, run, false);
    plot_hosts(page, run);
    plot_object(page, "Latency, in seconds", json_object_get(run, "latency"));
    plot_object(page, "Share of requests left empty, by cause", json_object_get(run, "starvation"));
    if (json_array_size(applications) > 1) {
        add_element(page, "h3", "Applications");
        add_table(page, applications);
    }
}

static void compare(struct pg_buf *page, const json_t *runs, const char *key, const char *title)
{
    PG_VEC(struct pg_bar) bars = {0};
    size_t i;
    json_t *run;
    bool any = false;
    json_array_foreach (runs, i, run) {
        json_t *flat = pg_figures_flatten(run);
        if (json_is_number(json_object_get(flat, key)))
            PG_PUSH(bars, (struct pg_bar){pg_page_label(run), pg_json_number(flat, key)});
        any |= pg_json_number(flat, key) > 0;
        json_decref(flat);
    }
    if (any)
        pg_plot_bars(page, title, bars.items, bars.count);
    PG_EACH (bar, bars)
        free((char *)bar->name);
    free(bars.items);
}

void pg_page_write(struct pg_buf *page, const char *title, const json_t *runs)
{
    const size_t count = json_array_size(runs);
    pg_buf_add_text(page, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">");
    add_element(page, "title", title);
    pg_buf_printf(page, "<style>%s%s</style></head><body>\n", STYLE, PG_PLOT_STYLE);
    add_element(page, "h1", title);
    for (size_t i = 0; count > 1 && i < PG_COUNT(COMPARED); i++)
        compare(page, runs, COMPARED[i][0], COMPARED[i][1]);
    for (size_t i = 0; count <= DETAILED_MAX && i < count; i++)
        add_run(page, json_array_get(runs, i));
    add_element(page, "h2", "All figures");
    add_table(page, runs);
    pg_buf_add_text(page, "</body></html>\n");
}
