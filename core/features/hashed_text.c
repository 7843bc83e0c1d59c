/* Each feature adds its weight, with a sign, to one place in each of BANDS bands of the vector. Two features
 * so meet in a quarter of a band on average, and are the same vector once in 2^48 pairs. */
#include "core/features/hashed_text.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "core/base/order.h"
#include "core/base/random.h"

enum { BANDS = 8, BAND_BITS = 5, BAND = 1 << BAND_BITS, GRAM = 3 };
G_STATIC_ASSERT(HASHED_TEXT_WIDTH == BANDS * BAND);

/* The length of all of a word's n-grams together, where the word's own is 1: enough for "strike" to resemble
 * "strikes", and too little to drown a keyword. */
#define GRAMS_WEIGHT 0.6F

typedef enum { SEPARATOR, LETTER, UNSPACED, SYMBOL } CharacterClass;
typedef enum { OF_WORD = 1, OF_GRAM } FeatureKind;

typedef struct {
    uint64_t hash;
    const gunichar *characters;
    size_t length;
} Word;

static bool is_unspaced(gunichar character)
{
    switch (g_unichar_get_script(character)) {
    case G_UNICODE_SCRIPT_HAN:
    case G_UNICODE_SCRIPT_HIRAGANA:
    case G_UNICODE_SCRIPT_KATAKANA:
    case G_UNICODE_SCRIPT_YI:
    case G_UNICODE_SCRIPT_TIBETAN:
        return true;
    default: /* Thai, Lao, Khmer, Burmese and their kin */
        return g_unichar_break_type(character) == G_UNICODE_BREAK_COMPLEX_CONTEXT;
    }
}

static CharacterClass class_of(gunichar character)
{
    if (character < 0x80)
        return g_ascii_isalnum(character) ? LETTER : SEPARATOR;
    if (g_unichar_isalnum(character) || g_unichar_ismark(character))
        return is_unspaced(character) ? UNSPACED : LETTER;
    return g_unichar_type(character) == G_UNICODE_OTHER_SYMBOL ? SYMBOL : SEPARATOR;
}

/* Soft hyphens, joiners, marks of direction and variation selectors. */
static bool is_invisible(gunichar character)
{
    return g_unichar_type(character) == G_UNICODE_FORMAT || (character >= 0xfe00 && character <= 0xfe0f);
}

static void append_folded(GString *folded, const char *text, size_t size)
{
    g_autofree char *plain = g_utf8_normalize(text, (gssize)size, G_NORMALIZE_NFKC);
    g_autofree char *caseless = g_utf8_casefold(plain, -1);
    g_autofree char *composed = g_utf8_normalize(caseless, -1, G_NORMALIZE_NFKC);
    g_string_append(folded, composed);
}

/* Normalising costs more than all the rest. It never reaches across a space, so ASCII words are spared it. */
static char *fold(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, HASHED_TEXT_MOST_BYTES));
    GString *folded = g_string_sized_new(strlen(valid));
    for (char *start = valid, *end = valid; *start; start = end) {
        bool is_ascii = true;
        do {
            is_ascii &= (unsigned char)*end < 0x80;
            *end = g_ascii_tolower(*end);
        } while (*++end && *end != ' ');
        if (is_ascii)
            g_string_append_len(folded, start, end - start);
        else
            append_folded(folded, start, end - start);
    }
    return g_string_free(folded, false);
}

/* Ends with a 0. */
static gunichar *characters_of(const char *text, size_t *count)
{
    g_autofree char *folded = fold(text);
    gunichar *characters = g_utf8_to_ucs4_fast(folded, -1, NULL);
    *count = 0;
    for (const gunichar *next = characters; *next; next++)
        if (*next < 0x80 || (!is_invisible(*next) && *next != 0xfffd))
            characters[(*count)++] = *next;
    characters[*count] = 0;
    return characters;
}

/* FNV-1a over code points, then SplitMix64's mixing. */
static uint64_t hash_of(FeatureKind kind, const gunichar *characters, size_t length)
{
    Random mixer = {0xcbf29ce484222325U * kind};
    for (size_t i = 0; i < length; i++)
        mixer.state = (mixer.state ^ characters[i]) * 0x100000001b3U;
    return random_next(&mixer);
}

static Word word_of(const gunichar *characters, size_t length)
{
    return (Word){hash_of(OF_WORD, characters, length), characters, length};
}

/* In a script without spaces, each character and each pair of neighbours stands for a word. `words` has room
 * for two for each character. */
static size_t split(const gunichar *text, Word *words)
{
    size_t count = 0;
    for (size_t length; *text; text += length) {
        CharacterClass class = class_of(*text);
        for (length = 1; class == LETTER && class_of(text[length]) == LETTER;)
            length++;
        if (class != SEPARATOR)
            words[count++] = word_of(text, length);
        if (class == UNSPACED && class_of(text[1]) == UNSPACED)
            words[count++] = word_of(text, 2);
    }
    return count;
}

static void add_feature(float *embedding, uint64_t hash, float weight)
{
    const float signs[] = {weight, -weight};
    for (size_t band = 0; band < BANDS; band++, hash >>= BAND_BITS + 1)
        embedding[band * BAND + hash % BAND] += signs[(hash >> BAND_BITS) & 1];
}

/* The n-grams of a word include its two ends, so it has one for each character. */
static void add_word(float *embedding, const Word *word, float weight)
{
    add_feature(embedding, word->hash, weight);
    if (word->length < GRAM)
        return;
    const gunichar *characters = word->characters;
    float each = weight * GRAMS_WEIGHT / sqrtf((float)word->length);
    for (size_t i = 0; i < word->length; i++) {
        gunichar gram[GRAM] = {i ? characters[i - 1] : ' ', characters[i],
                               i + 1 < word->length ? characters[i + 1] : ' '};
        add_feature(embedding, hash_of(OF_GRAM, gram, GRAM), each);
    }
}

static int compare_words(const void *left, const void *right)
{
    const Word *a = left, *b = right;
    return COMPARE(a->hash, b->hash);
}

static void scale_to_unit(float *embedding)
{
    float squares = 0;
    for (size_t i = 0; i < HASHED_TEXT_WIDTH; i++)
        squares += embedding[i] * embedding[i];
    if (squares == 0) /* no words */
        embedding[0] = squares = 1;
    float inverse = 1 / sqrtf(squares);
    for (size_t i = 0; i < HASHED_TEXT_WIDTH; i++)
        embedding[i] *= inverse;
}

void hashed_text_embed(const char *text, float embedding[static HASHED_TEXT_WIDTH])
{
    size_t length;
    g_autofree gunichar *characters = characters_of(text, &length);
    g_autofree Word *words = g_new(Word, 2 * length + 1);
    size_t count = split(characters, words);
    qsort(words, count, sizeof *words, compare_words);
    memset(embedding, 0, HASHED_TEXT_WIDTH * sizeof *embedding);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && words[end].hash == words[first].hash)
            end++;
        /* A word that comes 16 times weighs twice as much as one that comes once. */
        add_word(embedding, &words[first], sqrtf(sqrtf((float)(end - first))));
    }
    scale_to_unit(embedding);
}
