#include "core/models/effects/documents/topic.h"

#include <lapacke.h>
#include <string.h>

enum { ROUNDS = 4, BINS = 256, LEAST_MEMBERS = 5, MOST_FLOATS = 1 << 25, ECHO_STEPS = 16 };
/* A topic holds at most this share of the documents. */
#define LARGEST_SHARE 0.4
/* A document's score climbs from 0 to 1 within this share of the way from the cut to the members' mean. */
#define SOFTNESS 0.3F

typedef struct {
    const float *embedding;
    float inverse_length;
    float surprise; /* the errors of the steps that it would act on */
    unsigned folds; /* a bit for each that those steps lie in */
    float scores[DOCUMENT_FITS];
} Witness;

typedef struct {
    const DocumentSource *source;
    GArray *witnesses;
} Inquest;

/* Sets the surprise of the witnesses of one step, or adds to it. */
static void hear_step(const Reader *reader, const float *filtered, size_t length, int64_t step,
                      Witness *first, size_t count)
{
    float surprise = 0, energy = kernel_dot(filtered, filtered, length);
    unsigned folds = 0;
    int64_t start = step - reader->first - DOCUMENT_LEADS;
    for (int64_t t = MAX(start, 0); t < MIN(start + (int64_t)length, (int64_t)reader->count); t++) {
        float weight = filtered[t - start];
        surprise += weight * reader->errors[t];
        folds |= weight * weight > 0.01F * energy ? 1U << reader->folds[t] : 0;
    }
    for (Witness *witness = first; witness < first + count; witness++) {
        witness->surprise += surprise;
        witness->folds |= folds;
    }
}

/* The witnesses from `first` on stand for the documents of `shelf`, one for one. */
static void hear_reader(const TermTrial *trial, const Reader *reader, DocumentShelf shelf, Witness *first)
{
    float filtered[DOCUMENT_LAGS + ECHO_STEPS] = {0};
    size_t length = response_extent(&trial->response).end + ECHO_STEPS;
    kernel_add_scaled(filtered, trial->response.at, term_trial_factor(trial, reader), DOCUMENT_LAGS);
    reader_filter_past(reader, filtered, length, 1);
    for (DocumentShelf left = shelf; left.count > 0;) {
        DocumentShelf seen = origin_take_step(&reader->last, &left);
        hear_step(reader, filtered, length, seen.entries->step, first + (seen.entries - shelf.entries),
                  seen.count);
    }
}

static void call_witnesses(Inquest *inquest, const TermTrial *trial)
{
    const DocumentSource *source = inquest->source;
    bool is_shared = source->scope == DOCUMENTS_SHARED;
    size_t most = MOST_FLOATS / source->width / (is_shared ? 1 : source->heard_count) + 1;
    DocumentShelf shelf = {0};
    for (size_t h = 0; h < source->heard_count; h++) {
        const Reader *reader = source_reader(source, h);
        if (term_trial_factor(trial, reader) == 0)
            continue;
        if (!is_shared || shelf.count == 0) {
            shelf = reader_shelf(source->readership->panel, reader, source->scope);
            if (shelf.count > most)
                shelf = (DocumentShelf){shelf.entries + shelf.count - most, most};
            for (size_t d = 0; d < shelf.count; d++) {
                const float *embedding = shelf.entries[d].document->embedding;
                Witness witness = {.embedding = embedding,
                                   .inverse_length = embedding_inverse_length(embedding, source->width)};
                g_array_append_val(inquest->witnesses, witness);
            }
        }
        hear_reader(trial, reader, shelf,
                    &g_array_index(inquest->witnesses, Witness, inquest->witnesses->len - shelf.count));
    }
}

static bool testifies(const Witness *witness, size_t fit)
{
    return witness->folds != 0 && !(witness->folds >> fit & 1) && witness->inverse_length > 0;
}

/* The members of a topic are the witnesses whose score, times `sign`, is at least `level`. */
typedef struct {
    float sign, level;
    float mean;  /* of the members' scores, times `sign` */
    double gain; /* the squared errors that it explains, but for a factor */
} Cut;

static Cut best_cut(const Inquest *inquest, size_t fit, float sign)
{
    const Witness *first = (Witness *)inquest->witnesses->data, *end = first + inquest->witnesses->len;
    float low = INFINITY, high = -INFINITY;
    for (const Witness *witness = first; witness < end; witness++) {
        low = MIN(low, sign * witness->scores[fit]);
        high = MAX(high, sign * witness->scores[fit]);
    }
    Cut best = {sign, INFINITY, INFINITY, 0};
    if (!isnormal(high - low))
        return best;
    struct {
        double count, surprise, score;
    } bins[BINS] = {0}, above = {0};
    double count = 0, surprise = 0;
    for (const Witness *witness = first; witness < end; witness++) {
        if (!testifies(witness, fit))
            continue;
        size_t bin = MIN((size_t)((sign * witness->scores[fit] - low) / (high - low) * BINS), BINS - 1);
        bins[bin].count++;
        bins[bin].surprise += witness->surprise;
        bins[bin].score += sign * witness->scores[fit];
        count++;
        surprise += witness->surprise;
    }
    /* A run of empty bins is cut in its middle. */
    for (size_t bin = BINS, next; bin-- > 0; bin = next) {
        above.count += bins[bin].count;
        above.surprise += bins[bin].surprise;
        above.score += bins[bin].score;
        for (next = bin; next > 0 && bins[next - 1].count == 0;)
            next--;
        if (above.count < LEAST_MEMBERS || above.count > LARGEST_SHARE * count)
            continue;
        double excess = sign * (above.surprise - above.count * surprise / count);
        if (excess > 0 && excess * excess / above.count > best.gain)
            best = (Cut){sign, low + (high - low) * (float)(bin + next) / 2 / BINS,
                         (float)(above.score / above.count), excess * excess / above.count};
    }
    return best;
}

static void score_witnesses(const Inquest *inquest, float *directions)
{
    size_t width = inquest->source->width;
    Matrix weights = matrix_columns(matrix_of(directions, DOCUMENT_FITS, width + 1), 0, width);
    for (size_t w = 0; w < inquest->witnesses->len; w++) {
        Witness *witness = &g_array_index(inquest->witnesses, Witness, w);
        gemm(matrix_of(witness->scores, 1, DOCUMENT_FITS), matrix_of((float *)witness->embedding, 1, width),
             matrix_transpose(weights), false);
        for (size_t fit = 0; fit < DOCUMENT_FITS; fit++)
            witness->scores[fit] =
                witness->scores[fit] * witness->inverse_length + directions[fit * (width + 1) + width];
    }
}

/* Toward the members, each as far as it is surprising, and away from what all documents vary in. */
static void redirect(const Inquest *inquest, const Cut cuts[DOCUMENT_FITS], float *directions)
{
    const DocumentSource *source = inquest->source;
    size_t width = source->width;
    float totals[DOCUMENT_FITS] = {0};
    memset(directions, 0, DOCUMENT_FITS * (width + 1) * sizeof *directions);
    for (size_t w = 0; w < inquest->witnesses->len; w++) {
        const Witness *witness = &g_array_index(inquest->witnesses, Witness, w);
        for (size_t fit = 0; fit < DOCUMENT_FITS; fit++) {
            if (!testifies(witness, fit) || cuts[fit].sign * witness->scores[fit] < cuts[fit].level)
                continue;
            kernel_add_scaled(directions + fit * (width + 1), witness->embedding,
                              witness->surprise * witness->inverse_length, width);
            totals[fit] += witness->surprise;
        }
    }
    for (size_t fit = 0; fit < DOCUMENT_FITS; fit++)
        kernel_add_scaled(directions + fit * (width + 1), source->mean, -totals[fit], width);
    if (source->scatter)
        LAPACKE_spotrs_work(LAPACK_COL_MAJOR, 'L', (int)width, DOCUMENT_FITS, source->scatter, (int)width,
                            directions, (int)width + 1);
    for (float *direction = directions; direction < directions + DOCUMENT_FITS * (width + 1);
         direction += width + 1)
        direction[width] = -kernel_dot(direction, source->mean, width);
}

/* Scales a direction so that its scores pass from 0 to 1 around the cut. */
static void sharpen(Cut cut, float *direction, size_t width)
{
    /* The mean document scores 0. Halfway from there to the members is steadier than where chance put the
     * cut. */
    cut.level = cut.mean / 2;
    float factor = cut.gain > 0 ? 1 / (2 * SOFTNESS * (cut.mean - cut.level) + 1e-20F) : 0;
    for (size_t k = 0; k <= width; k++)
        direction[k] *= cut.sign * factor;
    direction[width] += cut.gain > 0 ? 0.5F - factor * cut.level : 0;
}

void term_trial_fit_topic(TermTrial *trial)
{
    g_autoptr(GArray) witnesses = g_array_new(false, false, sizeof(Witness));
    Inquest inquest = {trial->source, witnesses};
    size_t width = trial->source->width;
    call_witnesses(&inquest, trial);
    /* A zeroed cut admits every witness. */
    Cut cuts[DOCUMENT_FITS] = {0};
    if (trial->type != TERM_OF_TOPIC)
        redirect(&inquest, cuts, trial->directions);
    score_witnesses(&inquest, trial->directions);
    bool lowers = best_cut(&inquest, DOCUMENT_FOLDS, -1).gain > best_cut(&inquest, DOCUMENT_FOLDS, 1).gain;
    float sign = lowers ? -1 : 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t fit = 0; fit < DOCUMENT_FITS; fit++)
            cuts[fit] = best_cut(&inquest, fit, sign);
        redirect(&inquest, cuts, trial->directions);
        score_witnesses(&inquest, trial->directions);
    }
    for (size_t fit = 0; fit < DOCUMENT_FITS; fit++)
        sharpen(best_cut(&inquest, fit, sign), trial->directions + fit * (width + 1), width);
    for (size_t lag = 0; lag < DOCUMENT_LAGS; lag++)
        trial->response.at[lag] *= sign;
    trial->type = TERM_OF_TOPIC;
    trial->pooling = POOLED_BY_SUM;
}
