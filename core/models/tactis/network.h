/* TACTiS (Drouin et al. 2022) and TACTiS-2 (Ashok et al. 2024): encoders, flows and copula put together. It
 * knows tokens, and nothing of series or calendars. Once trained it is only read, by any number of threads.
 */
#pragma once

#include "core/models/tactis/attentional.h"
#include "core/models/tactis/encoder.h"
#include "core/models/tactis/flow.h"

typedef struct {
    bool joint; /* the first paper's form: one encoder feeds both parts, which are trained together */
    EncoderShape encoder;
    FlowShape flow;
    AttentionalShape copula;
} TactisShape;

typedef struct {
    TactisShape shape;
    Weights weights;
    Encoder encoder, copula_encoder; /* the joint form has only the first */
    Flow flow;
    Attentional copula;
    size_t marginal_parameters; /* the first of the weights' parameters: those of `encoder` and `flow` */
} TactisNetwork;

typedef enum { TACTIS_MARGINALS = 1, TACTIS_COPULA = 2, TACTIS_BOTH = 3 } TactisStage;

/* Whether each size is one that the parts can run. */
bool tactis_shape_is_sound(const TactisShape *shape);

/* Declares the weights of a sound shape, for weights_draw to allocate. */
void tactis_network_declare(TactisNetwork *network, TactisShape shape);
/* The shape but for its traits, which loading borrows, and the weights. Loading fails on a shape that would
 * not be safe to run. */
void tactis_network_transfer(Archive *archive, TactisNetwork *network, const Traits *traits);
void tactis_network_clear(TactisNetwork *network);

/* Freezes the weights that this stage does not train, and thaws the others. The joint form's one encoder
 * belongs to the marginals. */
void tactis_network_enter(TactisNetwork *network, TactisStage stage);
/* The stage's negative log-likelihood, summed over the hidden tokens, times `weight`. Borrows `tokens`,
 * the struct too, until the backward pass has ended. */
Tensor *tactis_network_loss(Tape *tape, const TactisNetwork *network, TactisStage stage, const Tokens *tokens,
                            float weight);

/* What to find out about the hidden tokens, each in the order of Tokens.hidden. Any part may be left zero. */
typedef struct {
    const double *levels; /* [level_count] ascending, inside (0, 1) */
    size_t level_count;
    float *quantiles; /* [hidden_count][level_count], finite and ascending */
    Draws draws;      /* for a single window only */
} TactisQuery;

bool tactis_network_infer(const TactisNetwork *network, const Tokens *tokens, const TactisQuery *query,
                          GError **error);
