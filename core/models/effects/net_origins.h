/* Origins as the plain kind is to see them: on stretches of their tracks that are rid of the effects. Private
 * to this folder. */
#pragma once

#include "core/models/effects/adjusted.h"

typedef struct {
    size_t count, horizon;
    Origin *origins; /* [count] */
    /* [2][count] rid of the covariates' effects, then of the documents' too. Those with values own them. */
    Track *tracks;
    double *ahead;        /* [count][horizon] the effects that follow each */
    double *of_documents; /* [count][horizon] their part of that; NULL if the model reads none */
} NetOrigins;

bool net_origins_start(NetOrigins *net, const Adjusted *model, const Panel *panel, const Origin *origins,
                       size_t count, GError **error);
void net_origins_clear(NetOrigins *net);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NetOrigins, net_origins_clear)
