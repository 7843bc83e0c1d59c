#include "core/models/arima/regression.h"

#include <glib.h>
#include <string.h>

#include "core/base/statistics.h"
#include "core/models/arima/filter.h"

/* Replaces each of rows[height][count] with its innovations, and returns their length. */
static size_t whiten_rows(const ArimaForm *form, const double *values, double *rows, size_t height,
                          size_t count)
{
    bool gapped = has_gaps(values, count);
    size_t length = count;
    for (size_t r = 0; r < height && !gapped; r++)
        length = form_difference(form, rows + r * count, count);
    Arma arma;
    arma_expand(form, NULL, &arma);
    LANES_AUTO Lanes *work = lanes_new(length);
    for (size_t first = 0; first < height; first += LANES) {
        size_t lanes = MIN(LANES, height - first);
        for (size_t t = 0; t < length; t++) {
            work[t] = (Lanes){0} + 0 * values[t]; /* NaN at a gap */
            for (size_t lane = 0; lane < lanes; lane++)
                work[t][lane] += rows[(first + lane) * count + t];
        }
        filter_whiten(gapped ? FILTER_GAPPED : FILTER_EXACT, form, &arma, 1, work, length, &(Whitened){0});
        for (size_t t = 0; t < length; t++)
            for (size_t lane = 0; lane < lanes; lane++)
                rows[(first + lane) * count + t] = work[t][lane];
    }
    return length;
}

void arima_regress(ArimaForm *form, const double *values, size_t count, const double *columns, size_t width,
                   double *coefficients)
{
    size_t size = form->constants + width;
    g_autofree double *rows = g_new0(double, (size + 1) * count);
    double *target = rows + size * count;
    form_add_ramp(form, (double)form->constants, 0, count, rows);
    memcpy(rows + form->constants * count, columns, width * count * sizeof *rows);
    memcpy(target, values, count * sizeof *rows);
    size_t length = whiten_rows(form, values, rows, size + 1, count);
    g_autofree double *matrix = g_new(double, (size + 1) * size);
    double *solution = matrix + size * size;
    for (size_t i = 0; i <= size; i++)
        for (size_t j = 0; j < MIN(i + 1, size); j++)
            matrix[i * size + j] = dot_product(rows + i * count, rows + j * count, length);
    solve_normal_equations(matrix, solution, size);
    form->constant = form->constants ? solution[0] : 0;
    memcpy(coefficients, solution + form->constants, width * sizeof *solution);
}
