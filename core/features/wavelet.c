#include "core/features/wavelet.h"

#include <stdbool.h>
#include <string.h>

#include "core/base/simd.h"

/* Daubechies' scaling filters. The matching detail filter is the same one reversed, with every other sign
 * turned. */
static const float SCALING[WAVELET_MOST_ORDER][2 * WAVELET_MOST_ORDER] = {
    {0.707106781F, 0.707106781F},
    {0.482962913F, 0.836516304F, 0.224143868F, -0.129409523F},
    {0.332670553F, 0.806891509F, 0.459877502F, -0.13501102F, -0.0854412739F, 0.0352262919F},
    {0.230377813F, 0.714846571F, 0.630880768F, -0.0279837694F, -0.187034812F, 0.0308413818F, 0.0328830117F,
     -0.0105974018F},
    {0.160102398F, 0.60382927F, 0.724308528F, 0.138428146F, -0.242294887F, -0.0322448696F, 0.0775714938F,
     -0.00624149021F, -0.012580752F, 0.00333572529F},
    {0.111540743F, 0.49462389F, 0.751133908F, 0.315250352F, -0.226264694F, -0.129766868F, 0.0975016056F,
     0.0275228655F, -0.0315820393F, 0.000553842201F, 0.00477725751F, -0.00107730109F},
};

Wavelet wavelet_plan(size_t order, size_t levels, size_t length)
{
    Wavelet wavelet = {order, levels, length, .scratch = 2 * (length + 4 * order)};
    size_t size = length;
    for (size_t band = levels; band > 0; band--)
        size = wavelet.sizes[band] = (size + 2 * order - 1) / 2;
    wavelet.sizes[0] = size;
    for (size_t band = 0; band <= levels; band++) {
        wavelet.offsets[band] = wavelet.total;
        wavelet.total += wavelet.sizes[band];
    }
    return wavelet;
}

/* How many values the level that gives this detail band splits. */
static size_t size_above(const Wavelet *wavelet, size_t band)
{
    return band == wavelet->levels ? wavelet->length : wavelet->sizes[band + 1];
}

/* Writes values[count] with `margin` more before them and one more than that after: mirrored, or zeros. */
static void pad(const float *values, size_t count, size_t margin, bool mirrors, float *padded)
{
    memcpy(padded + margin, values, count * sizeof *values);
    /* Going outwards, a row shorter than the margin finds its own reflection to mirror again. */
    for (size_t k = 0; k <= margin; k++) {
        padded[margin + count + k] = mirrors ? padded[margin + count - 1 - k] : 0;
        if (k < margin)
            padded[margin - 1 - k] = mirrors ? padded[margin + k] : 0;
    }
}

VECTORISED static void split(size_t order, const float *restrict padded, size_t size, float *restrict smooth,
                             float *restrict detail)
{
    const float *filter = SCALING[order - 1], *last = filter + 2 * order - 1;
    memset(smooth, 0, size * sizeof *smooth);
    memset(detail, 0, size * sizeof *detail);
    for (size_t tap = 0; tap < 2 * order; tap += 2)
        for (size_t k = 0; k < size; k++) {
            float even = padded[2 * k + tap], odd = padded[2 * k + tap + 1];
            smooth[k] += filter[tap] * even + filter[tap + 1] * odd;
            detail[k] += *(last - tap) * even - *(last - tap - 1) * odd;
        }
}

/* Fills out[2 * pairs]. */
VECTORISED static void merge(size_t order, const float *restrict smooth, const float *restrict detail,
                             size_t pairs, float *restrict out)
{
    const float *filter = SCALING[order - 1], *last = filter + 2 * order - 1;
    memset(out, 0, 2 * pairs * sizeof *out);
    for (size_t tap = 0; tap < 2 * order; tap += 2) {
        size_t shift = order - 1 - tap / 2;
        for (size_t k = 0; k < pairs; k++) {
            out[2 * k] += filter[tap] * smooth[k + shift] + *(last - tap) * detail[k + shift];
            out[2 * k + 1] += filter[tap + 1] * smooth[k + shift] - *(last - tap - 1) * detail[k + shift];
        }
    }
}

/* Each level leaves its smooth half at the start of the coefficients, where the coarser bands will fit. */
static void analyse(const Wavelet *wavelet, const float *row, bool mirrors, float *coefficients,
                    float *scratch)
{
    if (wavelet->levels == 0)
        memcpy(coefficients, row, wavelet->length * sizeof *row);
    for (size_t band = wavelet->levels; band > 0; band--) {
        pad(band == wavelet->levels ? row : coefficients, size_above(wavelet, band), 2 * wavelet->order - 2,
            mirrors, scratch);
        split(wavelet->order, scratch, wavelet->sizes[band], coefficients,
              coefficients + wavelet->offsets[band]);
    }
}

void wavelet_forward(const Wavelet *wavelet, const float *row, float *coefficients, float *scratch)
{
    analyse(wavelet, row, true, coefficients, scratch);
}

void wavelet_inverse_adjoint(const Wavelet *wavelet, const float *row, float *coefficients, float *scratch)
{
    analyse(wavelet, row, false, coefficients, scratch);
}

void wavelet_inverse(const Wavelet *wavelet, const float *coefficients, float *row, float *scratch)
{
    const float *smooth = coefficients;
    for (size_t band = 1; band <= wavelet->levels; band++) {
        float *out = scratch + band % 2 * (wavelet->scratch / 2);
        merge(wavelet->order, smooth, coefficients + wavelet->offsets[band],
              (size_above(wavelet, band) + 1) / 2, out);
        smooth = out;
    }
    memcpy(row, smooth, wavelet->length * sizeof *row);
}
