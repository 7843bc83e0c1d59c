/* The built-in embedder: a text's words and their character n-grams, hashed into a vector. It needs no
 * vocabulary, so it suits any language, and it knows spelling but not meaning. Safe on any thread. */
#pragma once

/* Stored models depend on every detail of the vectors, so any change to them takes a new name. */
#define HASHED_TEXT_NAME "builtin:hashed-1"
#define HASHED_TEXT_WIDTH 256
#define HASHED_TEXT_MOST_BYTES 16384 /* the rest of a text is not read */

/* Gives a vector of length 1 for any text, even an empty one. */
void hashed_text_embed(const char *text, float embedding[static HASHED_TEXT_WIDTH]);
