#include "core/base/parts.h"

#include <math.h>

/* Keeps a part that is estimated at nothing from dividing by it. */
#define LEAST_SECONDS 1e-9
/* Keeps sums of estimates finite. */
#define MOST_SECONDS 1e15

/* To load these bytes, or with NULL to save. */
static Archive archive_of(GBytes *bytes)
{
    Archive archive = bytes ? archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                            : archive_for_saving();
    archive.in_transit = true;
    return archive;
}

static void transfer_costs(Archive *archive, PartCosts *costs)
{
    archive_positive(archive, &costs->count, PARTS_MOST);
    for (size_t k = 0; k < costs->count; k++) {
        ARCHIVE_VALUE(archive, costs->seconds[k]);
        archive_require(archive, costs->seconds[k] >= 0 && costs->seconds[k] <= MOST_SECONDS);
    }
}

GBytes *parts_save_input(const PartSet *parts)
{
    Archive archive = archive_of(NULL);
    PartCosts costs = parts->costs;
    char *name = (char *)parts->type->name;
    transfer_costs(&archive, &costs);
    archive_string(&archive, &name);
    parts->type->transfer_input(&archive, parts->context, 0);
    return archive_finish(&archive);
}

bool parts_read_costs(GBytes *input, PartCosts *costs)
{
    Archive archive = archive_of(input);
    *costs = (PartCosts){0};
    transfer_costs(&archive, costs);
    return archive_ok(&archive);
}

/* *error may be NULL, and must be before loading. */
static void transfer_failure(Archive *archive, GError **error)
{
    size_t code = *error && (*error)->domain == FORECASTD_ERROR ? (size_t)(*error)->code : ERROR_INTERNAL;
    g_autofree char *message = *error ? g_utf8_make_valid((*error)->message, -1) : NULL;
    archive_size(archive, &code, ERROR_NO_SPACE);
    archive_string(archive, &message);
    if (archive->loading && message && archive_ok(archive))
        *error = g_error_new_literal(FORECASTD_ERROR, (int)code, message);
}

static GBytes *run_into_bytes(const PartType *type, void *context, size_t index, const Work *work)
{
    g_autoptr(GError) failure = NULL;
    bool succeeded = type->run(context, index, work, &failure);
    /* Some parts then succeed with what they have, which the whole would take for all. */
    if (work_signal(work) == WORK_CANCELLED)
        return NULL;
    Archive archive = archive_of(NULL);
    transfer_failure(&archive, &failure);
    if (succeeded)
        type->transfer_result(&archive, context, index);
    return archive_finish(&archive);
}

GBytes *part_perform(const PartType *(*find)(const char *name), GBytes *input, size_t index, const Work *work)
{
    Archive archive = archive_of(input);
    PartCosts costs = {0};
    g_autofree char *name = NULL;
    transfer_costs(&archive, &costs);
    archive_string(&archive, &name);
    const PartType *type = name && archive_ok(&archive) && index < costs.count ? find(name) : NULL;
    if (!type)
        return NULL;
    g_autofree void *context = g_malloc0(type->context_size);
    type->transfer_input(&archive, context, index);
    bool is_whole = archive_require(&archive, archive.position == archive.size);
    GBytes *result = is_whole ? run_into_bytes(type, context, index, work) : NULL;
    type->clear(context);
    return result;
}

bool parts_take_result(const PartSet *parts, size_t index, GBytes *result, GError **error)
{
    Archive archive = archive_of(result);
    GError *failure = NULL;
    transfer_failure(&archive, &failure);
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    parts->type->transfer_result(&archive, parts->context, index);
    return archive_require(&archive, archive.position == archive.size) ||
           FAIL(error, ERROR_INTERNAL, "a worker's result cannot be read; do all run the same build?");
}

typedef struct {
    const PartSet *parts;
    const Work *work;
    bool is_done[PARTS_MOST];
    size_t left;
    double seconds, seconds_done;
} Tally;

static double seconds_of(const Tally *tally, size_t index)
{
    return fmax(tally->parts->costs.seconds[index], LEAST_SECONDS);
}

static bool count_done(Tally *tally, size_t index)
{
    tally->is_done[index] = true;
    tally->left--;
    tally->seconds_done += seconds_of(tally, index);
    work_progress(tally->work, tally->seconds_done / tally->seconds, NAN);
    return true;
}

static bool run_here(Tally *tally, size_t index, GError **error)
{
    double before = tally->seconds_done, after = before + seconds_of(tally, index);
    Work work = work_part(tally->work, before / tally->seconds, after / tally->seconds);
    return tally->parts->type->run(tally->parts->context, index, &work, error) && count_done(tally, index);
}

/* False once the others are of no more use. */
static bool take_turn(Tally *tally, int64_t batch)
{
    Farm *farm = tally->work->farm;
    PartTurn turn = farm->next(farm, batch);
    g_autoptr(GBytes) result = turn.result;
    if (turn.kind == PART_ALONE || work_signal(tally->work) == WORK_CANCELLED)
        return false;
    if (turn.kind == PART_WAITED) {
        work_progress(tally->work, (tally->seconds_done + turn.seconds_done) / tally->seconds, turn.loss);
        return true;
    }
    if (turn.index >= tally->parts->costs.count || tally->is_done[turn.index])
        return true;
    if (turn.kind == PART_RUN)
        return run_here(tally, turn.index, NULL);
    return parts_take_result(tally->parts, turn.index, result, NULL) && count_done(tally, turn.index);
}

/* Does the part `own` while others begin on those after it. If one of those fails, the rest are left to be
 * done here, in order: the job then fails as it does on one machine, and never by the fault of another. */
static bool share(Tally *tally, size_t own, GError **error)
{
    Farm *farm = tally->work->farm;
    GBytes *input = parts_save_input(tally->parts);
    int64_t batch = input ? farm->open(farm, input, own + 1) : 0;
    g_clear_pointer(&input, g_bytes_unref);
    if (!batch)
        return true;
    bool succeeded = run_here(tally, own, error);
    while (succeeded && tally->left > 0 && take_turn(tally, batch))
        ;
    farm->close(farm, batch);
    return succeeded;
}

/* Asked before each part, so a busy farm costs nothing, and one that falls idle still gets the rest. */
static bool is_worth_sharing(const Tally *tally, size_t own)
{
    Farm *farm = tally->work->farm;
    return farm && tally->left > 1 && work_signal(tally->work) == WORK_GO_ON &&
           farm->wants(farm, tally->seconds - tally->seconds_done - seconds_of(tally, own));
}

bool parts_run(const PartSet *parts, const Work *work, GError **error)
{
    Tally tally = {parts, work, .left = parts->costs.count};
    for (size_t k = 0; k < parts->costs.count; k++)
        tally.seconds += seconds_of(&tally, k);
    bool has_shared = false;
    for (size_t k = 0; k < parts->costs.count; k++) {
        if (!has_shared && is_worth_sharing(&tally, k)) {
            has_shared = true;
            if (!share(&tally, k, error))
                return false;
        }
        if (!tally.is_done[k] && !run_here(&tally, k, error))
            return false;
    }
    return true;
}
