#include "core/models/outcome/learners.h"

#include "core/models/outcome/heuristics.h"
#include "core/models/outcome/networks.h"
#include "core/models/outcome/windows.h"

const LearnerRow outcome_learners[] = {
    {&windows_learner, FAMILY_WINDOWS, 2},     {&windows_linear_learner, FAMILY_WINDOWS, 0.5},
    {&encoder_learner, FAMILY_ENCODER, 3},     {&heuristics_learner, FAMILY_HEURISTICS, 2},
    {&cnn_lstm_learner, FAMILY_HEURISTICS, 0}, {&embedding_learner, FAMILY_HEURISTICS, 0},
    {&stepwise_learner, FAMILY_STEPWISE, 0},   {0},
};

G_STATIC_ASSERT(G_N_ELEMENTS(outcome_learners) <= OUTCOME_MOST_LEARNERS + 1);
