/* The inside of a version. Private to core/compose.
 *
 * Saved form: the 8 bytes "FCSTDVER", a uint32 format number, the members in the order of version_transfer in
 * version.c, and a CRC-32 of all that. */
#pragma once

#include "core/compose/spec.h"
#include "core/compose/version.h"
#include "core/compose/version/repertoire.h"
#include "core/evaluate/calibration.h"
#include "core/evaluate/copula.h"
#include "core/features/likeness.h"

typedef struct {
    Fitted model;
    Calibration calibration;
    /* Errors that are cut off at the lower bound raise the mean, which adds up over the series of a total.
     * Where much is cut off, the distance from the bound shrinks by this share to make up for it. */
    double squeeze;
    double document_doubt; /* the share of document_doubt.h; 0 if it reads none */
} Forecaster;

/* A series that training saw. Its position is its Track.id. */
typedef struct {
    char *item;
    size_t channel;
    double centre, scale;
    int64_t newest; /* the label of its last step */
    bool has_been_negative;
} KnownSeries;

struct Version {
    atomic_size_t references;
    Where where;
    struct Outcome
        *outcome; /* if it classifies or regresses; it then has nothing else but `where` and its two texts */
    Layout layout;
    char **targets; /* the layout's target names, borrowed and NULL-terminated; not saved */
    size_t horizon;
    int64_t newest; /* the time of the newest target point that training saw */
    Bound min, max;
    bool absent_is_stated;
    bool reads_documents;
    Repertoire repertoire;
    /* Of the snapshot that training was given, whether or not the model went on to read its documents. */
    char *embedder;
    size_t embedding_width;
    bool missed_documents;
    uint64_t seed;
    KnownSeries *series; /* by item, then channel */
    size_t series_count;
    Forecaster main;
    Forecaster fallback; /* seasonal naive, for the origins that `main` declines */
    /* The weight of the model's own quantiles, where it has any, beside the calibrated ones: for a series
     * that is seldom zero, and for one that often is. */
    double own_shares[2];
    Copula copula;
    Likeness likeness;
    char *resolved_spec, *report; /* JSON text, since jansson's objects cannot be shared between threads */
};

Version *version_new(void);
/* Takes both objects. */
void version_describe(Version *version, json_t *resolved_spec, json_t *report);
/* Call once the layout is set. */
void version_list_targets(Version *version);
/* Records the training panel's series. */
bool version_learn_series(Version *version, const Panel *panel, GError **error);
/* NULL if training did not see it. */
const KnownSeries *version_find_series(const Version *version, const char *item, size_t channel);
/* Lays a snapshot out as training did, with each track's id and scale as the model knows them. */
Panel *version_lay_out(const Version *version, const Snapshot *snapshot, int64_t until, GError **error);
/* How many steps up to an origin a forecast reads. */
size_t version_lookback(const Version *version);
