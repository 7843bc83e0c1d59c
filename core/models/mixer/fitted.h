/* What a fitted Mixer does, whichever kind it is of. */
#pragma once

#include "core/models/effects/documents/document_effects.h"
#include "core/models/mixer/fit.h"

#define MIXER_USES (USES_PAST_COVARIATES | USES_KNOWN_COVARIATES | USES_ATTRIBUTES)

size_t mixer_lookback(const void *model);
unsigned mixer_reads(const void *model);
bool mixer_reads_known(const void *model, size_t channel);
bool mixer_predict(const void *model, const Panel *panel, const Origin *origins, size_t count, double *mean,
                   GError **error);
/* The same from targets that are rid of the documents' direct `effects`, which are not added to the result.
 */
bool mixer_predict_net(const Mixer *mixer, const Panel *panel, const DocumentScores *effects,
                       const Origin *origins, size_t count, double *mean, GError **error);
/* Fills those of values[MIXER_PARAM_COUNT] that follow MIXER_BLOCKS. */
void mixer_describe_shared(const Mixer *mixer, json_t **values);
void mixer_transfer(Archive *archive, void *model);
void mixer_clear(void *model);

#define MIXER_FITTED_MEMBERS \
    .model_size = sizeof(Mixer), .lookback = mixer_lookback, .reads = mixer_reads, \
    .reads_known = mixer_reads_known, .predict = mixer_predict, .transfer = mixer_transfer, \
    .clear = mixer_clear
