/* The sizes and the form of a network of the kinds tsmixer, air and seq2seq. */
#pragma once

#include "core/features/traits.h"
#include "core/features/window.h"
#include "core/tensor/sequence.h"

enum { NETWORK_MOST_CODES = 256, MIXER_MOST_MEMBERS = 8 };
enum { NETWORK_MOST_BLOCKS = 8, NETWORK_MOST_HIDDEN = 2048, NETWORK_MOST_SAMPLES = 8, NETWORK_SEASONS = 2 };

typedef struct {
    size_t channels, targets;
    Window window;
    size_t blocks, hidden;
    size_t latents;    /* between the two halves of a split time-mixing layer; 0 for a whole one */
    size_t components; /* of the embeddings; 0 for a network that reads no documents */
    double dropout;

    /* For the router: */
    bool by_step;  /* a token stands for a step's documents; in model formats 1 and 2, for one document */
    size_t codes;  /* that what the documents say is rounded to; 0 for no quantisation */
    bool cautious; /* it is trained with decay and dropout, as few documents need; not stored */

    size_t known;         /* the last so many channels are read over the horizon too */
    const Traits *traits; /* borrowed; NULL for a network that reads no attributes */
    bool calendar;
    bool slow_cycles; /* the series are long enough to tell the month's and the year's cycles from chance */
    size_t seasons[NETWORK_SEASONS]; /* the shortest and the longest that the lookback holds; 1 for none */

    /* For seq2seq, which has no blocks: */
    bool recurrent, attends;
    SequenceCell cell;
} Design;

/* Whether it learns mostly from the origins at which a document arrived. Between them, part of the horizon
 * may hang on one not yet published, which blurs the lesson. But a few arrivals would be learnt by heart. */
static inline bool design_favours_arrivals(const Design *design)
{
    return design->components && !design->cautious;
}

/* Whether it reads anything that is known of the steps ahead. */
static inline bool design_has_circumstances(const Design *design)
{
    return design->known || design->traits || design->calendar;
}

/* Whether it has a decoder, as all but the plain TSMixer do. */
static inline bool design_decodes(const Design *design)
{
    return design->recurrent || design_has_circumstances(design);
}
