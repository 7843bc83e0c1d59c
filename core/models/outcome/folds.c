#include "core/models/outcome/folds.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/random.h"

typedef struct {
    double label;
    uint64_t lot;
    size_t position;
} Card;

static int compare_cards(const void *left, const void *right)
{
    const Card *a = left, *b = right;
    return COMPARE(a->label, b->label) ?: COMPARE(a->lot, b->lot);
}

uint8_t *outcome_folds_deal(const double *labels, size_t count, size_t folds, uint64_t seed, GError **error)
{
    g_autofree Card *cards = TRY_NEW(Card, count, error);
    uint8_t *dealt = cards ? TRY_NEW(uint8_t, count, error) : NULL;
    if (!dealt)
        return NULL;
    Random random = random_stream(seed, folds);
    for (size_t c = 0; c < count; c++)
        cards[c] = (Card){labels[c], random_next(&random), c};
    qsort(cards, count, sizeof *cards, compare_cards);
    for (size_t c = 0; c < count; c++)
        dealt[cards[c].position] = (uint8_t)(c % folds);
    return dealt;
}
