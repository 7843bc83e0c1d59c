#include "core/compose/auto/heats.h"

#include "core/base/memory.h"
#include "core/compose/auto.h"
#include "core/compose/kinds.h"

/* Of what a kind's cost covers. */
#define REFIT_SHARE 0.25

G_STATIC_ASSERT(MOST_CANDIDATES <= PARTS_MOST);

static bool fit(const Heats *heats, Heat *heat, const Work *work, GError **error)
{
    double params[MODEL_MAX_PARAMS];
    FitTask task = *heats->task;
    task.shape = candidate_shape(&task.shape, heat->seconds_planned, params);
    task.work = *work;
    task.previous = heat->previous.state;
    task.effects = heats->effects.documents ? &heats->effects : NULL;
    return model_fit(&heat->model, heat->kind, &task, error);
}

static bool try_candidate(const Heats *heats, Heat *heat, const Work *work, GError **error)
{
    const Backtest *backtest = &heats->backtest;
    double started = work_time(work);
    heat->mean = TRY_NEW(double, (backtest->count * backtest->horizon), error);
    bool tried = heat->mean && fit(heats, heat, work, error) &&
                 model_predict(&heat->model, backtest->panel, backtest->origins, backtest->count, work->crew,
                               (Points){backtest->horizon, heat->mean, NULL}, error);
    heat->seconds_taken = work_time(work) - started;
    return tried;
}

static void drop_result(Heat *heat)
{
    model_clear(&heat->model);
    g_clear_pointer(&heat->mean, g_free);
    g_clear_pointer(&heat->skipped, g_free);
}

static bool run_heat(void *context, size_t index, const Work *work, GError **error)
{
    Heats *heats = context;
    Heat *heat = &heats->each[index];
    drop_result(heat);
    if (heats->is_refit)
        return fit(heats, heat, work, error);
    if (index == 0)
        return try_candidate(heats, heat, work, error);
    g_autoptr(GError) failure = NULL;
    if (work_signal(work) == WORK_GO_ON && try_candidate(heats, heat, work, &failure))
        return true;
    drop_result(heat);
    heat->skipped = g_strdup(failure ? failure->message : "time ran out");
    return true;
}

bool heats_run(Heats *heats, GError **error)
{
    PartSet parts = {&heat_parts, heats, {.count = heats->count}};
    for (size_t h = 0; h < heats->count; h++) {
        double params[MODEL_MAX_PARAMS];
        FitShape shape = candidate_shape(&heats->task->shape, heats->each[h].seconds_planned, params);
        parts.costs.seconds[h] =
            heats->each[h].kind->cost(&shape).seconds * (heats->is_refit ? REFIT_SHARE : 1);
    }
    return parts_run(&parts, &heats->task->work, error);
}

static void save_task(Archive *archive, const Heats *heats)
{
    const Draft *draft = heats->task->source;
    bool holds_out_half = draft->holds_out_half;
    double seconds = heats->task->shape.seconds;
    archive_bool(archive, &holds_out_half);
    ARCHIVE_VALUE(archive, seconds);
    materials_transfer(archive, &(Materials){draft->spec, .snapshot = &draft->snapshot});
}

/* Laying the data out again costs little beside a fit, and spares every part of a panel a serial form. */
static void load_task(Archive *archive, Heats *heats)
{
    Draft *draft = &heats->draft;
    double seconds = 0;
    archive_bool(archive, &draft->holds_out_half);
    ARCHIVE_VALUE(archive, seconds);
    materials_transfer(archive, &heats->materials);
    if (!archive_ok(archive))
        return;
    draft->spec = heats->materials.spec;
    draft->snapshot = *heats->materials.snapshot;
    if (!archive_require(archive, draft_start(draft, NULL)))
        return;
    draft->task.shape.seconds = seconds;
    heats->task = &draft->task;
    if (heats->is_refit)
        draft_hold_out_nothing(draft);
    else
        archive_require(archive, backtest_start(&heats->backtest, heats->task, NULL));
}

static void transfer_order(Archive *archive, Heat *heat, bool is_refit)
{
    g_autofree char *name = archive->loading ? NULL : g_strdup(heat->kind->name);
    archive_string(archive, &name);
    heat->kind = name ? kind_find(name) : NULL;
    archive_require(archive, heat->kind && heat->kind != &auto_kind);
    ARCHIVE_VALUE(archive, heat->seconds_planned);
    if (!is_refit)
        return;
    kind_transfer_model(archive, &heat->previous, &auto_kind);
    archive_require(archive, heat->previous.kind == heat->kind);
}

static void transfer_input(Archive *archive, void *context, size_t index)
{
    Heats *heats = context;
    archive_bool(archive, &heats->is_refit);
    archive_positive(archive, &heats->count, MOST_CANDIDATES);
    archive_require(archive, index < heats->count);
    for (size_t h = 0; h < heats->count && archive_ok(archive); h++)
        transfer_order(archive, &heats->each[h], heats->is_refit);
    bool shares_effects = heats->effects.documents != NULL;
    archive_bool(archive, &shares_effects);
    heats->effects.documents = shares_effects ? &heats->documents : NULL;
    effects_transfer_terms(archive, &heats->effects);
    document_effects_transfer(archive, &heats->documents);
    if (archive->loading)
        load_task(archive, heats);
    else
        save_task(archive, heats);
}

static void transfer_result(Archive *archive, void *context, size_t index)
{
    Heats *heats = context;
    Heat *heat = &heats->each[index];
    archive_string(archive, &heat->skipped);
    if (heat->skipped) {
        archive_require(archive, index > 0 && !heats->is_refit);
        return;
    }
    kind_transfer_model(archive, &heat->model, &auto_kind);
    archive_require(archive, heat->model.kind == heat->kind);
    ARCHIVE_VALUE(archive, heat->seconds_taken);
    if (!heats->is_refit)
        ARCHIVE_ARRAY(archive, heat->mean, heats->backtest.count * heats->backtest.horizon);
}

void heats_clear(Heats *heats)
{
    backtest_clear(&heats->backtest);
    effects_clear(&heats->effects);
    document_effects_clear(&heats->documents);
    for (Heat *heat = heats->each; heat < heats->each + heats->count; heat++)
        drop_result(heat);
}

static void clear_loaded(void *context)
{
    Heats *heats = context;
    heats_clear(heats);
    for (size_t h = 0; h < heats->count; h++)
        model_clear(&heats->each[h].previous);
    draft_clear(&heats->draft);
    materials_clear(&heats->materials);
}

const PartType heat_parts = {.name = "heats",
                             .context_size = sizeof(Heats),
                             .run = run_heat,
                             .transfer_input = transfer_input,
                             .transfer_result = transfer_result,
                             .clear = clear_loaded};
