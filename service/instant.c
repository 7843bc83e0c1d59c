#include "service/instant.h"

#include <math.h>

#include "core/compose/in_memory.h"
#include "core/compose/plan.h"
#include "service/state.h"

/* Tables that wait have claimed no memory yet, so together they may take only this share of the budget. */
#define WAITING_SHARE 0.25

typedef struct {
    Task task;
    Service *service;
    InstantOrder *order;
    Catalog *catalog;
    Plan *plan;
    size_t table_bytes;
} Instant;

static void instant_free(Instant *instant)
{
    plan_free(instant->plan);
    catalog_free(instant->catalog);
    g_free(instant);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Instant, instant_free)

static bool refuse_as_stopping(GError **error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "the daemon is stopping; try again shortly");
}

static void run(Task *task)
{
    const Instant *instant = (Instant *)task;
    InstantOrder *order = instant->order;
    double budget = order->spec->budget_seconds;
    TaskCost cost = {fmin(instant->plan->seconds, budget), instant->plan->bytes, .budget_seconds = budget};
    if (task_claim(task, cost, &order->error) != CLAIM_GRANTED)
        return;
    Work work = task_work(task);
    g_autoptr(Version) version =
        in_memory_train(order->spec, order->table, instant->plan->selection, &work, &order->error);
    if (work_signal(&work) == WORK_CANCELLED) {
        g_clear_error(&order->error);
    } else if (version) {
        ForecastQuery query = *order->query;
        query.now = g_get_real_time();
        account_enter(order->account);
        order->forecast = in_memory_forecast(version, order->table, &query, &order->error);
        account_leave();
    }
}

static void release(Task *task)
{
    g_autoptr(Instant) instant = (Instant *)task;
    InstantOrder *order = instant->order;
    if (!order->forecast && !order->error) /* only a stop cancels an order */
        refuse_as_stopping(&order->error);
    instant->service->instants.count--;
    instant->service->instants.bytes -= instant->table_bytes;
    order->done(order->context);
}

static bool has_room(Service *service, size_t table_bytes)
{
    size_t count = service->instants.count, bytes = service->instants.bytes + table_bytes;
    return count == 0 ||
           (count < INSTANT_MOST_ORDERS && bytes <= WAITING_SHARE * service->settings.memory_bytes);
}

static bool submit(Service *service, Instant *instant, GError **error)
{
    HOLD(&service->lock);
    if (service->stopping)
        return refuse_as_stopping(error);
    if (!has_room(service, instant->table_bytes))
        return FAIL(error, ERROR_UNAVAILABLE,
                    "too many tables are waiting for their forecasts; try again shortly");
    service->instants.count++;
    service->instants.bytes += instant->table_bytes;
    workers_submit(service->workers, &instant->task);
    return true;
}

bool service_order_instant(Service *service, InstantOrder *order, GError **error)
{
    Instant *instant = g_new(Instant, 1);
    *instant =
        (Instant){.task = {.run = run, .release = release, .awaited = true},
                  .service = service,
                  .order = order,
                  .catalog = in_memory_catalog(order->table, error),
                  .table_bytes = snapshot_point_count(order->table) * (sizeof(int64_t) + sizeof(double))};
    instant->plan = instant->catalog ? plan_new(order->spec, instant->catalog, error) : NULL;
    if (instant->plan && submit(service, instant, error))
        return true;
    instant_free(instant);
    return false;
}
