#include "core/models/mixer/search.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/tensor/quantise.h"

enum { CODE_ROUNDS = 3, SHARDS_FOR_CODES = 128 };

/* From zeros, a head takes many steps to single out the newest of hundreds of like inputs, and learns noise
 * on the way. So it starts from that value where the held-out steps prefer it, as they do for a random walk.
 * With a decoder it may start from a season too, lest the covariates be made to explain that. */
static bool start_head(Network *network, Training training, GError **error)
{
    const size_t *seasons = network->design.seasons;
    const struct {
        size_t season, cycles;
    } starts[] = {{1, 0}, {1, 1}, {seasons[0], 1}, {seasons[0], SIZE_MAX}, {seasons[1], SIZE_MAX}};
    size_t count = design_decodes(&network->design) && seasons[0] > 1 ? G_N_ELEMENTS(starts) : 2, best = 0;
    double least = INFINITY;
    training.steps = 0;
    for (size_t s = 0; s < count; s++) {
        TrainingResult result;
        network_repeat_cycles(network, starts[s].season, starts[s].cycles);
        if (!training_run(&training, &result, error))
            return false;
        best = result.loss < least ? s : best;
        least = fmin(least, result.loss);
    }
    network_repeat_cycles(network, starts[best].season, starts[best].cycles);
    return true;
}

static Lessons lessons_of(const Search *search, const Network *network)
{
    const MixerPlan *plan = &search->plan;
    size_t samples = design_samples(&network->design);
    return (Lessons){.network = network,
                     .news = &search->news,
                     .scales = search->mixer->scales,
                     .splits = search->task->splits,
                     .fitted = &search->fitted,
                     .held_out = &search->held_out,
                     .held_out_shards =
                         MIN(plan->held_out_shards, ceil_divide(search->held_out.size, samples)),
                     .judges_arrivals = design_favours_arrivals(&plan->design)};
}

/* One that takes no steps, and so only scores. */
static Training scoring_of(const Search *search, Network *network, const Lessons *lessons)
{
    return (Training){.weights = &network->weights,
                      .loss = lessons_loss,
                      .context = lessons,
                      .held_out_shards = lessons->held_out_shards,
                      .seed = search->task->seed,
                      .work = search->task->work};
}

/* Puts the codes that no training origin uses, or at first all, where the origins are. */
static bool seed_codes(Network *network, const Lessons *lessons, Random random, GError **error)
{
    size_t samples = design_samples(&network->design), size = samples * ROUTER_WIDTH;
    g_autofree float *rows = g_new(float, (SHARDS_FOR_CODES * size));
    g_auto(Tape) tape;
    tape_init(&tape, &network->weights);
    tape_start(&tape, NULL);
    lessons_news(lessons, &tape, (Shard){0});
    if (!tape_reserve(&tape, error))
        return false;
    for (size_t shard = 0; shard < SHARDS_FOR_CODES; shard++) {
        tape_start(&tape, network->weights.block.data);
        const Tensor *said = lessons_news(lessons, &tape, (Shard){.random = {random_next(&random)}});
        memcpy(rows + shard * size, said->value, size * sizeof *rows);
    }
    codes_seed(weights_values(&network->weights, network->router.codebook), network->design.codes,
               ROUTER_WIDTH, rows, SHARDS_FOR_CODES * samples, network->router.unquantised, &random);
    network->router.unquantised = false;
    return true;
}

/* Codes can only stand for distinctions that the router has learnt to make, so they come after its run. */
static bool train_codes(Network *network, Training training, TrainingResult *result, GError **error)
{
    training.steps = MAX((size_t)(CODE_RUNS * (double)training.steps) / CODE_ROUNDS, 1);
    training.least_steps = 0;
    training.rate /= 3;
    training.work.on_progress = NULL;
    for (size_t round = 0; round < CODE_ROUNDS; round++) {
        TrainingResult more;
        training.seed++;
        if (!seed_codes(network, training.context, (Random){training.seed}, error) ||
            !training_run(&training, &more, error))
            return false;
        result->loss = more.loss;
    }
    return true;
}

bool search_train(Search *search, Network *network, uint64_t seed, TrainingResult *result, GError **error)
{
    const MixerPlan *plan = &search->plan;
    double runs = (double)mixer_plan_runs(plan), run = (double)search->runs++;
    Lessons lessons = lessons_of(search, network);
    Training training = scoring_of(search, network, &lessons);
    training.seed = seed;
    training.steps = plan->steps;
    /* Routing starts on a plateau, at the loss of a network without documents. */
    training.least_steps = network->design.components ? plan->steps / 3 : 0;
    training.rate = plan->rate;
    training.work = work_part(&search->task->work, run / runs, (run + 1) / runs);
    if (search->task->previous)
        return training_run(&training, result, error);
    network->router.unquantised = network->design.codes > 0;
    return start_head(network, training, error) && training_run(&training, result, error) &&
           (!network->design.codes || train_codes(network, training, result, error));
}

bool search_score(const Search *search, double *loss, GError **error)
{
    Lessons lessons = lessons_of(search, search->mixer->networks);
    Training scoring = scoring_of(search, search->mixer->networks, &lessons);
    TrainingResult result;
    bool scored = training_run(&scoring, &result, error);
    *loss = result.loss;
    return scored;
}
