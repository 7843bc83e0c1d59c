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
    Posting posting = {input, placement->claimed, task_patience(placement->claimed), work};
    return input ? board_run(placement->job->service->board, &posting) : (Delivery){.is_returned = true};
}

bool placement_run(Placement *placement, Commission *commission, const Work *work, GError **error)
{
    Job *job = placement->job;
    PartSet parts = commission_parts(commission);
    while (job->task.is_remote) {
        Delivery delivery = send_away(placement, &parts, work);
        g_autoptr(GBytes) result = delivery.result;
        if (work_signal(work) == WORK_CANCELLED)
            return FAIL(error, ERROR_CANCELLED, "the training was cancelled");
        if (result) {
            g_strlcpy(placement->worker, delivery.worker, sizeof placement->worker);
            return parts_take_result(&parts, 0, result, error);
        }
        g_message("no worker has done job %" PRId64 ", so the daemon will", job->id);
        job->stays_here = delivery.is_returned;
        if (!placement_claim(placement, placement->claimed, error))
            return false;
    }
    job->stays_here = false;
    *placement->worker = '\0';
    return parts_run(&parts, work, error);
}
