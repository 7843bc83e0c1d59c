#include "api/formats/listing.h"

#include "api/formats/rows.h"

/* Series mostly have the times of the one before, so a short one's are spelt once for all. */
#define KEPT_TIMES 128

typedef struct {
    int64_t time;
    size_t length; /* 0 until it is spelt */
    char text[TIME_TEXT_SIZE + 2];
} SpeltTime;

static void write_time(Rows *rows, int64_t time, SpeltTime *kept)
{
    Output *output = rows_cell(rows);
    if (kept && kept->length && kept->time == time) {
        output_bytes(output, kept->text, kept->length);
        return;
    }
    size_t start = output->length;
    (rows->is_csv ? output_time : output_json_time)(output, rows->timeline, time);
    if (!kept || output->failed)
        return;
    kept->time = time;
    kept->length = output->length - start;
    memcpy(kept->text, output->data + start, kept->length);
}

/* `names` is scratch, where the item and the field are spelt once for all of the rows. */
static void write_series(Rows *rows, const Series *series, const Dictionary *dictionary, Output *names,
                         SpeltTime *times)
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
        write_time(rows, series->times[i], i < KEPT_TIMES ? &times[i] : NULL);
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
    SpeltTime times[KEPT_TIMES] = {0};
    for (size_t s = 0; s < snapshot->series_count; s++)
        write_series(&rows, &snapshot->series[s], snapshot_dictionary(snapshot, snapshot->series[s].field),
                     &names, times);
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
        output_char(output, '[');
        output_floats(output, embedding, width);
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
