/* What networks say of a case, as columns for trees. */
#include "core/models/outcome/committee.h"
#include "core/models/outcome/networks.h"
#include "core/models/outcome/trees.h"

#define NETWORK_SHARE 0.8

static const CaseDesign autoencoder = {.role = CASE_AUTOENCODER, .cell = SEQUENCE_GRU, .pooling = POOL_LAST};
static const CaseDesign cnn_lstm = {
    .role = CASE_ENCODER, .cell = SEQUENCE_CNN_LSTM, .pooling = POOL_ATTENTION};

static size_t width(const void *state)
{
    return ((const Committee *)state)->design.outputs;
}

static void report(const void *state, json_t *keys)
{
    committee_report(state, keys);
}

static size_t code_columns(const OutcomeShape *shape G_GNUC_UNUSED)
{
    return CASE_CODE_WIDTH;
}

static FitCost code_cost(const OutcomeShape *shape)
{
    return committee_cost(autoencoder, shape);
}

static bool code_learn(const OutcomeTask *task, void *state, GError **error)
{
    return committee_fit(state, autoencoder, task, error);
}

/* Two autoencoders' codes have nothing in common, so each member of the trees has its own. */
static bool code_fill(const void *state, const ColumnRequest *request, float *out, GError **error)
{
    Committee one = *(const Committee *)state;
    one.members += MIN(request->member, one.count - 1);
    one.count = 1;
    return committee_run(&one, request->cases, NULL, request->crew, out, error);
}

static char *code_describe(const void *state G_GNUC_UNUSED, const Cases *cases G_GNUC_UNUSED, size_t column)
{
    return g_strdup_printf("part %zu of the series' embedding", column + 1);
}

static void transfer(Archive *archive, void *state, size_t fields, size_t members G_GNUC_UNUSED)
{
    committee_transfer(archive, state, fields);
    archive_require(archive, ((const Committee *)state)->count > 0);
}

static const ColumnSource code_source = {.state_size = sizeof(Committee),
                                         .by_member = true,
                                         .share = NETWORK_SHARE,
                                         .most_columns = code_columns,
                                         .cost = code_cost,
                                         .learn = code_learn,
                                         .width = width,
                                         .fill = code_fill,
                                         .describe = code_describe,
                                         .report = report,
                                         .transfer = transfer,
                                         .clear = committee_clear};

TABULAR_LEARNER(embedding_learner, "embedding", code_source, tree_method);

static size_t prediction_columns(const OutcomeShape *shape)
{
    return outcome_width(shape->classes);
}

static FitCost prediction_cost(const OutcomeShape *shape)
{
    return committee_cost(cnn_lstm, shape);
}

static bool prediction_learn(const OutcomeTask *task, void *state, GError **error)
{
    return committee_fit(state, cnn_lstm, task, error);
}

static bool prediction_fill(const void *state, const ColumnRequest *request, float *out, GError **error)
{
    return committee_run(state, request->cases, request->folds, request->crew, out, error);
}

static char *prediction_describe(const void *state, const Cases *cases G_GNUC_UNUSED, size_t column)
{
    return width(state) == 1 ? g_strdup("the CNN-LSTM's prediction")
                             : g_strdup_printf("the CNN-LSTM's score for class %zu", column + 1);
}

static const ColumnSource prediction_source = {.state_size = sizeof(Committee),
                                               .share = NETWORK_SHARE,
                                               .most_columns = prediction_columns,
                                               .cost = prediction_cost,
                                               .learn = prediction_learn,
                                               .width = width,
                                               .fill = prediction_fill,
                                               .describe = prediction_describe,
                                               .report = report,
                                               .transfer = transfer,
                                               .clear = committee_clear};

TABULAR_LEARNER(cnn_lstm_learner, "cnn_lstm", prediction_source, tree_method);
