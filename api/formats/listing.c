#include "api/formats/listing.h"

#include "api/formats/rows.h"

/* `names` is scratch, where the item and the field are spelt once for all of the rows. */
static void write_series(Rows *rows, const Series *series, const Dictionary *dictionary, Output *names)
{
    void (*spell)(Output *, const char *) = rows->is_csv ? output_csv_cell : output_json_string;
    names->length = 0;
    spell(names, series->item);
    size_t item_length = names->length;
    spell(names, series->field);
    rows->output.failed |= !output_reserve(names, 1);
    for (size_t i = 0; i < series->count && !rows->output.failed; i++) {
        output_bytes(rows_cell(rows), names->data, item_length);
        output_bytes(rows_cell(rows), names->data + item_length, names->length - item_length);
        rows_time(rows, series->times[i]);
        if (dictionary)
            rows_text(rows, dictionary_text(dictionary, series->values[i]));
        else
            rows_number(rows, series->values[i], output_exact);
    }
}

GBytes *listing_points(const Snapshot *snapshot, Format format, GError **error)
{
    Rows rows =
        rows_begin(format, &snapshot->timeline, (const char *[]){"item", "field", "time", "value", NULL});
    g_auto(Output) names = {0};
    for (size_t s = 0; s < snapshot->series_count; s++)
        write_series(&rows, &snapshot->series[s], snapshot_dictionary(snapshot, snapshot->series[s].field),
                     &names);
    return rows_finish(&rows, error);
}

static void write_embedding(Rows *rows, const float *embedding, size_t width)
{
    if (!embedding) {
        rows_null(rows);
    } else if (rows->is_csv) {
        g_autofree char *encoded = g_base64_encode((const guchar *)embedding, width * sizeof *embedding);
        rows_text(rows, encoded);
    } else {
        Output *output = rows_cell(rows);
        for (size_t i = 0; i < width; i++) {
            output_char(output, i ? ',' : '[');
            output_float(output, embedding[i]);
        }
        output_char(output, ']');
    }
}

GBytes *listing_documents(const Snapshot *snapshot, Format format, GError **error)
{
    Rows rows = rows_begin(format, &snapshot->timeline,
                           (const char *[]){"id", "item", "time", "about", "text", "embedding", NULL});
    for (size_t i = 0; i < snapshot->document_count; i++) {
        const Document *document = &snapshot->documents[i];
        rows_text(&rows, document->id);
        rows_text(&rows, document->item);
        rows_time(&rows, document->time);
        rows_time(&rows, document->about);
        rows_text(&rows, document->text);
        write_embedding(&rows, document->embedding, snapshot->embedding_width);
    }
    return rows_finish(&rows, error);
}

GBytes *listing_attributes(const Snapshot *snapshot, Format format, GError **error)
{
    Rows rows = rows_begin(format, &snapshot->timeline, (const char *[]){"item", "name", "value", NULL});
    for (size_t i = 0; i < snapshot->attribute_count; i++) {
        const Attribute *attribute = &snapshot->attributes[i];
        rows_text(&rows, attribute->item);
        rows_text(&rows, attribute->name);
        if (attribute->category)
            rows_text(&rows, attribute->category);
        else
            rows_number(&rows, attribute->number, output_exact);
    }
    return rows_finish(&rows, error);
}
