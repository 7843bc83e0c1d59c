/* What the router of a network reads from one origin. */
#pragma once

#include "core/features/step_tokens.h"
#include "core/models/mixer/design.h"

typedef struct {
    const EmbeddingBasis *basis;
    DocumentSteps sums; /* only for a design that reads documents by step */
} News;

static inline size_t news_token_width(const Design *design)
{
    return design->by_step ? step_token_width(design->components) : document_token_width(design->components);
}

/* Borrows the basis and the panel. With NULL for the origins, it serves any. */
bool news_start(News *news, const Design *design, const EmbeddingBasis *basis, const Panel *panel,
                const Origin *origins, size_t count, GError **error);
/* Fills up to DOCUMENT_TOKENS_MOST tokens, and returns how many. Overwrites scratch[1 + components]. */
size_t news_tokens(const News *news, const Design *design, const Panel *panel, const Origin *origin,
                   float *scratch, float *tokens);
void news_clear(News *news);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(News, news_clear)
