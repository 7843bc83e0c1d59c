#include "api/formats/prediction_body.h"

#include <inttypes.h>
#include <math.h>

#include "api/formats/forecast_body.h"
#include "api/formats/rows.h"

typedef void TextWriter(Output *output, const char *text);

static void write_value(Output *output, const Predictions *predictions, const Prediction *row,
                        TextWriter *text)
{
    if (!isnan(row->value) || !predictions->class_count)
        output_rounded(output, row->value);
    else
        (predictions->numeric ? output_text : text)(output, predictions->classes[row->likeliest]);
}

static void write_actual(Output *output, const Attribute *actual, TextWriter *text)
{
    if (actual && !actual->category)
        output_exact(output, actual->number);
    else
        text(output, actual ? actual->category : NULL);
}

static size_t numbers_in_a_row(const Predictions *predictions, const PredictionSource *source)
{
    return predictions->class_count ? predictions->class_count : source->level_count;
}

static void write_entry(Output *output, const Predictions *predictions, const Prediction *row,
                        const PredictionSource *source)
{
    output_text(output, "{\"item\":");
    output_json_string(output, row->item);
    output_text(output, ",\"value\":");
    write_value(output, predictions, row, output_json_string);
    output_text(output, predictions->class_count ? ",\"probabilities\":{" : ",\"quantiles\":{");
    for (size_t k = 0; k < numbers_in_a_row(predictions, source); k++) {
        output_text(output, k ? "," : "");
        if (predictions->class_count) {
            output_json_string(output, predictions->classes[k]);
        } else {
            output_char(output, '"');
            output_exact(output, source->levels[k]);
            output_char(output, '"');
        }
        output_char(output, ':');
        output_rounded(output, row->numbers[k]);
    }
    output_text(output, "},\"actual\":");
    write_actual(output, row->actual, output_json_string);
    output_text(output, row->trained_on ? ",\"trained_on\":true}" : ",\"trained_on\":false}");
}

static GBytes *nested_body(const Predictions *predictions, const PredictionSource *source, GError **error)
{
    g_auto(Output) output = {0};
    output_printf(&output,
                  "{\"model\":\"%s\",\"version\":%" PRId64 ",\"task\":\"%s\",\"label\":", source->model,
                  source->version, source->task);
    output_json_string(&output, source->label);
    output_text(&output, ",\"predictions\":[");
    for (size_t c = 0; c < predictions->count; c++) {
        output_text(&output, c ? ",\n" : "");
        write_entry(&output, predictions, &predictions->rows[c], source);
    }
    output_text(&output, "]}\n");
    return output_finish(&output, error);
}

static char **flat_columns(const Predictions *predictions, const PredictionSource *source)
{
    g_autoptr(GStrvBuilder) columns = g_strv_builder_new();
    g_strv_builder_add_many(columns, "item", "value", NULL);
    for (size_t k = 0; k < numbers_in_a_row(predictions, source); k++) {
        g_autofree char *name = predictions->class_count
                                    ? g_strconcat("probability_", predictions->classes[k], NULL)
                                    : quantile_column_name(source->levels[k]);
        g_strv_builder_add(columns, name);
    }
    g_strv_builder_add_many(columns, "actual", "trained_on", NULL);
    return g_strv_builder_end(columns);
}

GBytes *prediction_body(const Predictions *predictions, const PredictionSource *source, Format format,
                        GError **error)
{
    if (format == FORMAT_JSON)
        return nested_body(predictions, source, error);
    g_auto(GStrv) columns = flat_columns(predictions, source);
    Rows rows = rows_begin(format, NULL, (const char *const *)columns);
    TextWriter *text = rows.is_csv ? output_csv_cell : output_json_string;
    for (const Prediction *row = predictions->rows; row < predictions->rows + predictions->count; row++) {
        rows_text(&rows, row->item);
        write_value(rows_cell(&rows), predictions, row, text);
        for (size_t k = 0; k < numbers_in_a_row(predictions, source); k++)
            rows_number(&rows, row->numbers[k], output_rounded);
        write_actual(rows_cell(&rows), row->actual, text);
        output_text(rows_cell(&rows), row->trained_on ? "true" : "false");
    }
    return rows_finish(&rows, error);
}
