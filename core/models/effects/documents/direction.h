/* Finds the direction in the embeddings that foretells the errors, by partial least squares. Unlike principal
 * components this follows the target, and its cost grows only in step with the width. Private to this folder.
 */
#pragma once

#include "core/models/effects/documents/trial.h"

/* The heard readers' pooled embeddings, or for a term of volume their counts, filtered. */
typedef struct {
    const DocumentSource *source;
    Matrix rows; /* [heard_steps][width, or 1] */
} PooledColumns;

/* For the trial's source, type and pooling. */
bool pooled_columns_start(PooledColumns *columns, const TermTrial *trial, GError **error);
void pooled_columns_clear(PooledColumns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PooledColumns, pooled_columns_clear)

/* Where a search may begin: a shape of the menu, for all readers alike or for one of them. */
typedef struct {
    size_t shape;
    size_t reader; /* SIZE_MAX for all */
} TermLead;

enum { LEAD_NOW, LEAD_NEXT, LEAD_ANY, LEAD_ALONE, TERM_LEADS };

/* The documents' own step and the next, and where the columns go most with the errors of all readers and of
 * one. */
void pooled_columns_scan(const PooledColumns *columns, TermLead leads[TERM_LEADS]);
/* Sets the trial's directions, given its response and gains. */
bool term_trial_fit_direction(TermTrial *trial, const PooledColumns *columns, GError **error);
