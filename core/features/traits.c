#include "core/features/traits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/order.h"
#include "core/base/statistics.h"
#include "core/base/text_hash.h"

enum { LEAST_ROWS = 2 };
#define FURTHEST 1e6       /* deviations */
#define DECILES_APART 2.56 /* deviations, in a normal distribution */
/* A deviation this many times what the deciles suggest comes from a few wild values, such as 99999 for
 * unknown. */
#define WILD 30

/* What the rows hold under one name. */
typedef struct {
    const char *name;
    size_t numbers, words;
    double first, sum, squares; /* the sums are about the first number */
    GArray *values;             /* the numbers */
    GHashTable *counts;         /* of each category */
} Tally;

static void tally_free(void *tally)
{
    g_hash_table_unref(((Tally *)tally)->counts);
    g_array_unref(((Tally *)tally)->values);
    g_free(tally);
}

static size_t tally_count(const Tally *tally, const char *category)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(tally->counts, category));
}

static void tally_add(Tally *tally, const Attribute *attribute)
{
    if (attribute->category) {
        tally->words++;
        g_hash_table_insert(tally->counts, attribute->category,
                            GSIZE_TO_POINTER(tally_count(tally, attribute->category) + 1));
        return;
    }
    tally->first = tally->numbers++ ? tally->first : attribute->number;
    double value = attribute->number - tally->first;
    g_array_append_val(tally->values, attribute->number);
    tally->sum += value;
    tally->squares += value * value;
}

static GPtrArray *tally_all(const AttributeRow *rows, size_t count, const char *const *excluded)
{
    GPtrArray *tallies = g_ptr_array_new_with_free_func(tally_free);
    g_autoptr(GHashTable) index = g_hash_table_new(string_hash, g_str_equal);
    for (const AttributeRow *row = rows; row < rows + count; row++) {
        for (size_t a = 0; a < row->count; a++) {
            const Attribute *attribute = &row->attributes[a];
            if (excluded && g_strv_contains(excluded, attribute->name))
                continue;
            Tally *tally = g_hash_table_lookup(index, attribute->name);
            if (!tally) {
                tally = g_new(Tally, 1);
                *tally = (Tally){attribute->name, .values = g_array_new(false, false, sizeof(double)),
                                 .counts = g_hash_table_new(string_hash, g_str_equal)};
                g_hash_table_insert(index, attribute->name, tally);
                g_ptr_array_add(tallies, tally);
            }
            tally_add(tally, attribute);
        }
    }
    return tallies;
}

static int commonest_category_first(const void *a, const void *b, void *tally)
{
    size_t left = tally_count(tally, *(char *const *)a), right = tally_count(tally, *(char *const *)b);
    return COMPARE(right, left) ?: order_strings(a, b);
}

/* These two return whether the attribute tells any of the `rows` apart. */
static bool learn_categories(Trait *trait, Tally *tally, size_t rows)
{
    guint count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(tally->counts, &count);
    qsort_r(names, count, sizeof *names, commonest_category_first, tally);
    size_t kept = 0;
    while (kept < MIN(count, TRAIT_MOST_CATEGORIES) && tally_count(tally, names[kept]) >= LEAST_ROWS)
        kept++;
    if (kept == 0 || tally_count(tally, names[0]) == rows)
        return false;
    qsort(names, kept, sizeof *names, order_strings);
    names[kept] = NULL;
    trait->categories = g_strdupv(names);
    trait->category_count = kept;
    return true;
}

static bool learn_scale(Trait *trait, const Tally *tally, size_t rows)
{
    double count = (double)tally->numbers, mean = tally->sum / count;
    double deviation = sqrt(fmax(tally->squares / count - mean * mean, 0)),
           *sorted = (void *)tally->values->data;
    trait->centre = tally->first + mean;
    sort_doubles(sorted, tally->numbers);
    size_t tenth = tally->numbers / 10;
    double usual = (sorted[tally->numbers - 1 - tenth] - sorted[tenth]) / DECILES_APART;
    if (isnormal(usual) && (deviation > WILD * usual || !isfinite(tally->squares))) {
        trait->centre = sorted[tally->numbers / 2];
        deviation = usual;
    }
    trait->scale = isnormal(deviation) ? deviation : 1;
    return isfinite(trait->centre) && (isnormal(deviation) || tally->numbers < rows);
}

static int commonest_tally_first(const void *left, const void *right)
{
    const Tally *a = *(Tally *const *)left, *b = *(Tally *const *)right;
    size_t in_a = a->numbers + a->words, in_b = b->numbers + b->words;
    return COMPARE(in_b, in_a) ?: strcmp(a->name, b->name);
}

static int compare_traits(const void *left, const void *right)
{
    return strcmp(((const Trait *)left)->name, ((const Trait *)right)->name);
}

void traits_learn(Traits *traits, const AttributeRow *rows, size_t count, const char *const *excluded)
{
    g_autoptr(GPtrArray) tallies = tally_all(rows, count, excluded);
    g_ptr_array_sort(tallies, commonest_tally_first);
    *traits = (Traits){.columns = g_new0(Trait, MIN(tallies->len, TRAITS_MOST) + 1)};
    for (size_t t = 0; t < tallies->len && traits->count < TRAITS_MOST; t++) {
        Tally *tally = tallies->pdata[t];
        Trait trait = {.scale = 1};
        if (tally->words > tally->numbers ? learn_categories(&trait, tally, count)
                                          : learn_scale(&trait, tally, count)) {
            trait.name = g_strdup(tally->name);
            traits->columns[traits->count++] = trait;
        }
    }
    qsort(traits->columns, traits->count, sizeof(Trait), compare_traits);
}

static float encode(const Trait *trait, const Attribute *attribute)
{
    if (trait->category_count == 0)
        return attribute && !attribute->category
                   ? (float)CLAMP((attribute->number - trait->centre) / trait->scale, -FURTHEST, FURTHEST)
                   : NAN;
    char **found = attribute && attribute->category
                       ? bsearch(&attribute->category, trait->categories, trait->category_count,
                                 sizeof(char *), order_strings)
                       : NULL;
    return found ? (float)(found - trait->categories + 1) : 0;
}

void traits_encode(const Traits *traits, AttributeRow row, float *out)
{
    for (size_t c = 0; c < traits->count; c++)
        out[c] = encode(&traits->columns[c], attribute_find(row, traits->columns[c].name));
}

void traits_copy(Traits *copy, const Traits *traits)
{
    *copy = (Traits){traits->count, g_new(Trait, traits->count + 1)};
    for (size_t c = 0; c < traits->count; c++) {
        copy->columns[c] = traits->columns[c];
        copy->columns[c].name = g_strdup(traits->columns[c].name);
        copy->columns[c].categories = g_strdupv(traits->columns[c].categories);
    }
}

static void trait_transfer(Archive *archive, Trait *trait)
{
    archive_string(archive, &trait->name);
    archive_size(archive, &trait->category_count, TRAIT_MOST_CATEGORIES);
    ARCHIVE_VALUE(archive, trait->centre);
    ARCHIVE_VALUE(archive, trait->scale);
    if (archive->loading)
        trait->categories = g_new0(char *, trait->category_count + 1);
    for (size_t k = 0; k < trait->category_count && archive_ok(archive); k++) {
        archive_string(archive, &trait->categories[k]);
        archive_require(archive, trait->categories[k] != NULL);
    }
    archive_require(archive, trait->name != NULL);
}

void traits_transfer(Archive *archive, Traits *traits)
{
    archive_size(archive, &traits->count, TRAITS_MOST);
    if (archive->loading)
        traits->columns = g_new0(Trait, traits->count + 1);
    for (size_t c = 0; c < traits->count && archive_ok(archive); c++)
        trait_transfer(archive, &traits->columns[c]);
}

void traits_clear(Traits *traits)
{
    for (size_t c = 0; c < traits->count; c++) {
        g_free(traits->columns[c].name);
        g_strfreev(traits->columns[c].categories);
    }
    g_free(traits->columns);
    *traits = (Traits){0};
}
