/* Which documents move a forecast, found by making it again without them, whatever the kind. Private to
 * core/compose. */
#pragma once

#include "core/compose/version/outlook.h"
#include "core/series/thinned_panel.h"

typedef struct {
    const Document *document;
    double attention; /* NaN where the model gave it none */
    double size;      /* of its effect, summed over the steps */
    double *without;  /* [steps] the served mean without it */
} DocumentMover;

typedef struct {
    const Version *version;
    ThinnedPanel *thinned;
    const Origin *origin;
    size_t steps;
    const GArray *attention; /* of DocumentAttention, for any series */
    size_t tries;            /* how many forecasts the search may make */
} MoverSearch;

typedef struct {
    double *with, *without; /* [steps] the served mean with all documents, and with none */
    size_t seen;
    GArray *movers; /* of DocumentMover, largest first */
    bool complete;  /* the search did not run out of tries */
} DocumentMovers;

/* The caller clears `found`, even on failure. */
bool document_movers_find(DocumentMovers *found, const MoverSearch *search, GError **error);
void document_movers_clear(DocumentMovers *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DocumentMovers, document_movers_clear)
