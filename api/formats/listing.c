#include "api/formats/listing.h"

#include "api/formats/rows.h"

GBytes *listing_points(const Snapshot *snapshot, Format format, GError **error)
{
    Rows rows =
        rows_begin(format, &snapshot->timeline, (const char *[]){"item", "field", "time", "value", NULL});
    for (size_t s = 0; s < snapshot->series_count; s++) {
        const Series *series = &snapshot->series[s];
        const Dictionary *dictionary = snapshot_dictionary(snapshot, series->field);
        for (size_t i = 0; i < series->count; i++) {
            rows_text(&rows, series->item);
            rows_text(&rows, series->field);
            rows_time(&rows, series->times[i]);
            if (dictionary)
                rows_text(&rows, dictionary_text(dictionary, series->values[i]));
            else
                rows_number(&rows, series->values[i], output_exact);
        }
    }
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
