/* One network that reads a case, with the scales and categories that it learnt. Once trained it is immutable,
 * and any thread may run it on a tape of its own. */
#pragma once

#include "core/features/trait_layer.h"
#include "core/models/outcome/case_steps.h"
#include "core/tensor/sequence.h"

/* Saved by number. */
typedef enum {
    CASE_ENCODER,     /* the pooled steps and the attributes give the outcome */
    CASE_STEPWISE,    /* each step, with the attributes, gives an outcome, and attention sums those up */
    CASE_AUTOENCODER, /* the last state gives a code, from which a decoder recalls the steps; no label is read
                       */
} CaseRole;

enum { CASE_MOST_UNITS = 256, CASE_CODE_WIDTH = 16, CASE_MOST_COPIES = 4 };

typedef struct {
    CaseRole role;
    SequenceCell cell;
    SequencePooling pooling;
    size_t units, outputs;
    bool regresses;
} CaseDesign;

/* Starts zeroed. */
typedef struct {
    CaseDesign design;
    FieldScale scales[CASE_MOST_FIELDS];
    Traits traits;
    float centres[STEP_BLOCKS * CASE_MOST_FIELDS + 1]; /* of a step's inputs */
    /* Copies of the network, trained apart, whose outputs are averaged. */
    size_t copies;
    Weights weights[CASE_MOST_COPIES];
    TraitLayer statics;
    SequenceEncoder encoder;
    Recurrent decoder;
    Dense each_step, hidden, direct, output;
} CaseNetwork;

/* Declares one more copy. The design and the traits are set. */
Weights *case_network_declare(CaseNetwork *network, size_t fields, size_t steps);
/* When loading, the design is set. */
void case_network_transfer(Archive *archive, CaseNetwork *network, const CaseSteps *plan);
void case_network_clear(CaseNetwork *network);

/* Inputs of a tape, for the caller to fill unless it is measuring. */
typedef struct {
    Tensor *steps;  /* [steps, samples, case_steps_inputs] */
    Tensor *traits; /* [1, samples, traits.count] */
    Tensor *labels; /* [1, samples, 1], which only the loss reads */
} CaseBatch;

CaseBatch case_network_batch(Tape *tape, const CaseNetwork *network, size_t samples);
/* Gives [1, samples, outputs]. Like the loss, it changes the batch. */
Tensor *case_network_apply(Tape *tape, const CaseNetwork *network, CaseBatch batch);
/* A learning pass adds the loss of a prediction at each step, which gives early steps a gradient. */
Tensor *case_network_loss(Tape *tape, const CaseNetwork *network, CaseBatch batch);
