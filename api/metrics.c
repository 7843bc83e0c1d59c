/* GET /metrics, in Prometheus' text format. Labels come from the route table or name a model. */
#include <inttypes.h>
#include <time.h>

#include "api/endpoints.h"
#include "api/feeds/delivery.h"
#include "api/formats/metric.h"
#include "api/model_metrics.h"
#include "api/server/cache.h"
#include "api/server/dispatch.h"
#include "api/server/exchange.h"
#include "api/server/reply.h"
#include "api/server/traffic.h"
#include "service/remote/board.h"
#include "storage/store.h"

static char *route_labels(size_t index)
{
    if (index == route_count)
        return g_strdup("method=\"other\",route=\"other\"");
    return g_strdup_printf("method=\"%s\",route=\"%s\"", routes[index].method, routes[index].path);
}

static void write_requests(Output *text, const Traffic *traffic)
{
    const char *name = "forecastd_http_requests_total";
    metric_describe(text, name, "Requests answered.");
    for (size_t i = 0; i <= route_count; i++) {
        g_autofree char *labels = route_labels(i);
        for (unsigned status = 0; status < TRAFFIC_STATUS_END; status++)
            if (traffic->routes[i].by_status[status])
                output_printf(text, "%s{%s,code=\"%u\"} %" PRIu64 "\n", name, labels, status,
                              traffic->routes[i].by_status[status]);
    }
}

static void write_durations(Output *text, const Traffic *traffic)
{
    const char *name = "forecastd_http_request_duration_seconds";
    output_printf(text, "# HELP %s From a request's first line to its answer.\n# TYPE %s histogram\n", name,
                  name);
    for (size_t i = 0; i <= route_count; i++) {
        const RouteTraffic *counts = &traffic->routes[i];
        if (counts->count == 0)
            continue;
        g_autofree char *labels = route_labels(i);
        uint64_t within = 0;
        for (size_t bucket = 0; bucket < TRAFFIC_BUCKETS; bucket++) {
            within += counts->by_duration[bucket];
            output_printf(text, "%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, labels, traffic_bounds[bucket],
                          within);
        }
        output_printf(text, "%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, labels, counts->count);
        output_printf(text, "%s_sum{%s} %.15g\n", name, labels, counts->seconds);
        output_printf(text, "%s_count{%s} %" PRIu64 "\n", name, labels, counts->count);
    }
}

static void write_by_lane(Output *text, const char *name, const size_t values[LANE_COUNT], const char *help)
{
    metric_describe(text, name, help);
    for (Lane lane = LANE_LOOP + 1; lane < LANE_COUNT; lane++)
        output_printf(text, "%s{lane=\"%s\"} %zu\n", name, lane_name(lane), values[lane]);
}

static void write_server(Output *text, const Api *api)
{
    write_requests(text, api->traffic);
    write_durations(text, api->traffic);
    metric_write(text, "forecastd_http_connections", api->traffic->connections, "Open connections.");

    DispatcherFigures lanes = dispatcher_figures(api->dispatcher);
    write_by_lane(text, "forecastd_http_requests_running", lanes.running, "Requests that hold a thread.");
    write_by_lane(text, "forecastd_http_requests_queued", lanes.waiting, "Requests that wait for a thread.");
    metric_write(text, "forecastd_http_requests_parked", lanes.parked,
                 "Requests that wait for a job or for an identical forecast.");

    MemoryBudgetFigures memory = memory_budget_figures(api->memory);
    metric_write(text, "forecastd_request_memory_bytes", memory.granted, "Memory that large requests hold.");
    metric_write(text, "forecastd_request_memory_budget_bytes", memory.capacity,
                 "The setting request-memory.");
    metric_write(text, "forecastd_request_memory_waiting", memory.waiting, "Requests that wait for memory.");

    CacheFigures cache = cache_figures(api->cache);
    metric_write(text, "forecastd_cache_hits_total", cache.hits, "Forecasts that needed no computation.");
    metric_write(text, "forecastd_cache_misses_total", cache.misses, "Forecasts computed.");
    metric_write(text, "forecastd_cache_evictions_total", cache.evictions,
                 "Forecasts dropped for room or age.");
    metric_write(text, "forecastd_cache_entries", cache.entries, "Forecasts in the cache.");
    metric_write(text, "forecastd_cache_bytes", cache.bytes, "Size of the cache.");
}

static void write_store(Output *text, StoreFigures store)
{
    metric_write(text, "forecastd_datasets", store.datasets, "Datasets stored.");
    metric_write(text, "forecastd_series", store.series, "Series stored.");
    metric_write(text, "forecastd_points", store.points, "Points stored; a rewritten one may count twice.");
    metric_write(text, "forecastd_documents", store.documents, "Documents stored.");
    metric_write(text, "forecastd_documents_waiting", store.documents_waiting,
                 "Texts that wait for the embedding server.");
    metric_write(text, "forecastd_documents_refused", store.documents_refused, "Texts that it refused.");
    metric_write(text, "forecastd_points_written_total", store.points_written, "Points written.");
    metric_write(text, "forecastd_storage_log_points", store.log_points,
                 "Points not yet folded into chunks.");
    metric_write(text, "forecastd_storage_folds_total", store.folds, "Folds of the log into chunks.");
    metric_write(text, "forecastd_storage_file_bytes", store.file_bytes, "Size of the database.");
    metric_write(text, "forecastd_storage_wal_bytes", store.wal_bytes, "Size of its write-ahead log.");
    metric_write(text, "forecastd_storage_free_bytes", store.free_bytes, "Free space on its disk.");
    metric_write(text, "forecastd_storage_commits_total", store.commits, "Commits.");
    metric_write(text, "forecastd_storage_commit_seconds_total", store.commit_seconds,
                 "Time spent committing.");
    metric_write(text, "forecastd_storage_failed_writes_total", store.failed_writes, "Writes that failed.");
}

static void write_service(Output *text, ServiceFigures service)
{
    metric_write(text, "forecastd_models", service.models, "Models defined.");
    metric_write(text, "forecastd_jobs_queued", service.jobs_queued, "Jobs that wait for a worker.");
    metric_write(text, "forecastd_jobs_running", service.jobs_running, "Jobs under way.");
    metric_describe(text, "forecastd_jobs_total", "Jobs ended.");
    output_printf(text,
                  "forecastd_jobs_total{state=\"succeeded\"} %" PRIu64 "\n"
                  "forecastd_jobs_total{state=\"failed\"} %" PRIu64 "\n"
                  "forecastd_jobs_total{state=\"cancelled\"} %" PRIu64 "\n",
                  service.jobs_succeeded, service.jobs_failed, service.jobs_cancelled);
    metric_write(text, "forecastd_job_seconds_total", service.job_seconds, "Time that ended jobs ran for.");
    metric_write(text, "forecastd_job_memory_bytes", service.memory_reserved,
                 "Memory set aside for running jobs.");
    metric_write(text, "forecastd_job_memory_budget_bytes", service.memory_budget,
                 "Memory that jobs may use.");
    metric_write(text, "forecastd_registry_versions", service.versions_loaded, "Versions in memory.");
    metric_write(text, "forecastd_registry_bytes", service.registry_bytes, "Size of those versions.");
    metric_write(text, "forecastd_registry_loads_total", service.version_loads,
                 "Versions read from storage.");
    metric_write(text, "forecastd_registry_load_failures_total", service.version_load_failures,
                 "Versions that could not be read.");
}

static void write_workers(Output *text, BoardFigures board)
{
    metric_write(text, "forecastd_nats_connected", board.queue_is_up,
                 "1 while the queue in NATS is in reach.");
    metric_write(text, "forecastd_workers", board.workers, "Remote workers that were lately heard from.");
    metric_write(text, "forecastd_worker_places", board.places, "Parts of jobs that they can run at once.");
    metric_write(text, "forecastd_parts_done_total", board.parts_done, "Parts that they have done.");
    metric_write(text, "forecastd_parts_lost_total", board.parts_lost, "Parts whose worker fell silent.");
    metric_write(text, "forecastd_results_fenced_total", board.results_fenced,
                 "Late or repeated results, which changed nothing.");
}

static void write_process(Output *text)
{
    metric_describe(text, "forecastd_build_info", "The release.");
    output_text(text, "forecastd_build_info{version=\"" PACKAGE_VERSION "\"} 1\n");
    size_t resident;
    if (uv_resident_set_memory(&resident) == 0)
        metric_write(text, "process_resident_memory_bytes", resident, "Resident memory.");
    metric_write(text, "process_cpu_seconds_total", (double)clock() / CLOCKS_PER_SEC, "CPU time used.");
}

static bool get_metrics(Request *request, GError **error)
{
    g_auto(Output) text = {0};
    write_server(&text, request->api);
    write_store(&text, store_figures(request_storage(request)));
    feed_write_metrics(&text);
    write_service(&text, service_figures(request_service(request)));
    write_workers(&text, board_figures(service_board(request_service(request))));
    g_autofree char *failure = service_embedder_failure(request_service(request));
    metric_write(&text, "forecastd_embedder_failing", failure != NULL,
                 "1 while attempts to embed waiting texts fail; a dataset's summary has the cause.");
    model_metrics_write(&text, request_service(request));
    write_process(&text);
    GBytes *body = output_finish(&text, error);
    return body && reply_bytes(request, 200, "text/plain; version=0.0.4; charset=utf-8", body);
}

const Endpoint metrics_get_endpoint = {.handle = get_metrics, .lane = LANE_LOOP};
