/* GET /v1/models/{model}/accuracy */
#include "api/accuracy.h"

#include "api/data.h"
#include "api/endpoints.h"
#include "api/server/reply.h"
#include "service/adaptation.h"

#define DEFAULT_BUCKETS 50
#define MOST_BUCKETS 10000

bool accuracy_read_scope(Request *request, LedgerView *view, Filter *filter, GError **error)
{
    *filter = FILTER_ALL;
    filter->items = request_params(request, "item");
    filter->names = request_params(request, "field");
    return service_view_ledger(request_service(request), request_name(request), view, error) &&
           service_note_sample(request_service(request), view, filter->items, error) &&
           data_read_span(request, &view->timeline, filter, error);
}

static json_t *time_to_json(const Timeline *timeline, int64_t time)
{
    char text[TIME_TEXT_SIZE];
    timeline_format(timeline, time, text);
    return timeline->counts_steps ? json_integer(time) : json_string(text);
}

/* Takes `names`, and adds the scores of the parts from `first` up to `end` to it. */
static json_t *with_scores(json_t *names, const GArray *parts, size_t first, size_t end)
{
    LedgerTally tally = {0};
    for (size_t p = first; p < end; p++)
        ledger_tally_merge(&tally, &g_array_index(parts, AccuracyPart, p).tally);
    json_object_update_new(names, ledger_tally_to_json(&tally));
    return names;
}

static json_t *list_parts(const GArray *parts, const char *name)
{
    json_t *list = json_array();
    for (size_t p = 0; p < parts->len; p++) {
        json_t *names = json_pack("{sI}", name, (json_int_t)g_array_index(parts, AccuracyPart, p).key);
        json_array_append_new(list, with_scores(names, parts, p, p + 1));
    }
    return list;
}

/* The buckets hold equal numbers of steps, give or take one. */
static json_t *list_buckets(const GArray *steps, size_t buckets, const Timeline *timeline)
{
    json_t *list = json_array();
    buckets = MIN(buckets, steps->len);
    for (size_t b = 0; b < buckets; b++) {
        size_t first = b * steps->len / buckets, end = (b + 1) * steps->len / buckets;
        json_t *names = json_pack("{so so}", "from",
                                  time_to_json(timeline, g_array_index(steps, AccuracyPart, first).key), "to",
                                  time_to_json(timeline, g_array_index(steps, AccuracyPart, end - 1).key));
        json_array_append_new(list, with_scores(names, steps, first, end));
    }
    return list;
}

static json_t *promise_to_json(LedgerScores scores)
{
    return json_pack("{so so so so}", "mae", score_to_json(scores.mae), "mase", score_to_json(scores.mase),
                     "wql", score_to_json(scores.wql), "coverage", score_to_json(scores.coverage));
}

/* For each lead of the reply. */
static json_t *list_factors(Widening widening, const GArray *leads)
{
    json_t *list = json_array();
    for (size_t p = 0; p < leads->len; p++) {
        json_int_t lead = g_array_index(leads, AccuracyPart, p).key;
        json_array_append_new(list, json_pack("{sI so}", "lead", lead, "factor",
                                              score_to_json(widening_factor(widening, (size_t)lead))));
    }
    return list;
}

char *accuracy_note(const LedgerView *view)
{
    return view->state.note ? g_strdup_printf("no forecast is being recorded: %s", view->state.note)
                            : g_strdup(view->sample_note);
}

static char *explain(const LedgerView *view, const Accuracy *accuracy)
{
    char *note = accuracy_note(view);
    if (note || accuracy->by_time->len)
        return note;
    return g_strdup("no forecast here has been scored; each is once the points that it forecast are posted");
}

static bool get_accuracy(Request *request, GError **error)
{
    g_auto(LedgerView) view = {0};
    g_auto(Accuracy) accuracy = {0};
    AccuracyQuery query = {.takes_replayed = true};
    size_t buckets = DEFAULT_BUCKETS;
    if (!accuracy_read_scope(request, &view, &query.filter, error) ||
        !request_size(request, "version", 1, INT32_MAX, &query.version, error) ||
        !request_size(request, "lead", 1, INT32_MAX, &query.lead, error) ||
        !request_size(request, "buckets", 1, MOST_BUCKETS, &buckets, error) ||
        !request_flag(request, "replayed", &query.takes_replayed, error) ||
        !service_accuracy(request_service(request), &view, &query, &accuracy, error))
        return false;
    g_autofree char *note = explain(&view, &accuracy);
    Adaptation adaptation = service_adaptation(request_service(request), request_name(request));
    // clang-format off
    return reply_json(request, 200, json_pack("{ss sI sb ss? sI sI so so so so so so s{sb so} so}",
        "model", request_name(request),
        "version", (json_int_t)view.version,
        "up_to_date", view.up_to_date,
        "note", note,
        "series", (json_int_t)view.state.series,
        "watched", (json_int_t)view.state.watched,
        "nominal_coverage", score_to_json(marginal_levels[MARGINAL_HIGH] - marginal_levels[MARGINAL_LOW]),
        "overall", with_scores(json_object(), accuracy.by_lead, 0, accuracy.by_lead->len),
        "backtest", promise_to_json(view.promised),
        "over_time", list_buckets(accuracy.by_time, buckets, &view.timeline),
        "by_lead", list_parts(accuracy.by_lead, "lead"),
        "by_version", list_parts(accuracy.by_version, "version"),
        "drift", "flagged", adaptation.drifting, "error_ratio", score_to_json(adaptation.error_ratio),
        "recalibration", list_factors(adaptation.widening, accuracy.by_lead)));
    // clang-format on
}

const Endpoint accuracy_get_endpoint = {.handle = get_accuracy,
                                        .lane = LANE_READ,
                                        .params =
                                            NAMES("from", "to", "version", "lead", "buckets", "replayed"),
                                        .repeatable = NAMES("item", "field")};
