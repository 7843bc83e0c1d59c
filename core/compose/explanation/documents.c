#include "core/compose/explanation/documents.h"

#include "core/compose/explanation/document_movers.h"
#include "core/compose/json_values.h"

#define MOST_LISTED 20
#define TEXT_CHARACTERS 200
/* The forecasts that a page may make: so many that they read this many documents, counting the rest of each
 * as FORECAST_READS of them, but within these bounds for each series. */
#define PAGE_READS 4e5
#define FORECAST_READS 100
#define LEAST_TRIES 32
#define MOST_TRIES 512

char *version_documents_reason(const Version *version)
{
    json_auto_t *report = version_report(version), *spec = version_resolved_spec(version);
    const char *found = json_string_value(json_object_get(json_object_get(report, "documents"), "reason"));
    if (found)
        return g_strdup(found);
    if (version->reads_documents)
        return g_strdup("it was trained with them");
    if (!(version->main.model.kind->uses & USES_DOCUMENTS))
        return g_strdup_printf("the kind %s reads none; GET /v1/kinds shows which do", version_kind(version));
    if (json_is_false(json_object_get(spec, "documents")))
        return g_strdup("the spec has documents: false");
    return g_strdup("its training had none to learn from; post past documents and train again");
}

static json_t *shortened(const char *text)
{
    if (!text)
        return json_null();
    const char *end = text;
    for (size_t count = 0; *end && count < TEXT_CHARACTERS; count++)
        end = g_utf8_find_next_char(end, NULL);
    return json_sprintf("%.*s%s", (int)(end - text), text, *end ? "…" : "");
}

static json_t *effect_to_json(const double *with, const double *without, size_t steps)
{
    g_autofree double *effect = g_new(double, steps);
    for (size_t step = 0; step < steps; step++)
        effect[step] = with[step] - without[step];
    return numbers_to_json(effect, steps);
}

static json_t *mover_to_json(const DocumentMover *mover, const double *with, size_t steps,
                             const Timeline *timeline)
{
    const Document *document = mover->document;
    // clang-format off
    return json_pack("{ss? so so ss? so? so? so so}",
        "id", document->id,
        "time", time_to_json(timeline, document->time),
        "about", time_to_json(timeline, document->about),
        "item", document->item,
        "text", shortened(document->text),
        "attention", json_real(mover->attention),
        "effect", effect_to_json(with, mover->without, steps),
        "mean_without", numbers_to_json(mover->without, steps));
    // clang-format on
}

static json_t *movers_to_json(const DocumentMovers *found, size_t steps, const Timeline *timeline)
{
    json_t *listed = json_array();
    for (size_t m = 0; m < MIN(found->movers->len, MOST_LISTED); m++)
        json_array_append_new(listed, mover_to_json(&g_array_index(found->movers, DocumentMover, m),
                                                    found->with, steps, timeline));
    // clang-format off
    return json_pack("{sI so so so sb}",
        "seen", (json_int_t)found->seen,
        "effect", effect_to_json(found->with, found->without, steps),
        "mean_without", numbers_to_json(found->without, steps),
        "moved_by", listed,
        "complete", found->complete && found->movers->len <= MOST_LISTED);
    // clang-format on
}

static size_t tries_for(const Explanation *explanation, const Version *version, const Origin *origin)
{
    const Panel *panel = explanation->panel;
    size_t series = model_reads(&version->main.model) & USES_ALL_SERIES ? panel->track_count : 1;
    size_t reads =
        FORECAST_READS * series + panel->document_count + panel->items[origin->track->item].document_count;
    return (size_t)CLAMP(PAGE_READS / (double)(explanation->count * reads), LEAST_TRIES, MOST_TRIES);
}

static void tell_verdict(const Explanation *explanation, const Version *version)
{
    g_autofree char *reason = version_documents_reason(version);
    json_auto_t *report = version_report(version);
    json_object_set_new(explanation->whole, "documents",
                        json_pack("{sb ss}", "used", version->reads_documents, "reason", reason));
    if (json_object_get(report, "documents"))
        explain_in_words(explanation, "Documents are %sused: %s.", version->reads_documents ? "" : "not ",
                         reason);
}

bool explanation_add_documents(const Explanation *explanation, const Version *version,
                               const Timeline *timeline, GError **error)
{
    tell_verdict(explanation, version);
    if (!version->reads_documents)
        return true;
    g_auto(ThinnedPanel) thinned = {0};
    if (!thinned_panel_start(&thinned, explanation->panel, error))
        return false;
    for (size_t o = 0; o < explanation->count; o++) {
        const Origin *origin = &explanation->origins[o];
        MoverSearch search = {version,
                              &thinned,
                              origin,
                              explanation->steps,
                              explanation->attention,
                              tries_for(explanation, version, origin)};
        g_auto(DocumentMovers) found = {0};
        if (!document_movers_find(&found, &search, error))
            return false;
        json_object_set_new(explanation->accounts[o].entry, "documents",
                            movers_to_json(&found, explanation->steps, timeline));
    }
    return true;
}
