#include "core/models/outcome/params.h"

G_STATIC_ASSERT(OUTCOME_PARAM_COUNT <= MODEL_MAX_PARAMS);

const char *const outcome_family_names[] = {"blend", "windows", "heuristics", "encoder", "stepwise", NULL};
static const char *const encoder_names[] = {"lstm", "gru", "cnn", "cnn_lstm", NULL};
static const char *const pooling_names[] = {"last", "attention", NULL};

const Param outcome_params[OUTCOME_PARAM_COUNT] = {
    [OUTCOME_FEATURES] = {"features", PARAM_CHOICE, .choices = outcome_family_names,
                          .help =
                              "How an item's series become inputs. By default a blend of as many families "
                              "as the budget allows"},
    [OUTCOME_FOLDS] = {"folds", PARAM_INTEGER, 2, OUTCOME_MOST_FOLDS,
                       .help =
                           "Into how many parts the labelled items are split for validation. By default 5"},
    [OUTCOME_ENCODER] = {"encoder", PARAM_CHOICE, .choices = encoder_names,
                         .help = "The network that reads an item's steps"},
    [OUTCOME_POOLING] = {"pooling", PARAM_CHOICE, .choices = pooling_names,
                         .help = "Whether that network ends in its last state, or attends to all of them"},
};
