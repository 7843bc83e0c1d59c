#include "api/formats/decimal.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/simd.h"

#define MOST_DECIMALS 27 /* the highest power of five in 63 bits */
#define MOST_DIGITS 19
#define LONGEST_NUMBER 1100 /* holds any double in full */

static const uint64_t powers_of_five[MOST_DECIMALS + 1] = {1U,
                                                           5U,
                                                           25U,
                                                           125U,
                                                           625U,
                                                           3125U,
                                                           15625U,
                                                           78125U,
                                                           390625U,
                                                           1953125U,
                                                           9765625U,
                                                           48828125U,
                                                           244140625U,
                                                           1220703125U,
                                                           6103515625U,
                                                           30517578125U,
                                                           152587890625U,
                                                           762939453125U,
                                                           3814697265625U,
                                                           19073486328125U,
                                                           95367431640625U,
                                                           476837158203125U,
                                                           2384185791015625U,
                                                           11920928955078125U,
                                                           59604644775390625U,
                                                           298023223876953125U,
                                                           1490116119384765625U,
                                                           7450580596923828125U};
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The double nearest to digits / 10^decimals. */
static inline double from_digits(uint64_t digits, int decimals)
{
    if (digits <= UINT64_C(1) << 53 && decimals < (int)G_N_ELEMENTS(powers_of_ten))
        return (double)(int64_t)digits / powers_of_ten[decimals];
    if (digits == 0)
        return 0;
    /* The quotient gets 62 or 63 bits, and its last one marks a remainder, so that it rounds as the true one.
     */
    uint64_t divisor = powers_of_five[decimals];
    int shift = __builtin_clzll(digits) + 62 - __builtin_clzll(divisor);
    if (shift < 0)
        return (double)digits;
    unsigned __int128 dividend = (unsigned __int128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (unsigned __int128)quotient * divisor != dividend;
    return (double)(int64_t)quotient * power_of_two(-shift - decimals);
}

/* Marks the bytes that are no digits, in a word of text from which '0' has been taken. Those after the first
 * such byte may be marked wrongly. */
static inline uint64_t other_than_digits(uint64_t word)
{
    return ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
}

/* The number whose eight digits are the bytes of a word, the first one lowest. */
static inline uint32_t join_eight(uint64_t word)
{
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    return (uint32_t)(word * 10000 + (word >> 32));
}

static inline const char *take_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t value = *digits;
    for (; at < end && (unsigned)(*at - '0') <= 9; at++)
        value = value * 10 + (unsigned)(*at - '0');
    *digits = value;
    return at;
}

/* The same for what is likely to be a long run. */
static inline const char *take_many_digits(const char *at, const char *end, uint64_t *digits)
{
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        word = GUINT64_FROM_LE(word) ^ 0x3030303030303030U;
        if (other_than_digits(word))
            break;
        *digits = *digits * 100000000 + join_eight(word);
    }
    return take_digits(at, end, digits);
}

/* From the letter e on. Returns where it ends, or NULL. */
static const char *take_exponent(const char *at, const char *end, int64_t *exponent)
{
    bool negative = ++at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    uint64_t size = 0;
    const char *after = take_digits(at, end, &size);
    *exponent = negative ? -(int64_t)size : (int64_t)size;
    return after == at || after - at > 9 ? NULL : after;
}

static bool parse_slowly(const char *text, size_t length, double *value)
{
    char terminated[LONGEST_NUMBER + 1];
    if (length > LONGEST_NUMBER)
        return false;
    memcpy(terminated, text, length);
    terminated[length] = '\0';
    *value = strtod(terminated, NULL);
    return true;
}

/* Four to eight digits, of which one may be a point instead, in the lanes of one word. A loop over them would
 * mispredict where each number ends. */
static inline bool parse_short(const char *text, size_t length, double *size)
{
    uint32_t head, tail;
    memcpy(&head, text, sizeof head);
    memcpy(&tail, text + length - sizeof tail, sizeof tail);
    uint64_t word = (uint64_t)(GUINT32_FROM_LE(head) ^ 0x30303030U) << (64 - 8 * length) |
                    (uint64_t)(GUINT32_FROM_LE(tail) ^ 0x30303030U) << 32;
    uint64_t others = other_than_digits(word);
    int decimals = 0;
    if (others) {
        decimals = __builtin_clzll(others) / 8;
        if ((others & (others - 1)) || text[length - 1 - decimals] != '.')
            return false;
        uint64_t before = (others >> 7) - 1;
        word = (word & before) << 8 | (word & ~before << 8);
    }
    *size = join_eight(word) / powers_of_ten[decimals];
    return true;
}

/* Without a branch, since signs follow no pattern. */
static inline double with_sign(double size, char first)
{
    static const double signs[] = {1, -1};
    return size * signs[first == '-'];
}

static inline size_t sign_length(const char *text, size_t length)
{
    return length ? (*text == '-') | (*text == '+') : 0;
}

/* Apart, so that short numbers do not pay for its registers. */
__attribute__((noinline)) const char *decimal_take(const char *text, const char *end, double *value)
{
    const char *first = text + sign_length(text, (size_t)(end - text));
    uint64_t digits = 0;
    const char *at = take_digits(first, end, &digits);
    int64_t count = at - first, decimals = 0, exponent = 0;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = take_many_digits(fraction, end, &digits);
        decimals = at - fraction;
        count += decimals;
    }
    if (count == 0 || (at < end && (*at == 'e' || *at == 'E') && !(at = take_exponent(at, end, &exponent))))
        return NULL;
    for (; count > MOST_DIGITS && (*first == '0' || *first == '.'); first++)
        count -= *first == '0';
    decimals -= exponent;
    if (count > MOST_DIGITS || decimals < 0 || decimals > MOST_DECIMALS)
        return parse_slowly(text, (size_t)(at - text), value) ? at : NULL;
    *value = with_sign(from_digits(digits, (int)decimals), *text);
    return at;
}

bool decimal_parse(const char *text, size_t length, double *value)
{
    size_t sign = sign_length(text, length);
    double size;
    if (length - sign >= 4 && length - sign <= 8 && parse_short(text + sign, length - sign, &size))
        size = with_sign(size, *text);
    else if (!length || decimal_take(text, text + length, &size) != text + length)
        return false;
    *value = size;
    return true;
}

/* Whether the integer arithmetic below covers it. */
static inline bool is_usual(double size)
{
    return size >= 1e-7 && size < 1e15;
}

/* The power of ten of its first digit. */
static inline int leading_power(double size)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    int next = ((((int)(bits >> 52) - 1023) * 1233) >> 12) + 1;
    return next - (next >= 0 ? size < powers_of_ten[next] : size * powers_of_ten[-next] < 1);
}

/* size * 10^decimals, rounded. */
static inline uint64_t to_digits(double size, int decimals)
{
    uint64_t bits, implicit = UINT64_C(1) << 52;
    memcpy(&bits, &size, sizeof bits);
    unsigned __int128 product =
        (unsigned __int128)((bits & (implicit - 1)) | implicit) * powers_of_five[decimals];
    int shift = 1075 - (int)(bits >> 52) - decimals;
    return shift <= 0 ? (uint64_t)(product << -shift) : (uint64_t)(((product >> (shift - 1)) + 1) >> 1);
}

/* Eight digits at once, by halving in the lanes of one word. The first is in the lowest byte. */
G_ALWAYS_INLINE static inline uint64_t split_eight(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007fU;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;
    return tens | (twos - 10 * tens) << 8;
}

static inline void put_digits(char *at, uint64_t word)
{
    word = GUINT64_TO_LE(word | 0x3030303030303030U);
    memcpy(at, &word, sizeof word);
}

static inline void put_eight(char *at, uint32_t value)
{
    put_digits(at, split_eight(value));
}

/* Writes digits / 10^decimals, with at most 24 decimals. */
static size_t write_digits(bool negative, uint64_t digits, int decimals, char *text)
{
    /* Copies of a fixed size are faster, so there is slack after the digits and in the text. */
    char padded[64] = "00000000";
    put_eight(padded + 8, (uint32_t)(digits / 10000000000000000U));
    put_eight(padded + 16, (uint32_t)(digits / 100000000 % 100000000));
    put_eight(padded + 24, (uint32_t)(digits % 100000000));
    int count = (64 - __builtin_clzll(digits | 1)) * 1233 >> 12;
    count += digits >= powers_of_five[count] << count;
    int whole = MAX(count - decimals, 1), kept = decimals;
    const char *point = padded + 32 - decimals;
    while (kept && point[kept - 1] == '0')
        kept--;
    *text = '-';
    char *at = text + negative;
    memcpy(at, point - whole, 20);
    at[whole] = '.';
    memcpy(at + whole + 1, point, 24);
    return (size_t)negative + whole + (kept ? kept + 1 : 0);
}

size_t decimal_write_integer(int64_t value, char text[DECIMAL_TEXT_SIZE])
{
    return write_digits(value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0, text);
}

static inline size_t write_thousandths(bool negative, uint64_t thousandths, char *text)
{
    if (thousandths >= 100000000)
        return write_digits(negative, thousandths, 3, text);
    uint64_t word;
    put_eight((char *)&word, (uint32_t)thousandths);
    word = GUINT64_FROM_LE(word);
    /* The first digit is in the lowest byte, and the fifth, which counts the ones, is always written. */
    uint64_t significant = (word ^ 0x3030303030303030U) | UINT64_C(1) << 32;
    int zeros = __builtin_ctzll(significant) / 8, decimals = 3 - __builtin_clzll(significant) / 8;
    uint64_t whole = GUINT64_TO_LE(word >> 8 * zeros), fraction = GUINT64_TO_LE(word >> 40 << 8 | '.');
    *text = '-';
    memcpy(text + negative, &whole, sizeof whole);
    memcpy(text + negative + 5 - zeros, &fraction, sizeof fraction);
    return (size_t)negative + 5 - zeros + decimals + (decimals > 0);
}

static size_t write_shortest(double value, bool is_float, char *text)
{
    double size = fabs(value);
    int most = is_float ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    if (size == 0)
        return write_digits(signbit(value), 0, 0, text);
    /* Most measurements have few decimals, and no other number of 15 digits or fewer reads as they do. */
    uint64_t thousandths = !is_float && size < 1e11 ? (uint64_t)(int64_t)(size * 1000 + 0.5) : 0;
    if ((double)(int64_t)thousandths / 1000 == size)
        return write_thousandths(value < 0, thousandths, text);
    for (int count = is_float ? FLT_DIG : DBL_DIG;; count++) {
        if (is_usual(size)) {
            int decimals = MAX(count - 1 - leading_power(size), 0);
            uint64_t digits = to_digits(size, decimals);
            double back = from_digits(digits, decimals);
            if (count == most || (is_float ? (float)back : back) == size)
                return write_digits(value < 0, digits, decimals, text);
        } else {
            int length = snprintf(text, DECIMAL_TEXT_SIZE, "%.*g", count, value);
            double back = strtod(text, NULL);
            if (count == most || (is_float ? (float)back : back) == value)
                return (size_t)length;
        }
    }
}

size_t decimal_write_exact(double value, char text[DECIMAL_TEXT_SIZE])
{
    return write_shortest(value, false, text);
}

size_t decimal_write_float(float value, char text[DECIMAL_TEXT_SIZE])
{
    return write_shortest(value, true, text);
}

/* The numbers of an embedding are nearly all small. Each has one whole digit and at most 15 decimals then,
 * which doubles can find for many at once. */
enum { FLOATS_AT_ONCE = 64 };

G_ALWAYS_INLINE static inline bool is_small(float size)
{
    return (size >= 1.1e-7F) & (size < 9);
}

/* The 16 digits of each small value, as two words of split_eight. GCC vectorises these loops only apart. */
VECTORISED static void split_small(const float *values, size_t count, uint64_t *heads, uint64_t *tails)
{
    static const double strides[] = {1e4, 1e2, 1e1};
    double sizes[FLOATS_AT_ONCE], scales[FLOATS_AT_ONCE], fixed[FLOATS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        sizes[i] = is_small(fabsf(values[i])) ? fabsf(values[i]) : 1;
        scales[i] = 1e8;
    }
    /* Each scale comes to leave nine whole digits, which always read back. */
    for (size_t s = 0; s < G_N_ELEMENTS(strides); s++)
        for (size_t i = 0; i < count; i++)
            scales[i] *= sizes[i] * scales[i] * strides[s] < 1e9 ? strides[s] : 1;
    for (size_t i = 0; i < count; i++)
        fixed[i] = (int32_t)(sizes[i] * scales[i] + 0.5);
    for (int dropped = 1; dropped <= FLT_DECIMAL_DIG - FLT_DIG; dropped++)
        for (size_t i = 0; i < count; i++) {
            double unit = powers_of_ten[dropped];
            double fewer = (int32_t)(sizes[i] * scales[i] / unit + 0.5) * unit, more = fixed[i];
            fixed[i] = (float)(fewer / scales[i]) == (float)sizes[i] ? fewer : more;
        }
    for (size_t i = 0; i < count; i++) {
        double digits = fixed[i] * (1e15 / scales[i]);
        int32_t head = (int32_t)(digits / 1e8);
        heads[i] = split_eight((uint32_t)head);
        tails[i] = split_eight((uint32_t)(int32_t)(digits - head * 1e8));
    }
}

static inline size_t write_small(bool negative, uint64_t head, uint64_t tail, char *text)
{
    *text = '-';
    char *at = text + negative;
    put_digits(at + 1, head);
    put_digits(at + 9, tail);
    at[0] = (char)('0' + (head & UINT8_MAX));
    at[1] = '.';
    int count = (tail ? 16 : 8) - __builtin_clzll(tail ?: head) / 8;
    return (size_t)negative + count + (count > 1);
}

size_t decimal_write_floats(const float *values, size_t count, char *text)
{
    char *at = text;
    uint64_t heads[FLOATS_AT_ONCE], tails[FLOATS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        size_t k = i % FLOATS_AT_ONCE;
        if (k == 0)
            split_small(values + i, MIN(count - i, FLOATS_AT_ONCE), heads, tails);
        at += is_small(fabsf(values[i])) ? write_small(values[i] < 0, heads[k], tails[k], at)
                                         : decimal_write_float(values[i], at);
        *at++ = ',';
    }
    return (size_t)(at - text) - (count > 0);
}

size_t decimal_write_rounded(double value, int digits, int decimals, char text[DECIMAL_TEXT_SIZE])
{
    double size = fabs(value);
    if (size == 0 || size >= 1e14)
        return decimal_write_exact(size == 0 ? 0 : value, text);
    if (!is_usual(size))
        return (size_t)snprintf(text, DECIMAL_TEXT_SIZE, "%.*g", digits, value);
    decimals = MAX(decimals, digits - 1 - leading_power(size));
    return write_digits(value < 0, to_digits(size, decimals), decimals, text);
}
