#include "core/compose/training/document_proof.h"

#include "core/series/document_dates.h"

/* Normal scores of the gain. The held-out steps also chose the settings of the model with documents, which
 * has more of them to choose, so the bar over no documents is high. The shuffled arm had the same choices. */
#define BEYOND_DOUBT 3.0 /* needs no longer look */
#define OVER_WITHOUT 2.33
#define OVER_SHUFFLED 1.65
#define HOPELESS (-1.0) /* deserves none; a short span can hide a real gain, but seldom reverses it */
/* However well k events are foretold, their score is at most about the root of k. But where documents are
 * rare, using them in vain harms few forecasts, so a large gain has a lower bar. */
#define RARE_STEPS_APART 10
#define RARE_GAIN 0.05
#define RARE_SCORE 1.28
/* With fewer of these among the held-out steps, a poor score says little. */
#define TELLING_DOCUMENTS 10
#define TELLING_GROUPS 3
/* What all arms may cost, as a multiple of the seconds of one. A kind's cost covers a refit, which only one
 * arm gets, and its seconds leave a margin in the budget. */
#define SECONDS_OF_ALL 1.5

/* The least that each arm of a longer look plans for, likewise. */
#define SECONDS_OF_LONGER 0.1

typedef struct {
    double seconds; /* that each arm with documents plans for */
    bool fits_shuffled;
    double longer_seconds; /* that each arm of a longer look plans for; 0 if there can be none */
    FitCost cost;          /* without that look */
} Allowance;

/* `left` is for two more fits, of half the steps. */
static double allow_longer(const ModelKind *kind, FitShape shape, double whole, double left)
{
    shape.steps /= 2;
    if (2 * kind->cost(&shape).seconds <= left)
        return shape.seconds;
    shape.seconds = fmax(left / 2, SECONDS_OF_LONGER * whole);
    return kind->cost(&shape).seconds <= 2 * shape.seconds ? shape.seconds : 0;
}

/* The arm without documents is never cut short, so that they cost nothing where they lose. */
static Allowance allow(const ModelKind *kind, const FitShape *shape)
{
    FitShape plain = *shape, with = *shape;
    plain.documents = plain.embedding_width = 0;
    FitCost without = kind->cost(&plain);
    double left = SECONDS_OF_ALL * shape->seconds - fmin(without.seconds, shape->seconds);
    with.seconds = fmin(shape->seconds, left);
    FitCost each = kind->cost(&with);
    bool fits_shuffled = 2 * each.seconds <= left;
    double seconds = (1 + fits_shuffled) * each.seconds;
    double panel = 8 * (double)shape->steps * (double)shape->channels / (double)MAX(shape->targets, 1);
    double bytes = fmax(without.bytes, each.bytes) + (2 * ARM_COUNT - 1) * panel +
                   3 * (double)(shape->documents * sizeof(Document));
    return (Allowance){with.seconds,
                       fits_shuffled,
                       allow_longer(kind, with, shape->seconds, left - seconds),
                       {bytes, without.seconds + seconds}};
}

FitCost document_proof_cost(const ModelKind *kind, const FitShape *shape)
{
    return shape->documents ? allow(kind, shape).cost : kind->cost(shape);
}

void document_proof_clear(DocumentProof *proof)
{
    document_arms_clear(&proof->usual);
    document_arms_clear(&proof->longer);
    json_decref(proof->report);
}

Draft *document_proof_arm(DocumentProof *proof, DocumentArm arm)
{
    bool is_longer = arm != ARM_WITHOUT && proof->chosen == &proof->longer.drafts[ARM_WITH];
    is_longer |= arm == ARM_SHUFFLED && proof->longer.drafts[arm].fitted;
    return document_arms_model(is_longer ? &proof->longer : &proof->usual, arm);
}

static bool start_arm(const DocumentProof *proof, DocumentArms *arms, DocumentArm arm, GError **error)
{
    Snapshot snapshot = arm == ARM_WITHOUT ? documents_until(&proof->seen, TIME_EARLIEST) : proof->seen;
    arms->drafts[arm] = (Draft){proof->spec, snapshot, .holds_out_half = arms == &proof->longer};
    return draft_start(&arms->drafts[arm], error);
}

static bool reads_documents(const DocumentArms *arms)
{
    return arms->drafts[ARM_WITH].version->reads_documents;
}

static bool beats(const DocumentArms *arms, PairedGain over, double bar)
{
    const FitShape *shape = &arms->drafts[ARM_WITH].task.shape;
    bool are_rare = RARE_STEPS_APART * shape->documents <= shape_steps_per_series(shape);
    return reads_documents(arms) && over.score >= (are_rare && over.gain >= RARE_GAIN ? RARE_SCORE : bar);
}

static bool wins(const DocumentArms *arms)
{
    return beats(arms, arms->over_without, OVER_WITHOUT) && beats(arms, arms->over_shuffled, OVER_SHUFFLED);
}

/* Not if it was given less time, nor against a stated validation. */
static bool may_serve_longer(const DocumentProof *proof, const Allowance *allowance)
{
    return allowance->longer_seconds >= allowance->seconds && !proof->spec->validation.count;
}

static bool is_open(const DocumentProof *proof, const Allowance *allowance)
{
    const DocumentArms *arms = &proof->usual;
    const Draft *with = &arms->drafts[ARM_WITH];
    if (allowance->longer_seconds == 0 || 3 * with->validation > shape_steps_per_series(&with->task.shape))
        return false;
    bool saw_few =
        arms->held_out_documents < TELLING_DOCUMENTS && with->task.shape.documents >= TELLING_DOCUMENTS;
    if (!reads_documents(arms))
        return saw_few && may_serve_longer(proof, allowance);
    return arms->over_without.score < BEYOND_DOUBT && (saw_few || arms->over_without.score > HOPELESS);
}

/* However little time an arm's fit has, the test needs all the origins that it can get. */
static size_t count_origins(const DocumentProof *proof)
{
    return shape_origins(&proof->usual.drafts[ARM_WITHOUT].task.shape);
}

static bool look_longer(DocumentProof *proof, const Allowance *allowance, const Work *work, GError **error)
{
    DocumentArms *arms = &proof->longer;
    Work first = work_part(work, 0, 0.4), rest = work_part(work, 0.4, 1);
    if (!start_arm(proof, arms, ARM_WITHOUT, error) || !start_arm(proof, arms, ARM_WITH, error))
        return false;
    arms->drafts[ARM_WITHOUT].task.shape.seconds = allowance->longer_seconds;
    arms->drafts[ARM_WITH].task.shape.seconds = allowance->longer_seconds;
    return draft_fit(&arms->drafts[ARM_WITHOUT], &first, error) &&
           document_arms_compare(arms, count_origins(proof), &rest, error);
}

static char *give_reason(const DocumentArms *arms, bool used)
{
    double gain = 100 * arms->over_without.gain, over_shuffled = 100 * arms->over_shuffled.gain;
    if (used)
        return g_strdup_printf(
            "they lower the held-out loss by %.1f%%, and by %.1f%% against shuffled dates, "
            "which is more than chance would",
            gain, over_shuffled);
    if (!reads_documents(arms))
        return g_strdup("the fit that was offered them found no use for them");
    if (fabs(gain) < 0.05)
        return g_strdup("they hardly change the held-out loss");
    if (gain < 0)
        return g_strdup_printf("they raise the held-out loss by %.1f%%", -gain);
    if (arms->over_without.groups < TELLING_GROUPS)
        return g_strdup_printf("they lower the held-out loss by %.1f%%, but the held-out steps are too few "
                               "horizons to tell that from chance",
                               gain);
    if (!beats(arms, arms->over_without, OVER_WITHOUT))
        return g_strdup_printf("they lower the held-out loss by %.1f%%, which may be chance", gain);
    return g_strdup_printf(
        "they lower the held-out loss by %.1f%%, but do not clearly beat the same documents "
        "with their dates shuffled",
        gain);
}

static json_t *describe(const DocumentArms *arms, bool used)
{
    const Draft *with = &arms->drafts[ARM_WITH];
    g_autofree char *reason = give_reason(arms, used);
    json_t *report = json_pack("{sb ss sI}", "used", used, "reason", reason, "count",
                               (json_int_t)with->task.shape.documents);
    json_object_update_new(report, document_arms_to_json(arms->reports));
    // clang-format off
    json_object_update_new(report, json_pack("{sI so so so so sb}",
        "validation", (json_int_t)with->validation,
        "gain", score_to_json(arms->over_without.gain),
        "z", score_to_json(arms->over_without.score),
        "gain_over_shuffled", score_to_json(arms->over_shuffled.gain),
        "z_over_shuffled", score_to_json(arms->over_shuffled.score),
        "shuffled_is_fitted", arms->drafts[ARM_SHUFFLED].fitted));
    // clang-format on
    return report;
}

/* The fit that saw more of the series is served, unless its held-out steps gave it no reason to read them. */
static Draft *draft_with_documents(DocumentProof *proof, const Allowance *allowance)
{
    DocumentArms *usual = &proof->usual;
    bool is_sound = reads_documents(usual) && usual->over_without.gain > 0;
    return &(is_sound || !may_serve_longer(proof, allowance) ? usual : &proof->longer)->drafts[ARM_WITH];
}

/* Returns those that decide. A longer look in which half the series taught nothing tells nothing. */
static DocumentArms *compare_arms(DocumentProof *proof, const Allowance *allowance, const Work *work,
                                  GError **error)
{
    DocumentArms *arms = &proof->usual;
    Work usual = work_part(work, 0, 0.45), longer = work_part(work, 0.45, 0.7),
         last = work_part(work, 0.7, 1);
    if (work_signal(work) != WORK_GO_ON)
        return FAIL_NULL(error, ERROR_UNPROCESSABLE, "time ran out; raise budget_seconds");
    arms->drafts[ARM_WITH].task.shape.seconds = allowance->seconds;
    if (!document_arms_compare(arms, count_origins(proof), &usual, error))
        return NULL;
    if (is_open(proof, allowance) && work_signal(work) == WORK_GO_ON &&
        look_longer(proof, allowance, &longer, NULL) && work_signal(work) == WORK_GO_ON &&
        reads_documents(&proof->longer))
        arms = &proof->longer;
    bool fits_shuffled = allowance->fits_shuffled && reads_documents(arms) && work_signal(work) == WORK_GO_ON;
    return document_arms_add_shuffled(arms, fits_shuffled, &last, error) ? arms : NULL;
}

/* Whatever goes wrong with documents, there is a model without them. */
static bool weigh_documents(DocumentProof *proof, const Work *work, GError **error)
{
    const FitShape *shape = &proof->usual.drafts[ARM_WITH].task.shape;
    Allowance allowance = allow(proof->spec->kind, shape);
    g_autoptr(GError) failure = NULL;
    const DocumentArms *arms = compare_arms(proof, &allowance, work, &failure);
    if (!work_is_wanted(work, error))
        return false;
    proof->is_compared = arms != NULL;
    proof->report = arms ? describe(arms, wins(arms))
                         : json_pack("{sb so sI}", "used", false, "reason",
                                     json_sprintf("they could not be tried: %s", failure->message), "count",
                                     (json_int_t)shape->documents);
    if (arms && wins(arms))
        proof->chosen = draft_with_documents(proof, &allowance);
    return true;
}

Draft *document_proof_run(DocumentProof *proof, const Work *work, GError **error)
{
    DocumentArms *arms = &proof->usual;
    Draft *plain = proof->chosen = &arms->drafts[ARM_WITHOUT];
    if (!start_arm(proof, arms, ARM_WITHOUT, error))
        return NULL;
    bool may_read = proof->spec->documents && (proof->spec->kind->uses & USES_DOCUMENTS);
    proof->seen = documents_until(&proof->seen, may_read ? plain->issued : TIME_EARLIEST);
    if (proof->seen.document_count > 0 && !start_arm(proof, arms, ARM_WITH, error))
        return NULL;
    if (arms->drafts[ARM_WITH].task.shape.documents == 0)
        return draft_fit(plain, work, error) ? plain : NULL;
    Work first = work_part(work, 0, 0.3), rest = work_part(work, 0.3, 1);
    return draft_fit(plain, &first, error) && weigh_documents(proof, &rest, error) ? proof->chosen : NULL;
}
