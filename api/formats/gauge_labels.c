#include "api/formats/gauge_labels.h"

#include <math.h>

#include "api/formats/decimal.h"
#include "core/base/text_hash.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* The last two belong to Prometheus' histograms and summaries. */
static const char *const reserved[] = {"model", "item",  "field", "sum", "transform", "lead",
                                       "q",     "above", "below", "le",  "quantile",  NULL};

void gauge_label(Output *output, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    if (output->length)
        output_char(output, ',');
    output_text(output, name);
    output_text(output, "=\"");
    for (;; value++) {
        size_t plain = strcspn(value, "\\\"\n");
        output_bytes(output, value, plain);
        value += plain;
        if (!*value)
            break;
        output_char(output, '\\');
        output_char(output, *value == '\n' ? 'n' : *value);
    }
    output_char(output, '"');
}

/* Names that begin with two underscores are Prometheus' own. */
static bool is_free(const char *name)
{
    return *name && !name[strspn(name, NAME_CHARACTERS)] && !g_ascii_isdigit(*name) &&
           !g_str_has_prefix(name, "__") && !g_strv_contains(reserved, name);
}

/* An attribute whose name needs no change keeps it, whatever the others are called. */
static const char *make_name(const char *given, AttributeRow row, GHashTable *made)
{
    g_autofree char *ascii = g_str_to_ascii(given, "C");
    GString *name = g_string_new(g_strcanon(ascii, NAME_CHARACTERS, '_'));
    while (!is_free(name->str) || attribute_find(row, name->str) || g_hash_table_contains(made, name->str))
        g_string_prepend(name, "exported_");
    char *kept = g_string_free(name, false);
    g_hash_table_add(made, kept);
    return kept;
}

static void write_attributes(Output *output, AttributeRow row)
{
    g_autoptr(GHashTable) made = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    for (size_t a = 0; a < row.count; a++) {
        const Attribute *attribute = &row.attributes[a];
        char number[DECIMAL_TEXT_SIZE + 1] = "";
        if (!attribute->category && isfinite(attribute->number))
            number[decimal_write_exact(attribute->number, number)] = '\0';
        gauge_label(output,
                    is_free(attribute->name) ? attribute->name : make_name(attribute->name, row, made),
                    attribute->category ? attribute->category : number);
    }
}

void gauge_labels(Output *output, const ForecastEntry *entry, const ForecastQuery *query,
                  const GaugeOptions *options)
{
    gauge_label(output, "model", options->model);
    gauge_label(output, "item", entry->item);
    gauge_label(output, "field", entry->field);
    if (!entry->item || !entry->field)
        gauge_label(output, "sum", entry->field ? "items" : entry->item ? "fields" : "items,fields");
    gauge_label(output, "transform", entry->is_rate ? "rate" : NULL);
    if (query->by) {
        Attribute group = {NULL, (char *)query->by, entry->category, entry->number};
        write_attributes(output, (AttributeRow){&group, 1});
    } else if (entry->item && options->attributes) {
        write_attributes(output, snapshot_attributes(options->attributes, entry->item));
    }
}
