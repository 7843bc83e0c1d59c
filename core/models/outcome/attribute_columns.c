#include "core/models/outcome/attribute_columns.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/models/outcome/table_loss.h"

#define FEW_CATEGORIES 16
/* A fitted row's effects come from the rows of the other parts. */
#define PARTS 8
/* A category with this many rows is believed by half. */
#define PRIOR_ROWS 10

static size_t effect_count(const AttributeColumns *columns, const Trait *trait)
{
    return trait->category_count > FEW_CATEGORIES ? (trait->category_count + 1) * columns->outputs : 0;
}

static size_t trait_width(const AttributeColumns *columns, const Trait *trait)
{
    return effect_count(columns, trait) ? columns->outputs : MAX(trait->category_count, 1);
}

static size_t sum_over_traits(const AttributeColumns *columns,
                              size_t (*size)(const AttributeColumns *, const Trait *))
{
    size_t sum = 0;
    for (size_t t = 0; t < columns->traits.count; t++)
        sum += size(columns, &columns->traits.columns[t]);
    return sum;
}

static void expand(const AttributeColumns *columns, const float *codes, float *out)
{
    const float *effects = columns->effects;
    for (size_t t = 0; t < columns->traits.count; t++) {
        const Trait *trait = &columns->traits.columns[t];
        if (effect_count(columns, trait))
            memcpy(out, effects + (size_t)codes[t] * columns->outputs, columns->outputs * sizeof *out);
        else if (trait->category_count == 0)
            *out = codes[t];
        else
            for (size_t k = 0; k < trait->category_count; k++)
                out[k] = (float)(codes[t] == (float)(k + 1));
        effects += effect_count(columns, trait);
        out += trait_width(columns, trait);
    }
}

typedef struct {
    const float *codes; /* [count][traits] */
    const float *labels;
    size_t count, skipped; /* the part that is left out, or PARTS */
} Coded;

/* Fills every `outputs`th of `effects`. */
static void learn_effect(const AttributeColumns *columns, const Coded *coded, size_t trait, size_t output,
                         float *effects)
{
    double sums[TRAIT_MOST_CATEGORIES + 1] = {0}, counts[TRAIT_MOST_CATEGORIES + 1] = {0}, total = 0,
                                        rows = 0;
    for (size_t r = 0; r < coded->count; r++)
        if (r % PARTS != coded->skipped) {
            size_t code = (size_t)coded->codes[r * columns->traits.count + trait];
            double target = table_target(coded->labels[r], output, columns->outputs);
            sums[code] += target;
            counts[code]++;
            total += target;
            rows++;
        }
    for (size_t code = 0; code <= columns->traits.columns[trait].category_count; code++)
        effects[code * columns->outputs] =
            (float)((sums[code] - counts[code] * total / rows) / (counts[code] + PRIOR_ROWS));
}

static void learn_effects(AttributeColumns *columns, const Coded *coded)
{
    float *effects = columns->effects;
    for (size_t t = 0; t < columns->traits.count; t++) {
        size_t size = effect_count(columns, &columns->traits.columns[t]);
        for (size_t o = 0; size && o < columns->outputs; o++)
            learn_effect(columns, coded, t, o, effects + o);
        effects += size;
    }
}

float *attribute_columns_learn(AttributeColumns *columns, const AttributeRow *rows, const float *labels,
                               size_t count, size_t outputs, GError **error)
{
    traits_learn(&columns->traits, rows, count, NULL);
    size_t traits = columns->traits.count;
    columns->outputs = outputs;
    columns->width = sum_over_traits(columns, trait_width);
    columns->effects = TRY_NEW(float, sum_over_traits(columns, effect_count), error);
    g_autofree float *codes = TRY_NEW(float, count *traits, error);
    g_autofree float *table = TRY_NEW(float, count * columns->width, error);
    if (!columns->effects || !codes || !table)
        return NULL;
    for (size_t r = 0; r < count; r++)
        traits_encode(&columns->traits, rows[r], codes + r * traits);
    for (size_t part = 0; part <= PARTS; part++) {
        learn_effects(columns, &(Coded){codes, labels, count, part});
        for (size_t r = part; part < PARTS && r < count; r += PARTS)
            expand(columns, codes + r * traits, table + r * columns->width);
    }
    return g_steal_pointer(&table);
}

void attribute_columns_fill(const AttributeColumns *columns, AttributeRow row, float *out)
{
    float codes[TRAITS_MOST];
    traits_encode(&columns->traits, row, codes);
    expand(columns, codes, out);
}

const char *attribute_columns_name(const AttributeColumns *columns, size_t column)
{
    const Trait *trait = columns->traits.columns;
    while (column >= trait_width(columns, trait))
        column -= trait_width(columns, trait++);
    return trait->name;
}

void attribute_columns_transfer(Archive *archive, AttributeColumns *columns, size_t outputs)
{
    traits_transfer(archive, &columns->traits);
    if (archive->loading) {
        columns->outputs = outputs;
        columns->width = sum_over_traits(columns, trait_width);
    }
    ARCHIVE_ARRAY(archive, columns->effects, sum_over_traits(columns, effect_count));
}

void attribute_columns_clear(AttributeColumns *columns)
{
    traits_clear(&columns->traits);
    g_free(columns->effects);
    *columns = (AttributeColumns){0};
}
