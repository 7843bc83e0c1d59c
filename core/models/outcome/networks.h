/* The learners that are made of networks. */
#pragma once

#include "core/models/outcome/learner.h"

/* Trained with the label. `params.encoder` and `params.pooling` choose their parts. */
extern const Learner encoder_learner, stepwise_learner;
/* Trees on the attributes and on an autoencoder's code, or on a CNN-LSTM's out-of-fold prediction. */
extern const Learner embedding_learner, cnn_lstm_learner;
