/* The guide: a Gaussian copula whose correlations each hidden token's code sets. A token's normal score is a
 * mix of a few factors that span the window, and of its series' own process along time, whose innovations in
 * turn share factors with the other series at that step. Every mix has a variance of 1, so the margins are
 * uniform whatever the weights, and a bag of series has the law that it has among all of them. Three filters
 * whiten the scores, at a cost that is linear in the tokens. The order of Tokens.hidden plays no part. */
#pragma once

#include "core/models/tactis/attentional_kalman.h"
#include "core/models/tactis/tokens.h"
#include "core/tensor/tape.h"

enum {
    GUIDE_WINDOW_FACTORS = KALMAN_CHANNELS - 1,
    GUIDE_TIME_STATES = 4,
    GUIDE_STEP_FACTORS = KALMAN_STATES,
    GUIDE_SETTINGS = GUIDE_WINDOW_FACTORS + 2 * GUIDE_TIME_STATES + GUIDE_STEP_FACTORS,
};

/* settings[1, hidden_count, GUIDE_SETTINGS] are for the tokens `targets`, and near independence at 0;
 * levels[1, tokens, 1]. Gives [2, hidden_count, 1]: each target's residual, which is standard normal if the
 * guide is right, then its -ln c. */
Tensor *op_guide(Tape *tape, const Tokens *tokens, const uint32_t *targets, Tensor *settings, Tensor *levels);
/* The inverse, for the tensor that op_guide gave: turns residuals[hidden_count][KALMAN_PATHS] into levels. */
void guide_colour(const Tensor *guide, float *residuals);
