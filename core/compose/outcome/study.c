#include "core/compose/outcome/study.h"

#include <string.h>

#include "core/base/memory.h"

#define MOST_NAMES_SHOWN 20
#define LEAST_FOR_WILD_LABEL 30

static bool refuse_label(const Spec *spec, const Snapshot *snapshot, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, true);
    for (size_t a = 0; a < snapshot->attribute_count && names->len < MOST_NAMES_SHOWN; a++)
        if (!g_ptr_array_find_with_equal_func(names, snapshot->attributes[a].name, g_str_equal, NULL))
            g_ptr_array_add(names, snapshot->attributes[a].name);
    g_autofree char *list = names->len ? g_strjoinv(", ", (char **)names->pdata) : g_strdup("none");
    return FAIL(
        error, ERROR_UNPROCESSABLE,
        "no item has the attribute \"%s\", which is the label; post it to /v1/datasets/%s/attributes, "
        "or name one of those there: %s",
        spec->label, spec->dataset, list);
}

/* Leaves in `items` those that are trained on. */
static bool read_labels(Study *study, const Spec *spec, const Snapshot *snapshot, GError **error)
{
    size_t most = g_strv_length((char **)study->items), count = 0, kept = 0;
    g_autofree const Attribute **labels = TRY_NEW(const Attribute *, most, error);
    study->labels = TRY_NEW(double, most, error);
    if (!labels || !study->labels)
        return false;
    bool exists = false;
    for (size_t i = 0; i < most; i++) {
        AttributeRow row = snapshot_attributes(snapshot, study->items[i]);
        labels[count] = attribute_find(row, spec->label);
        exists |= labels[count] != NULL;
        count += labels[count] && where_admits(&spec->where, row);
    }
    if (!exists)
        return refuse_label(spec, snapshot, error);
    if (!labelling_learn(&study->labelling, spec, labels, count, study->warnings, error))
        return false;
    for (size_t c = 0; c < count; c++) {
        study->items[kept] = labels[c]->item;
        study->labels[kept] = labelling_encode(&study->labelling, labels[c]);
        kept += !isnan(study->labels[kept]);
    }
    study->items[kept] = NULL;
    return kept >= LEAST_LABELS ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "only %zu items share their class of %s with another; training needs at least %d", kept,
                spec->label, LEAST_LABELS);
}

static bool has_name(const Snapshot *snapshot, const char *name)
{
    for (size_t a = 0; a < snapshot->attribute_count; a++)
        if (g_str_equal(snapshot->attributes[a].name, name))
            return true;
    for (size_t s = 0; s < snapshot->series_count; s++)
        if (g_str_equal(snapshot->series[s].field, name))
            return true;
    return false;
}

static bool is_ignored(const Spec *spec, const char *name)
{
    return spec->ignore && g_strv_contains((const char *const *)spec->ignore, name);
}

static bool make_cases(Study *study, const Spec *spec, const Snapshot *snapshot, GError **error)
{
    Snapshot heeded = *snapshot;
    g_autofree Series *series = heeded.series = TRY_NEW(Series, snapshot->series_count, error);
    heeded.attributes = study->attributes = TRY_NEW(Attribute, snapshot->attribute_count, error);
    heeded.series_count = heeded.attribute_count = 0;
    if (!series || !heeded.attributes)
        return false;
    for (size_t a = 0; a < snapshot->attribute_count; a++)
        if (!is_ignored(spec, snapshot->attributes[a].name))
            heeded.attributes[heeded.attribute_count++] = snapshot->attributes[a];
    for (size_t s = 0; s < snapshot->series_count; s++)
        if (!is_ignored(spec, snapshot->series[s].field))
            series[heeded.series_count++] = snapshot->series[s];
    if (!(study->fields = cases_fields(&heeded, study->items, spec->label, error)))
        return false;
    study->cases = cases_new(&heeded, study->items, (const char *const *)study->fields, spec->label, error);
    return study->cases != NULL;
}

static bool heeds_a_series(const Spec *spec, const Snapshot *snapshot)
{
    for (size_t s = 0; s < snapshot->series_count; s++)
        if (!is_ignored(spec, snapshot->series[s].field))
            return true;
    return false;
}

/* The labels of a regression are standardised, so their squares add up to their count. */
static void warn_of_wild_label(const Study *study)
{
    size_t count = study->cases->count;
    for (size_t c = 0; !study->labelling.class_count && count >= LEAST_FOR_WILD_LABEL && c < count; c++)
        if (2 * study->labels[c] * study->labels[c] > (double)count)
            json_array_append_new(
                study->warnings,
                json_sprintf("the label of the item \"%s\", %g, is so far out that it weighs more than all "
                             "the others; if it is a mistake or stands for unknown, delete it",
                             study->items[c], labelling_decode(&study->labelling, study->labels[c])));
}

/* What the user most likely did not mean. */
static void review(const Study *study, const Spec *spec, const Snapshot *snapshot)
{
    for (char **name = spec->ignore; name && *name; name++)
        if (!has_name(snapshot, *name))
            json_array_append_new(
                study->warnings,
                json_sprintf("ignore names \"%s\", which is neither a field nor an attribute", *name));
    size_t count = study->cases->count, empty = 0, cut = 0;
    for (const Case *item = study->cases->cases; item < study->cases->cases + count; item++) {
        size_t points = 0;
        for (size_t f = 0; f < study->cases->field_count; f++)
            points += item->charts[f].count;
        empty += points == 0;
        cut += attribute_find(snapshot_attributes(snapshot, item->item), CUTOFF_ATTRIBUTE) != NULL;
    }
    if (heeds_a_series(spec, snapshot) && 2 * empty > count)
        json_array_append_new(study->warnings,
                              json_sprintf("%zu of the %zu labelled items have no point to read; check their "
                                           "cutoffs, and that both tables spell the items alike",
                                           empty, count));
    if (cut > 0 && cut < count)
        json_array_append_new(
            study->warnings, json_sprintf("%zu of the %zu labelled items have no cutoff, so all their points "
                                          "were read",
                                          count - cut, count));
}

bool study_prepare(Study *study, const Spec *spec, const Snapshot *snapshot, GError **error)
{
    study->warnings = json_array();
    study->items = cases_items(snapshot, error);
    if (!study->items || !read_labels(study, spec, snapshot, error) ||
        !make_cases(study, spec, snapshot, error))
        return false;
    review(study, spec, snapshot);
    warn_of_wild_label(study);
    size_t inputs = study->cases->field_count;
    for (size_t c = 0; c < study->cases->count; c++)
        inputs += study->cases->cases[c].attributes.count;
    return inputs > 0 || FAIL(error, ERROR_UNPROCESSABLE,
                              "the labelled items have no other attribute, and no point by their cutoffs, to "
                              "predict %s from; check that both tables spell the items alike",
                              spec->label);
}

void study_clear(Study *study)
{
    labelling_clear(&study->labelling);
    g_free(study->items);
    g_free(study->labels);
    g_strfreev(study->fields);
    cases_free(study->cases);
    g_free(study->attributes);
    json_decref(study->warnings);
}

bool study_part(StudyPart *part, const Study *study, const uint8_t *marks, size_t mark, bool wanted,
                GError **error)
{
    Cases *cases = &part->cases;
    *part = (StudyPart){*study->cases, TRY_NEW(double, study->cases->count, error)};
    cases->cases = TRY_NEW(Case, study->cases->count, error);
    cases->count = 0;
    if (!part->labels || !cases->cases)
        return false;
    for (size_t c = 0; c < study->cases->count; c++) {
        if ((marks && marks[c] == mark) != wanted)
            continue;
        part->labels[cases->count] = study->labels[c];
        cases->cases[cases->count++] = study->cases->cases[c];
    }
    return true;
}

void study_part_clear(StudyPart *part)
{
    g_free(part->cases.cases);
    g_free(part->labels);
}
