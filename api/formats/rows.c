#include "api/formats/rows.h"

#include <math.h>

/* A failure sticks to `reply`. */
static char *json_lead(char before, const char *column, Output *reply)
{
    g_auto(Output) lead = {0};
    output_char(&lead, before);
    output_json_string(&lead, column);
    output_char(&lead, ':');
    reply->failed |= lead.failed;
    return lead.failed ? g_strdup("") : g_strndup(lead.data, lead.length);
}

Rows rows_begin(Format format, const Timeline *timeline, const char *const *columns)
{
    Rows rows = {
        .is_csv = format == FORMAT_CSV, .timeline = timeline, .count = g_strv_length((char **)columns)};
    rows.leads = g_new0(char *, rows.count + 1);
    for (size_t i = 0; i < rows.count; i++) {
        rows.leads[i] =
            rows.is_csv ? g_strdup(i ? "," : "\n") : json_lead(i ? ',' : '{', columns[i], &rows.output);
        if (rows.is_csv) {
            output_text(&rows.output, i ? "," : "");
            output_csv_cell(&rows.output, columns[i]);
        }
    }
    if (!rows.is_csv)
        output_char(&rows.output, '[');
    return rows;
}

GBytes *rows_finish(Rows *rows, GError **error)
{
    g_strfreev(rows->leads);
    output_text(&rows->output, rows->is_csv ? "\n" : rows->any ? "}]\n" : "]\n");
    return output_finish(&rows->output, error);
}

Output *rows_cell(Rows *rows)
{
    if (rows->next == 0 && rows->any && !rows->is_csv)
        output_text(&rows->output, "},\n");
    if (rows->is_csv)
        output_char(&rows->output, *rows->leads[rows->next]);
    else
        output_text(&rows->output, rows->leads[rows->next]);
    rows->next = rows->next + 1 == rows->count ? 0 : rows->next + 1;
    rows->any = true;
    return &rows->output;
}

void rows_null(Rows *rows)
{
    rows_text(rows, NULL);
}

void rows_text(Rows *rows, const char *text)
{
    (rows->is_csv ? output_csv_cell : output_json_string)(rows_cell(rows), text);
}

void rows_time(Rows *rows, int64_t time)
{
    (rows->is_csv ? output_time : output_json_time)(rows_cell(rows), rows->timeline, time);
}

void rows_number(Rows *rows, double value, void (*write)(Output *, double))
{
    if (isfinite(value))
        write(rows_cell(rows), value);
    else
        rows_null(rows);
}
