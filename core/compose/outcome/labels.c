#include "core/compose/outcome/labels.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/order.h"
#include "core/base/text_hash.h"
#include "core/compose/json_values.h"
#include "core/evaluate/outcome_scores.h"

#define FEW_CLASSES 10 /* so few are classes whatever they look like */
#define LARGEST_LABEL 1e150

static const char *label_text(const Attribute *label, char buffer[G_ASCII_DTOSTR_BUF_SIZE])
{
    return label->category ? label->category
                           : g_ascii_formatd(buffer, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", label->number + 0.0);
}

static int compare_as_numbers(const void *left, const void *right)
{
    double a = g_ascii_strtod(*(char *const *)left, NULL), b = g_ascii_strtod(*(char *const *)right, NULL);
    return COMPARE(a, b) ?: order_strings(left, right);
}

static bool learn_scale(Labelling *labelling, const Attribute *const *labels, size_t count, GError **error)
{
    bool varies = false;
    labelling->never_negative = true;
    for (size_t c = 0; c < count; c++) {
        if (labels[c]->category)
            return FAIL(
                error, ERROR_UNPROCESSABLE,
                "regress needs numbers, but the label %s of the item \"%s\" is \"%s\"; correct it, or "
                "use \"task\": \"classify\"",
                labelling->name, labels[c]->item, labels[c]->category);
        if (fabs(labels[c]->number) > LARGEST_LABEL)
            return FAIL(error, ERROR_UNPROCESSABLE, "the label %s of the item \"%s\" is too large to fit: %g",
                        labelling->name, labels[c]->item, labels[c]->number);
        labelling->centre += labels[c]->number / (double)count;
        labelling->never_negative &= labels[c]->number >= 0;
        varies |= labels[c]->number != labels[0]->number;
    }
    for (size_t c = 0; c < count; c++)
        labelling->scale += pow(labels[c]->number - labelling->centre, 2) / (double)count;
    labelling->scale = sqrt(labelling->scale);
    return (varies && labelling->scale > 0) ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "the label %s is %g for every item that has it, so there is nothing to learn",
                labelling->name, labels[0]->number);
}

static bool check_class_count(const Labelling *labelling, size_t distinct, size_t count, bool fractional,
                              GError **error)
{
    if (distinct <= FEW_CLASSES || (distinct <= OUTCOME_MOST_CLASSES && 3 * distinct <= count && !fractional))
        return true;
    if (labelling->numeric)
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "the label %s takes %zu different numbers over %zu items, so it looks like a quantity or "
                    "an id, not a class; for a quantity use \"task\": \"regress\"",
                    labelling->name, distinct, count);
    return FAIL(error, ERROR_UNPROCESSABLE,
                "the label %s takes %zu different values over %zu items, so it looks like a name or an id; "
                "classify takes at most %d classes, with several items in each",
                labelling->name, distinct, count, OUTCOME_MOST_CLASSES);
}

/* `tally` maps each class to its number of items. */
static void keep_classes(Labelling *labelling, GHashTable *tally, json_t *warnings)
{
    unsigned count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(tally, &count);
    qsort(names, count, sizeof *names, labelling->numeric ? compare_as_numbers : order_strings);
    labelling->classes = g_new0(char *, count + 1);
    for (size_t k = 0; k < count; k++) {
        if (GPOINTER_TO_SIZE(g_hash_table_lookup(tally, names[k])) > 1)
            labelling->classes[labelling->class_count++] = g_strdup(names[k]);
        else
            json_array_append_new(
                warnings, json_sprintf("only one item is of the class \"%s\", so it was left out", names[k]));
    }
}

static bool learn_classes(Labelling *labelling, const Attribute *const *labels, size_t count,
                          json_t *warnings, GError **error)
{
    g_autoptr(GHashTable) tally = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    char buffer[G_ASCII_DTOSTR_BUF_SIZE];
    bool fractional = false;
    labelling->numeric = true;
    for (size_t c = 0; c < count; c++) {
        const char *text = label_text(labels[c], buffer);
        size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(tally, text));
        g_hash_table_insert(tally, g_strdup(text), GSIZE_TO_POINTER(seen + 1));
        labelling->numeric &= !labels[c]->category;
        fractional |= labels[c]->number != floor(labels[c]->number);
    }
    if (!check_class_count(labelling, g_hash_table_size(tally), count, fractional, error))
        return false;
    if (g_hash_table_size(tally) == 1)
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "the label %s has one class, \"%s\"; label the items of the other classes too, since an "
                    "item with no label is not trained on",
                    labelling->name, label_text(labels[0], buffer));
    keep_classes(labelling, tally, warnings);
    return labelling->class_count >= 2 ||
           FAIL(error, ERROR_UNPROCESSABLE, "the label %s needs two classes with at least two items each",
                labelling->name);
}

bool labelling_learn(Labelling *labelling, const Spec *spec, const Attribute *const *labels, size_t count,
                     json_t *warnings, GError **error)
{
    labelling->name = g_strdup(spec->label);
    if (count < LEAST_LABELS)
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "only %zu items%s have the label %s; training needs at least %d", count,
                    spec->where.count ? " that `where` admits" : "", spec->label, LEAST_LABELS);
    return spec->task == SPEC_REGRESS ? learn_scale(labelling, labels, count, error)
                                      : learn_classes(labelling, labels, count, warnings, error);
}

void labelling_copy(Labelling *copy, const Labelling *labelling)
{
    *copy = *labelling;
    copy->name = g_strdup(labelling->name);
    copy->classes = g_strdupv(labelling->classes);
}

void labelling_clear(Labelling *labelling)
{
    g_free(labelling->name);
    g_strfreev(labelling->classes);
}

double labelling_encode(const Labelling *labelling, const Attribute *label)
{
    if (!labelling->class_count)
        return (label->number - labelling->centre) / labelling->scale;
    char buffer[G_ASCII_DTOSTR_BUF_SIZE];
    const char *text = label_text(label, buffer);
    for (size_t k = 0; k < labelling->class_count; k++)
        if (strcmp(labelling->classes[k], text) == 0)
            return (double)k;
    return NAN;
}

double labelling_decode(const Labelling *labelling, double output)
{
    return fmax(labelling->centre + labelling->scale * output, labelling->never_negative ? 0 : -INFINITY);
}

bool labelling_is_flag(const Labelling *labelling)
{
    return labelling->class_count == 2 && g_str_equal(labelling->classes[0], "0") &&
           g_str_equal(labelling->classes[1], "1");
}

json_t *labelling_class_to_json(const Labelling *labelling, size_t position)
{
    const char *name = labelling->classes[position];
    return labelling->numeric ? value_to_json(g_ascii_strtod(name, NULL)) : json_string(name);
}
