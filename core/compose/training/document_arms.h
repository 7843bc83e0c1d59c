/* One comparison of a spec's model with documents, without, and with their dates shuffled. Private to
 * core/compose. */
#pragma once

#include "core/compose/training/draft.h"
#include "core/evaluate/paired_gain.h"

typedef enum { ARM_WITHOUT, ARM_WITH, ARM_SHUFFLED, ARM_COUNT } DocumentArm;

typedef struct {
    Draft drafts[ARM_COUNT];
    Document *shuffled; /* those of that arm's snapshot */
    Backtest common;    /* what all are scored on, in the panel without documents */
    double *losses;     /* [ARM_COUNT][common.count] */
    Report reports[ARM_COUNT];
    PairedGain over_without, over_shuffled;
    size_t held_out_documents; /* those that are about a held-out step */
} DocumentArms;

/* Given the fitted arm without documents and the started one with them, fits that, and compares the two on
 * about `origins` origins. */
bool document_arms_compare(DocumentArms *arms, size_t origins, const Work *work, GError **error);
/* Adds the third arm. Unless it `fits`, the model with documents is shown the shuffled ones. */
bool document_arms_add_shuffled(DocumentArms *arms, bool fits, const Work *work, GError **error);
/* The draft whose model stands for the arm: its own, or else that of the arm before. */
Draft *document_arms_model(DocumentArms *arms, DocumentArm arm);
/* A new object of each arm's scores. */
json_t *document_arms_to_json(const Report reports[ARM_COUNT]);
void document_arms_clear(DocumentArms *arms);
