/* The sizes and the form of a network of the kinds tsmixer, air and seq2seq. */
#pragma once

#include "core/features/traits.h"
#include "core/features/window.h"
#include "core/tensor/sequence.h"

enum { NETWORK_MOST_BLOCKS = 8, NETWORK_MOST_HIDDEN = 2048, NETWORK_MOST_SAMPLES = 8, NETWORK_SEASONS = 2 };

typedef struct {
    size_t channels, targets;
    Window window;
    size_t blocks, hidden;
    size_t latents;    /* between the two halves of a split time-mixing layer; 0 for a whole one */
    size_t components; /* of the embeddings; 0 for a network that reads no documents */
    double dropout;

    size_t known;         /* the last so many channels are read over the horizon too */
    const Traits *traits; /* borrowed; NULL for a network that reads no attributes */
    bool calendar;
    bool slow_cycles; /* the series are long enough to tell the month's and the year's cycles from chance */
    size_t seasons[NETWORK_SEASONS]; /* the shortest and the longest that the lookback holds; 1 for none */

    /* For seq2seq, which has no blocks: */
    bool recurrent, attends;
    SequenceCell cell;
} Design;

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
