/* An attribute that is only known after the outcome, such as the date of a death, makes a model look perfect
 * and be useless. With the items in the order of such an attribute, neighbours have nearly the same label.
 * That holds for numbers and categories alike, and for an attribute whose mere presence tells. */
#include <stdlib.h>

#include "core/base/order.h"
#include "core/base/random.h"
#include "core/base/text_hash.h"
#include "core/compose/outcome/study.h"
#include "core/features/traits.h"

#define MOST_CASES 4000
/* Of how much the labels of any two items differ. */
#define SUSPECT_SHARE 0.15

typedef struct {
    const Attribute *attribute; /* NULL where the item lacks it */
    uint64_t lot;               /* orders ties */
    double label;
} Witness;

static int compare_witnesses(const void *left, const void *right)
{
    const Witness *a = left, *b = right;
    return attribute_compare(a->attribute, b->attribute) ?: COMPARE(a->lot, b->lot);
}

/* How much neighbours differ in the order of that attribute; with NULL, in a random order. */
static double roughness(const Study *study, const char *name, Witness *witnesses)
{
    size_t all = study->cases->count, count = MIN(all, MOST_CASES);
    Random random = random_stream(0, 0);
    for (size_t w = 0; w < count; w++) {
        size_t c = w * all / count;
        witnesses[w] = (Witness){name ? attribute_find(study->cases->cases[c].attributes, name) : NULL,
                                 random_next(&random), study->labels[c]};
    }
    qsort(witnesses, count, sizeof *witnesses, compare_witnesses);
    double sum = 0;
    for (size_t w = 1; w < count; w++) {
        double gap = fabs(witnesses[w].label - witnesses[w - 1].label);
        sum += study->labelling.class_count ? (double)(gap > 0) : gap;
    }
    return sum;
}

void study_warn_of_leaks(const Study *study)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(string_hash, g_str_equal);
    g_autofree Witness *witnesses = g_new(Witness, MOST_CASES);
    double by_chance = roughness(study, NULL, witnesses);
    for (size_t c = 0; c < study->cases->count; c++) {
        AttributeRow row = study->cases->cases[c].attributes;
        for (size_t a = 0; a < row.count && g_hash_table_size(seen) < TRAITS_MOST; a++) {
            char *name = row.attributes[a].name;
            if (g_hash_table_add(seen, name) && roughness(study, name, witnesses) < SUSPECT_SHARE * by_chance)
                json_array_append_new(
                    study->warnings,
                    json_sprintf("the attribute \"%s\" alone nearly gives the label away; if it is not known "
                                 "before the outcome is, name it in the spec's ignore",
                                 name));
        }
    }
}
