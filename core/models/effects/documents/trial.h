/* A term on trial. Its direction is fitted once without each fold and once to all steps. Everything else
 * about it is judged and fitted on what the direction scores at steps that it has not seen. Private to this
 * folder. */
#pragma once

#include "core/models/effects/documents/readership.h"
#include "core/models/effects/documents/response.h"

/* The documents of one scope, and the readers that their directions are fitted to. */
typedef struct {
    const Readership *readership;
    DocumentScope scope;
    size_t width;
    size_t *heard; /* [heard_count] positions among the readers; all that have documents, or an even sample */
    size_t heard_count, heard_steps;
    double crowding; /* documents to a step that has any */
    float *mean;     /* [width] of the embeddings at unit length */
    /* [width][width] the Cholesky factor of their covariance, in LAPACK's lower form; NULL if too wide */
    float *scatter;
    ResponseMenu menu;
} DocumentSource;

static inline const Reader *source_reader(const DocumentSource *source, size_t position)
{
    return &source->readership->readers[source->heard[position]];
}

typedef struct {
    const DocumentSource *source;
    DocumentTermType type;
    DocumentPooling pooling;
    DocumentResponse response;
    float *directions; /* [DOCUMENT_FITS][width + 1]; the last has seen all folds */
    float *gains;      /* [readers] in units of each one's size */
    double merit;      /* the squared errors that it takes away from unseen steps */
    double evidence;   /* how many standard errors that lies from nothing */
    double noise;      /* by how much the errors vary more than independent ones would */
} TermTrial;

/* With gains of 1. */
TermTrial term_trial_new(const DocumentSource *source, DocumentTermType type, DocumentPooling pooling);
TermTrial term_trial_copy(const TermTrial *trial);
void term_trial_clear(TermTrial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TermTrial, term_trial_clear)

/* What a reader's filtered scores are multiplied by to compare them with its errors. */
static inline float term_trial_factor(const TermTrial *trial, const Reader *reader)
{
    return trial->gains[reader - trial->source->readership->readers] * reader->size / reader->unit;
}

/* Fills each reader's `scores` with the pooled scores of its steps, filtered or not. */
bool term_trial_score(const TermTrial *trial, bool filters, GError **error);
/* These three read filtered scores. The first sets the merit, the evidence and the noise. */
void term_trial_judge(TermTrial *trial);
void term_trial_fit_response(TermTrial *trial);
/* Returns the gain that the readers' own are drawn toward. */
float term_trial_fit_gains(TermTrial *trial);
