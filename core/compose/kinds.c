#include "core/compose/kinds.h"

#include <string.h>

#include "core/compose/auto.h"
#include "core/compose/spec/params.h"
#include "core/models/additive/additive.h"
#include "core/models/arima/arima.h"
#include "core/models/boosted/boosted.h"
#include "core/models/ets/ets.h"
#include "core/models/intermittent/intermittent.h"
#include "core/models/linear/linear.h"
#include "core/models/mixer/mixer.h"
#include "core/models/mstl/mstl.h"
#include "core/models/profile/profile.h"
#include "core/models/seasonal_naive.h"
#include "core/models/seq2seq/seq2seq.h"
#include "core/models/tactis/tactis.h"
#include "core/models/theta/theta.h"
#include "core/models/waveform/waveform.h"

const ModelKind *const model_kinds[] = {
    &auto_kind,    &seasonal_naive_kind, &linear_kind,       &ets_kind,     &arima_kind,   &theta_kind,
    &mstl_kind,    &additive_kind,       &intermittent_kind, &boosted_kind, &tsmixer_kind, &air_kind,
    &seq2seq_kind, &tactis_kind,         &waveform_kind,     &profile_kind};
const size_t model_kind_count = G_N_ELEMENTS(model_kinds);

const ModelKind *kind_find(const char *name)
{
    for (size_t k = 0; k < model_kind_count; k++)
        if (strcmp(model_kinds[k]->name, name) == 0)
            return model_kinds[k];
    return NULL;
}

char *kinds_that_infer(void)
{
    GString *names = g_string_new(NULL);
    for (size_t k = 0; k < model_kind_count; k++)
        if (model_kinds[k]->infer)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", model_kinds[k]->name);
    return g_string_free(names, false);
}

void kind_transfer_model(Archive *archive, Fitted *model, const ModelKind *holder)
{
    g_autofree char *name = archive->loading ? NULL : g_strdup(model->kind->name);
    archive_string(archive, &name);
    if (archive->loading) {
        const ModelKind *kind = name ? kind_find(name) : NULL;
        if (!kind || kind == holder) {
            archive_require(archive, false);
            return;
        }
        model->kind = kind;
        model->state = g_malloc0(model->kind->model_size);
    }
    model->kind->transfer(archive, model->state);
}

json_t *kinds_describe(void)
{
    json_t *kinds = json_array();
    for (size_t k = 0; k < model_kind_count; k++) {
        const ModelKind *kind = model_kinds[k];
        // clang-format off
        json_array_append_new(kinds, json_pack("{ss ss sb sb sb sb sb so}",
            "name", kind->name,
            "summary", kind->summary,
            "past_covariates", kind->uses & USES_PAST_COVARIATES,
            "known_covariates", kind->uses & USES_KNOWN_COVARIATES,
            "documents", kind->uses & USES_DOCUMENTS,
            "imputes", kind->infer != NULL,
            "irregular", kind->infer != NULL,
            "params", params_describe(kind)));
        // clang-format on
    }
    return kinds;
}
