/* The documents seen from an origin, as one token for all that are about the same step. An item's own
 * documents and the shared ones make separate tokens. A token is laid out as in document_tokens.h, with the
 * age of its newest document, and ends with the logarithm of their number and whether they are the item's
 * own. */
#pragma once

#include "core/features/document_steps.h"
#include "core/features/document_tokens.h"
#include "core/features/window.h"

static inline size_t step_token_width(size_t components)
{
    return document_token_width(components) + 2;
}

typedef struct {
    DocumentShelf documents; /* not empty, and all published by the origin's `issued` */
    DocumentScope scope;
} NewsStep;

typedef struct {
    size_t count;
    NewsStep steps[DOCUMENT_TOKENS_MOST];
} NewsSteps;

/* The steps with documents that lie nearest the origin, up to a lookback before it and beyond the horizon. */
NewsSteps news_steps_near(const Panel *panel, const Origin *origin, Window window);
/* Reads just the documents that the tokens of these origins need. */
bool step_tokens_prepare(DocumentSteps *sums, const EmbeddingBasis *basis, const Panel *panel,
                         const Origin *origins, size_t count, Window window, GError **error);
/* Fills tokens[near->count][step_token_width]. Overwrites scratch[1 + components]. */
void step_tokens(const DocumentSteps *sums, const Origin *origin, const NewsSteps *near, float *scratch,
                 float *tokens);
