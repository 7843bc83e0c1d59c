/* The shapes that an effect can take over time, and the choice between them. Private to this folder. */
#pragma once

#include "core/models/effects/documents/scoring.h"
#include "core/tensor/gemm.h"

/* Blocks of some steps, decays and a lasting shift, each from many onsets. */
typedef struct {
    size_t count;
    DocumentResponse *shapes;
    float *odds;      /* [count] 1 for the shapes that one expects, and less for the others */
    size_t prompt[2]; /* the shapes of the document's own step alone and of the next, or else the first */
} ResponseMenu;

/* Of the shapes that lie within `allowed`. */
ResponseMenu response_menu_new(ResponseExtent allowed);
void response_menu_clear(ResponseMenu *menu);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResponseMenu, response_menu_clear)

/* The products of a column with itself, 0, 1, 2 and more steps apart. */
typedef struct {
    double apart[DOCUMENT_LAGS];
} SelfProducts;

void self_products_add(SelfProducts *products, const float *column, size_t count, double weight);
/* The sum of the squares of that column once the response has spread it. */
double response_energy(const DocumentResponse *response, const SelfProducts *products);

/* The sum of a few shapes that fits best, with a peak of 1. `cross` holds the target's products with the
 * column at each lag, and `noise` is the variance that a shape must stand out from. False if nothing fits. */
bool response_fit(DocumentResponse *response, const ResponseMenu *menu, const double cross[DOCUMENT_LAGS],
                  const SelfProducts *products, double noise);

/* out = `factor` times the rows of `in`, spread by the response. Both have a row for each step. */
void response_spread(const DocumentResponse *response, float factor, Matrix in, float *out);
