#include "core/features/document_tokens.h"

#include <string.h>

/* Where each group of classes starts among the timing features. */
enum { AGE = 0, BEHIND = DISTANCE_CLASSES, AHEAD = 2 * DISTANCE_CLASSES };
enum { MOST_CONSIDERED = 4 * DOCUMENT_TOKENS_MOST };

static size_t distance_class(int64_t steps)
{
    return MIN(g_bit_storage(MAX(steps, 0) + 1) - 1, DISTANCE_CLASSES - 1);
}

/* Moves the documents whose `about` is nearest to `time` to the front, and otherwise keeps their order. */
static void sort_by_nearness(const Document **documents, size_t count, int64_t time)
{
    for (size_t i = 1; i < count; i++) {
        const Document *moved = documents[i];
        size_t k = i;
        for (; k > 0 && ABS(documents[k - 1]->about - time) > ABS(moved->about - time); k--)
            documents[k] = documents[k - 1];
        documents[k] = moved;
    }
}

size_t documents_nearest(const Panel *panel, const Origin *origin, size_t lookback, const Document **nearest)
{
    const Document *documents[MOST_CONSIDERED];
    size_t count = origin_documents(panel, origin, lookback, MOST_CONSIDERED, documents);
    if (count > DOCUMENT_TOKENS_MOST) {
        sort_by_nearness(documents, count, grid_time(&origin->track->grid, origin->index + 1));
        count = DOCUMENT_TOKENS_MOST;
    }
    for (size_t d = 0; d < count; d++)
        nearest[d] = documents[d];
    return count;
}

void document_timing(const Origin *origin, int64_t published, int64_t about, float *timing)
{
    memset(timing, 0, TIMING_FEATURES * sizeof *timing);
    timing[AGE + distance_class(origin->index - grid_index(&origin->track->grid, published))] = 1;
    int64_t ahead = about - origin->index;
    timing[ahead > 0 ? AHEAD + distance_class(ahead - 1) : BEHIND + distance_class(-ahead)] = 1;
}

size_t document_tokens(const EmbeddingBasis *basis, const Panel *panel, const Origin *origin, size_t lookback,
                       float *tokens)
{
    if (panel->embedding_width != basis->width)
        return 0;
    const Document *documents[DOCUMENT_TOKENS_MOST];
    size_t count = documents_nearest(panel, origin, lookback, documents);
    for (size_t d = 0; d < count; d++) {
        float *token = tokens + d * document_token_width(basis->components);
        embedding_basis_project(basis, documents[d]->embedding, token);
        document_timing(origin, documents[d]->time,
                        grid_index_ahead(&origin->track->grid, documents[d]->about),
                        token + basis->components);
    }
    return count;
}

void document_timing_prior(size_t horizon, float *scores)
{
    const float best = 3, loss_per_class = 2;
    size_t last = distance_class((int64_t)horizon - 1);
    for (size_t k = 0; k < DISTANCE_CLASSES; k++) {
        scores[AGE + k] = 0;
        scores[BEHIND + k] = best - loss_per_class * (float)k;
        scores[AHEAD + k] = best - loss_per_class * (float)(k > last ? k - last : 0);
    }
}
