/* A forecast from a table alone: a worker trains on it and forecasts, and nothing is stored. */
#pragma once

#include "core/base/account.h"
#include "core/compose/forecast.h"
#include "core/compose/spec.h"
#include "service/service.h"

/* How many may wait or run at a time. */
#define INSTANT_MOST_ORDERS 64

/* The caller keeps this, and all that it points to, until `done` is called. */
typedef struct {
    const Spec *spec;
    const Snapshot *table;
    const ForecastQuery *query; /* its `now` is ignored: the service reads the clock */
    MemoryAccount *account;     /* is charged for the forecast; may be NULL */
    /* Called once, on any thread, even if the service stops. It must not call the service. */
    void (*done)(void *context);
    void *context;

    /* One of these is set by then, and is the caller's. */
    Forecast *forecast;
    GError *error;
} InstantOrder;

/* Does not wait. Fails, and `done` is not called, if the spec does not suit the table, or with
 * ERROR_UNAVAILABLE if too many orders wait or the service has stopped. */
bool service_order_instant(Service *service, InstantOrder *order, GError **error);
