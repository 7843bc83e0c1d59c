/* The input of the TACTiS network: windows of series, with a token for each series and step. Token (w, s, t)
 * has the number (w * series + s) * steps + t. Borrows its arrays, which are NULL while a tape measures;
 * `hidden_count` is then the most that any later pass has. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    TOKEN_SEEN,
    TOKEN_HIDDEN,  /* its value is to be predicted */
    TOKEN_MISSING, /* it is encoded, but has no value: it is in neither the loss nor the copula */
    TOKEN_PADDING, /* as TOKEN_MISSING, and no other token attends to it */
} TokenRole;

typedef struct {
    size_t windows, series, steps, features;
    const uint32_t *rows;   /* [windows][series] in the table of series embeddings */
    const float *traits;    /* [windows][series][traits->count] encoded, for an encoder that has traits */
    const uint8_t *roles;   /* [tokens] of TokenRole */
    const float *positions; /* [tokens] time in steps, from 0 in each window; need not be whole */
    const float *inputs;    /* [tokens][features] all that the encoders see; never a hidden value */
    /* [tokens] what the flows model. Finite; 0 unless the token is seen, or hidden and being scored. */
    const float *values;
    /* [hidden_count] the hidden tokens, window by window, and within a window in the copula's order. A window
     * may have none. */
    const uint32_t *hidden;
    size_t hidden_count;
} Tokens;

static inline size_t tokens_per_window(const Tokens *tokens)
{
    return tokens->series * tokens->steps;
}

static inline size_t tokens_count(const Tokens *tokens)
{
    return tokens->windows * tokens_per_window(tokens);
}
