#include "core/features/trait_layer.h"

#include "core/tensor/sequence.h"

enum { EMBEDDING_WIDTH = 8 };
#define UNSEEN_SHARE 0.05
#define FARTHEST_NUMBER 5.0F /* in deviations: one wild value must not saturate the network */

TraitLayer trait_layer_declare(Weights *weights, const Traits *traits)
{
    TraitLayer layer = {0};
    size_t rows = 0;
    for (size_t i = 0; i < traits->count; i++)
        if (traits->columns[i].category_count) {
            layer.categoricals++;
            rows += traits->columns[i].category_count + 1;
        }
    layer.numbers = traits->count - layer.categoricals;
    layer.width = 2 * layer.numbers + EMBEDDING_WIDTH * layer.categoricals;
    /* Small at first, so that a category seen a few times stays close to the unseen one. */
    if (rows)
        layer.table = weights_add(
            weights,
            (Parameter){.shape = {1, rows, EMBEDDING_WIDTH}, .spread = 0.1F, .pace = 2, .decay = 0.1F});
    return layer;
}

static void split_row(Tape *tape, const Traits *traits, const float *encoded, float *numbers, uint32_t *rows)
{
    size_t first_row = 0;
    for (size_t i = 0; i < traits->count; i++) {
        size_t categories = traits->columns[i].category_count;
        if (categories) {
            bool unseen = tape->learning && random_uniform(&tape->random) < UNSEEN_SHARE;
            *rows++ = first_row + (unseen ? 0 : (size_t)encoded[i]);
            first_row += categories + 1;
        } else {
            *numbers++ = isnan(encoded[i]) ? 0 : CLAMP(encoded[i], -FARTHEST_NUMBER, FARTHEST_NUMBER);
            *numbers++ = isnan(encoded[i]) ? 1 : 0;
        }
    }
}

Tensor *trait_layer_apply(Tape *tape, const TraitLayer *layer, const Traits *traits, const Tensor *encoded)
{
    if (layer->width == 0)
        return NULL;
    size_t samples = encoded->shape.middle;
    Tensor *numbers = tape_input(tape, (Shape){1, samples, 2 * layer->numbers});
    uint32_t *rows = TAPE_NEW(tape, uint32_t, samples * layer->categoricals);
    for (size_t s = 0; !tape_is_measuring(tape) && s < samples; s++)
        split_row(tape, traits, encoded->value + s * traits->count, numbers->value + s * numbers->shape.inner,
                  rows + s * layer->categoricals);
    if (layer->categoricals == 0)
        return numbers;
    Tensor *vectors =
        op_gather(tape, tape_parameter(tape, layer->table), rows, samples * layer->categoricals);
    vectors = op_reshape(tape, vectors, (Shape){1, samples, EMBEDDING_WIDTH * layer->categoricals});
    return op_concat(tape, layer->numbers ? numbers : NULL, vectors);
}
