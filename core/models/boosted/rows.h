/* The table that the trees see: a row for each origin and step. Private to this folder. */
#pragma once

#include "core/models/boosted/peers.h"
#include "core/models/effects/documents/document_effects.h"
#include "core/models/effects/terms.h"

#define DESIGN_MOST_COVARIATES 12
#define DESIGN_OWN_WIDTH 4
/* The columns of a known covariate over the horizon, and of all such. */
#define DESIGN_AHEAD_WIDTH 4
#define DESIGN_MOST_AHEAD 64
#define DESIGN_DOCUMENT_WIDTH 4

/* What the rows are made of. */
typedef struct {
    LagsShape lags;
    size_t horizon;
    size_t covariates; /* the first past covariates of the layout */
    size_t calendar;   /* columns */
    Fitted linear;     /* empty if the base is the window's own decomposition alone */
    Rhythm rhythm;
    size_t ahead_count;
    EffectTerm ahead[DESIGN_MOST_AHEAD]; /* of the known covariates that have an effect */
    Peers peers;
    bool sees_documents;
    DocumentEffects documents; /* a copy of those that were taken out of the series */
} Design;

size_t design_width(const Design *design);
/* A new array of each column's name. Adjoining columns that tell of one thing have the same. */
GPtrArray *design_name_columns(const Design *design, const Layout *layout);

/* Makes the rows of some origins, on one thread. A forecast is base + scale * (the trees' output). */
typedef struct {
    const Design *design;
    const Panel *panel;
    const Origin *origins;
    double *bases; /* [origins][horizon] */
    /* Of the origin that was read last. */
    const Origin *origin;
    double *base; /* [horizon] */
    Lags lags;
    float *shared;     /* the columns that all of its steps share */
    float *covariates; /* [covariates][lookback] */
    bool has_covariate[DESIGN_MOST_COVARIATES];
    double *scratch; /* [lookback] */
    double *ahead;   /* [ahead_count][horizon] */
    double *usual;   /* [horizon] from peers_expect; NaN if it gives none */
    float codes[TRAITS_MOST];
    /* Of all origins, if the design sees documents: [origins][horizon] each. */
    double *document_counts, *document_effects;
} Rows;

bool rows_start(Rows *rows, const Design *design, const Panel *panel, const Origin *origins, size_t count,
                GError **error);
void rows_clear(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_clear)

/* Turns to one of the origins, once, and sets `base`, to NaN if there is too little lags. Returns the
 * scale, or 0 if there is nothing for the trees to go by. */
double rows_read(Rows *rows, size_t origin);
/* What documents add to a step of that origin; 0 if the design sees none. */
double rows_document_effect(const Rows *rows, size_t step);
/* Fills row[design_width] for a step of an origin with a scale. */
void rows_fill(const Rows *rows, size_t step, float *row);
