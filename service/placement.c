#include "service/placement.h"

#include <inttypes.h>

bool placement_claim(Placement *placement, TaskCost cost, GError **error)
{
    cost.may_leave = !placement->job->stays_here;
    placement->claimed = cost;
    Claim claim = task_claim(&placement->job->task, cost, error);
    placement->must_wait = claim == CLAIM_DEFERRED;
    return claim == CLAIM_GRANTED;
}

static Delivery send_away(const Placement *placement, const PartSet *parts, const Work *work)
{
    g_autoptr(GBytes) input = parts_save_input(parts);
    Posting posting = {input, placement->claimed, work};
    return input ? board_run(placement->job->service->board, &posting) : (Delivery){.is_returned = true};
}

/* Whether the daemon would fail in the same way. It may have the memory that a worker lacked. */
static bool is_final(const GError *failure)
{
    return failure->code == ERROR_INVALID || failure->code == ERROR_UNPROCESSABLE;
}

static void forget_result(Commission *commission)
{
    trained_clear(&commission->trained);
    g_clear_pointer(&commission->report, json_decref);
}

bool placement_run(Placement *placement, Commission *commission, const Work *work, GError **error)
{
    Job *job = placement->job;
    PartSet parts = commission_parts(commission);
    while (job->task.is_remote) {
        Delivery delivery = send_away(placement, &parts, work);
        g_autoptr(GBytes) result = delivery.result;
        if (!work_is_wanted(work, error))
            return false;
        g_autoptr(GError) failure = NULL;
        if (result && parts_take_result(&parts, 0, result, &failure)) {
            g_strlcpy(placement->worker, delivery.worker, sizeof placement->worker);
            return true;
        }
        if (failure && is_final(failure))
            return FAIL(error, failure->code, "%s", failure->message);
        if (failure)
            g_warning("worker %s has failed job %" PRId64 ": %s", delivery.worker, job->id, failure->message);
        g_message("no worker has done job %" PRId64 ", so the daemon will", job->id);
        forget_result(commission);
        job->stays_here = delivery.is_returned || failure;
        if (!placement_claim(placement, placement->claimed, error))
            return false;
    }
    job->stays_here = false;
    *placement->worker = '\0';
    return parts_run(&parts, work, error);
}
