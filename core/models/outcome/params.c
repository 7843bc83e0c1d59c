#include "core/models/outcome/params.h"

#include "core/tensor/sequence.h"

G_STATIC_ASSERT(OUTCOME_PARAM_COUNT <= MODEL_MAX_PARAMS);

const char *const outcome_family_names[] = {"blend", "windows", "heuristics", "encoder", "stepwise", NULL};

const Param outcome_params[OUTCOME_PARAM_COUNT] = {
    [OUTCOME_FEATURES] = {"features", PARAM_CHOICE, .choices = outcome_family_names,
                          .help =
                              "How an item's series become inputs. By default a blend of as many families "
                              "as the budget allows"},
    [OUTCOME_FOLDS] = {"folds", PARAM_INTEGER, 2, OUTCOME_MOST_FOLDS,
                       .help =
                           "Into how many parts the labelled items are split for validation. By default 5"},
    [OUTCOME_ENCODER] =
        {"encoder", PARAM_CHOICE, .choices = sequence_cell_names,
         .help = "The network that reads an item's steps, for encoder and stepwise. By default gru"},
    [OUTCOME_POOLING] =
        {"pooling", PARAM_CHOICE, .choices = sequence_pooling_names,
         .help = "Whether that network ends in its last state, or attends to all of them, as by default"},
};
