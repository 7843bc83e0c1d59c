/* A packing is a Header, and then `width` bits for each value, from the lowest bit of the first byte on and
 * filled up to a whole byte with zeros. Those bits are an unsigned integer k, and the value is the float64
 * quotient (least + k) / 10^decimals. */
#include "storage/packing.h"

#include <math.h>
#include <string.h>

#include "core/base/simd.h"
#include "storage/chunk_rows.h"

/* Any sum or difference of two such integers is exact as a double, and fits a word at any bit of a byte. */
#define LARGEST_DIGITS 0x1p50
#define MOST_WIDTH 52

typedef struct __attribute__((packed)) {
    uint8_t decimals, width;
    int64_t least;
} Header;

static const double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Adding 0 turns -0 into 0, as storing an integer does. */
static inline double digits_of(double value, double power)
{
    return rint(value * power) + 0.0;
}

static inline bool comes_back(double value, double power)
{
    double digits = digits_of(value, power);
    return (fabs(digits) <= LARGEST_DIGITS) & (bits_of(digits / power) == bits_of(value));
}

typedef struct {
    size_t misfit;      /* the first value that does not come back, or the count */
    double least, most; /* of the digits */
} Scaling;

VECTORISED static Scaling scale(const double *values, size_t count, double power, double *digits)
{
    size_t misfit = count;
    double least = INFINITY, most = -INFINITY;
#pragma omp simd reduction(min : misfit, least) reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        size_t place = comes_back(values[i], power) ? count : i;
        digits[i] = digits_of(values[i], power);
        misfit = MIN(misfit, place);
        least = MIN(least, digits[i]);
        most = MAX(most, digits[i]);
    }
    return (Scaling){misfit, least, most};
}

/* Finds the fewest decimals that serve all the values, and their `digits` with those. */
static bool choose_header(const double *values, size_t count, double *digits, Header *header)
{
    Scaling scaling = {0};
    size_t decimals = 0;
    for (; scaling.misfit < count; scaling = scale(values, count, powers_of_ten[decimals], digits))
        while (!comes_back(values[scaling.misfit], powers_of_ten[decimals]))
            if (++decimals == G_N_ELEMENTS(powers_of_ten))
                return false;
    uint64_t range = (uint64_t)(scaling.most - scaling.least);
    *header = (Header){decimals, range ? 64 - __builtin_clzll(range) : 0, (int64_t)scaling.least};
    return true;
}

static size_t size_of(Header header, size_t count)
{
    return sizeof header + (count * header.width + 7) / 8;
}

size_t packing_encode(const double *values, size_t count, char *packed)
{
    double digits[CHUNK_POINTS];
    Header header;
    g_assert(count <= CHUNK_POINTS);
    /* The last word that is written reaches past the end. */
    if (!choose_header(values, count, digits, &header) ||
        size_of(header, count) + sizeof(uint64_t) > count * sizeof *values)
        return 0;
    char *at = mempcpy(packed, &header, sizeof header);
    uint64_t word = 0;
    for (size_t i = 0, filled = 0; i < count; i++) {
        word |= (uint64_t)((int64_t)digits[i] - header.least) << filled;
        memcpy(at, &word, sizeof word);
        filled += header.width;
        at += filled / 8;
        word >>= filled / 8 * 8;
        filled %= 8;
    }
    return size_of(header, count);
}

size_t packing_shorten(char *packed, size_t *count, size_t room)
{
    Header header;
    memcpy(&header, packed, sizeof header);
    *count = (room - sizeof header) * 8 / header.width;
    size_t size = size_of(header, *count), spare = -(*count * header.width) % 8;
    packed[size - 1] = (char)(packed[size - 1] & 0xff >> spare);
    return size;
}

VECTORISED static void unscale(double *values, size_t count, double least, double power)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (least + values[i]) / power;
}

bool packing_decode(const char *packed, size_t size, size_t count, double *values)
{
    Header header;
    if (size < sizeof header || count > CHUNK_POINTS)
        return false;
    memcpy(&header, packed, sizeof header);
    if (header.decimals >= G_N_ELEMENTS(powers_of_ten) || header.width > MOST_WIDTH ||
        size != size_of(header, count))
        return false;
    /* A copy, so that a whole word can be read from the last byte on. */
    char bits[CHUNK_POINTS * sizeof *values];
    memset(mempcpy(bits, packed + sizeof header, size - sizeof header), 0, sizeof(uint64_t));
    uint64_t mask = (UINT64_C(1) << header.width) - 1;
    for (size_t i = 0, bit = 0; i < count; i++, bit += header.width) {
        uint64_t word;
        memcpy(&word, bits + bit / 8, sizeof word);
        values[i] = (double)(int64_t)(word >> bit % 8 & mask);
    }
    unscale(values, count, (double)header.least, powers_of_ten[header.decimals]);
    return true;
}
