#include "core/models/effects/documents/search.h"

#include <string.h>

#include "core/models/effects/documents/direction.h"
#include "core/models/effects/documents/topic.h"

/* In standard errors. Folds that are fitted to each other vary 1.4 times as much as those say, and a shape
 * that was picked from the whole menu has had many chances. */
#define EVIDENCE_IF_EXPECTED 3.5
#define EVIDENCE_IF_PICKED 4.6
#define EVIDENCE_IF_ALONE 5.2
/* A volume has only one number to fit, which flatters it less. */
#define EVIDENCE_SPARED_VOLUME 0.7
/* Documents to a step, from which the way of pooling them matters, and from which a few can drown. */
#define CROWDED 1.02
#define THRONGED 1.5

/* Without columns it fits a topic. */
static bool fit_and_judge(TermTrial *trial, const PooledColumns *columns, GError **error)
{
    if (!columns)
        term_trial_fit_topic(trial);
    else if (!term_trial_fit_direction(trial, columns, error))
        return false;
    if (!term_trial_score(trial, true, error))
        return false;
    term_trial_judge(trial);
    return true;
}

static void keep_better(TermTrial *best, TermTrial *rival, double least_evidence)
{
    if (rival->evidence < least_evidence || rival->merit <= best->merit)
        return;
    TermTrial loser = *best;
    *best = *rival;
    *rival = loser;
}

/* Takes `trial`, which has its response and gains. */
static bool try_start(TermTrial *best, TermTrial start, const PooledColumns *columns, double least_evidence,
                      GError **error)
{
    g_auto(TermTrial) trial = start;
    if (!fit_and_judge(&trial, columns, error))
        return false;
    bool is_promising = least_evidence == EVIDENCE_IF_EXPECTED || trial.evidence >= least_evidence / 2;
    if (trial.type == TERM_OF_CONTENT && trial.source->crowding >= THRONGED && is_promising) {
        g_auto(TermTrial) topic = term_trial_copy(&trial);
        if (!fit_and_judge(&topic, NULL, error))
            return false;
        keep_better(best, &topic, least_evidence);
    }
    keep_better(best, &trial, least_evidence - (trial.type == TERM_OF_VOLUME ? EVIDENCE_SPARED_VOLUME : 0));
    return true;
}

static bool try_leads(TermTrial *best, const TermTrial *blank, const PooledColumns *columns, GError **error)
{
    static const double evidence[TERM_LEADS] = {[LEAD_NOW] = EVIDENCE_IF_EXPECTED,
                                                [LEAD_NEXT] = EVIDENCE_IF_EXPECTED,
                                                [LEAD_ANY] = EVIDENCE_IF_PICKED,
                                                [LEAD_ALONE] = EVIDENCE_IF_ALONE};
    TermLead leads[TERM_LEADS];
    pooled_columns_scan(columns, leads);
    for (size_t k = 0; k < TERM_LEADS; k++) {
        bool is_repeated = false;
        for (size_t j = 0; j < k; j++)
            is_repeated |= leads[k].shape == leads[j].shape && leads[k].reader == leads[j].reader;
        if (is_repeated)
            continue;
        TermTrial trial = term_trial_copy(blank);
        trial.response = blank->source->menu.shapes[leads[k].shape];
        for (size_t r = 0; r < blank->source->readership->count && leads[k].reader != SIZE_MAX; r++)
            trial.gains[r] = r == leads[k].reader;
        if (!try_start(best, trial, columns, evidence[k], error))
            return false;
    }
    return true;
}

/* What documents say is likely to act when and where their mere number does. */
static bool try_known(TermTrial *best, const TermTrial *blank, const PooledColumns *columns,
                      const TermTrial *known, size_t count, GError **error)
{
    for (const TermTrial *term = known; term < known + count; term++) {
        if (term->source != blank->source || term->type == blank->type || term->type == TERM_OF_TOPIC)
            continue;
        TermTrial trial = term_trial_copy(blank);
        trial.response = term->response;
        return try_start(best, trial, columns, EVIDENCE_IF_EXPECTED, error);
    }
    return true;
}

static bool try_pooling(TermTrial *best, DocumentPooling pooling, GError **error)
{
    g_auto(TermTrial) trial = term_trial_copy(best);
    g_auto(PooledColumns) columns = {0};
    trial.pooling = pooling;
    if (!pooled_columns_start(&columns, &trial, error) || !fit_and_judge(&trial, &columns, error))
        return false;
    keep_better(best, &trial, 0);
    return true;
}

static bool discover(TermTrial *found, const TermTrial *blank, const TermTrial *known, size_t known_count,
                     GError **error)
{
    g_auto(PooledColumns) columns = {0};
    return pooled_columns_start(&columns, blank, error) && try_leads(found, blank, &columns, error) &&
           try_known(found, blank, &columns, known, known_count, error);
}

bool term_search(TermTrial *found, const DocumentSource *source, DocumentTermType type,
                 const TermTrial *known, size_t known_count, GError **error)
{
    g_auto(TermTrial) blank =
        term_trial_new(source, type, source->crowding >= CROWDED ? POOLED_BY_ROOT : POOLED_BY_SUM);
    if (!discover(found, &blank, known, known_count, error))
        return false;
    if (!found->source || found->pooling == POOLED_BY_SUM)
        return true;
    return try_pooling(found, POOLED_BY_SUM, error) && try_pooling(found, POOLED_BY_MEAN, error);
}

/* Where one subject does it all, a topic sheds the noise that the other words add to a linear score. */
static bool try_sharpening(TermTrial *trial, GError **error)
{
    g_auto(TermTrial) topic = term_trial_copy(trial);
    topic.type = TERM_OF_TOPIC;
    if (!fit_and_judge(&topic, NULL, error))
        return false;
    keep_better(trial, &topic, 0);
    return trial->type == TERM_OF_TOPIC || term_trial_score(trial, true, error);
}

bool term_refine(TermTrial *trial, float *pooled, GError **error)
{
    g_auto(PooledColumns) columns = {0};
    bool is_topic = trial->type == TERM_OF_TOPIC;
    if ((!is_topic && !pooled_columns_start(&columns, trial, error)) ||
        !fit_and_judge(trial, is_topic ? NULL : &columns, error))
        return false;
    if (trial->type == TERM_OF_CONTENT && !try_sharpening(trial, error))
        return false;
    term_trial_fit_response(trial);
    *pooled = term_trial_fit_gains(trial);
    return true;
}
