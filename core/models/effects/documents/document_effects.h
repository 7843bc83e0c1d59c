/* What documents do to the targets. Each term scores every document, pools the scores of a step, and spreads
 * that over the steps around it. The series share the terms, and each has its own gain.
 * Once fitted, any thread may read it. A zeroed one has no effects. */
#pragma once

#include "core/features/document_steps.h"
#include "core/models/model.h"

enum {
    DOCUMENT_MOST_TERMS = 8,
    DOCUMENT_LEADS = 12, /* the steps before the one that a document is about, on which it can act */
    DOCUMENT_LAGS = DOCUMENT_LEADS + 128,
};

typedef enum {
    TERM_OF_VOLUME,  /* every document scores alike */
    TERM_OF_CONTENT, /* the score is linear in the embedding */
    TERM_OF_TOPIC,   /* likewise, but held between 0 and 1, so that all other documents score 0 */
} DocumentTermType;

/* The sum of a step's scores is divided by 1, by the root of their number, or by their number. */
typedef enum { POOLED_BY_SUM, POOLED_BY_ROOT, POOLED_BY_MEAN } DocumentPooling;

/* The effect on each step, from DOCUMENT_LEADS before the one that a document is about. */
typedef struct {
    float at[DOCUMENT_LAGS];
} DocumentResponse;

typedef struct {
    DocumentScope scope; /* own or shared, never both */
    DocumentTermType type;
    DocumentPooling pooling;
    bool is_centred; /* most steps have documents, so the effect is counted from the usual score */
    DocumentResponse response;
    float *direction; /* [width + 1] weights of an embedding of unit length, then a constant */
    /* [track_count + 1] by Track.id. The last is for new series. Gains are in units of Track.scale. */
    float *gains, *usual;
    float *profile; /* [season] what each place in the season adds to the usual score */
} DocumentTerm;

typedef struct DocumentEffects {
    size_t count;
    DocumentTerm terms[DOCUMENT_MOST_TERMS];
    size_t width, horizon, season, track_count;
    /* [own, shared][DOCUMENT_LAGS + horizon] the share of a step's documents that an origin has yet to see.
     * The last is of the step that lies `horizon` + DOCUMENT_LEADS after the origin. */
    float *pending;
    float *seasonal; /* [track_count + 1][season] what the effects are multiplied by; NULL for 1 */
} DocumentEffects;

FitCost document_effects_cost(const FitShape *shape);
/* Fits to the steps before the splits. It keeps the terms that predict steps which they were not fitted to,
 * so `count` may come to 0. With `previous`, of the same panel, it estimates that one's terms again. */
bool document_effects_fit(DocumentEffects *effects, const DocumentEffects *previous, const FitTask *task,
                          GError **error);
void document_effects_copy(DocumentEffects *copy, const DocumentEffects *effects);

/* How many steps before or after those that they are asked for the effects read. */
size_t document_effects_reach(const DocumentEffects *effects);

/* The effects around some origins. It borrows `effects`, and any thread may read it. */
typedef struct {
    const DocumentEffects *effects;
    const Panel *panel;
    DocumentSteps steps;
} DocumentScores;

/* Scores the documents that can act on the span, or with NULL all of them. */
bool document_scores_start(DocumentScores *scores, const DocumentEffects *effects, const Panel *panel,
                           const DocumentSpan *span, GError **error);
/* Adds `sign` times the effects, as the origin sees them, to values[count] from the index `from` on.
 * Documents that are still to be published count as the usual ones. */
bool document_scores_add(const DocumentScores *scores, const Origin *origin, int64_t from, size_t count,
                         double sign, double *values, GError **error);
/* Adds to counts[steps] the documents about each step after the origin that it has seen. */
void document_scores_count(const DocumentScores *scores, const Origin *origin, size_t steps, double *counts);
void document_scores_clear(DocumentScores *scores);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DocumentScores, document_scores_clear)

void document_effects_transfer(Archive *archive, DocumentEffects *effects);
void document_effects_clear(DocumentEffects *effects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DocumentEffects, document_effects_clear)
