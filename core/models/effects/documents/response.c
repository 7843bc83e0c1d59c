#include "core/models/effects/documents/response.h"

#include <string.h>

#include "core/base/statistics.h"

enum { LATEST_ONSET = DOCUMENT_LEADS + 32, MOST_SHAPES = 5, HALF_LIVES_KEPT = 6 };
/* What a further shape must explain: in variances of the noise, which the best of the menu reaches by chance
 * less than once in ten, and as a share of all that is explained, below which the ends of the series blur. */
#define LEAST_GAIN 14
#define LEAST_SHARE 0.003
#define UNEXPECTED 0.6F

static const size_t widths[] = {1, 2, 3, 4, 5, 6, 8, 12, 24};
static const float half_lives[] = {1, 2, 4, 8, 16};
enum { BLOCKS = G_N_ELEMENTS(widths), FORMS = BLOCKS + G_N_ELEMENTS(half_lives) + 1 };

/* A lasting shift fades evenly, so that no step sees it end. */
static float form_at(size_t form, size_t since, size_t room)
{
    if (form < BLOCKS)
        return since < widths[form];
    if (form == FORMS - 1)
        return 1 - (float)since / (float)room;
    float halvings = (float)since / half_lives[form - BLOCKS];
    return halvings < HALF_LIVES_KEPT ? exp2f(-halvings) : 0;
}

ResponseMenu response_menu_new(ResponseExtent allowed)
{
    size_t most = (size_t)LATEST_ONSET * FORMS;
    ResponseMenu menu = {0, g_new0(DocumentResponse, most), g_new(float, most), {0, 0}};
    for (size_t onset = allowed.first; onset < MIN(allowed.end, LATEST_ONSET); onset++)
        for (size_t form = 0; form < FORMS; form++) {
            for (size_t lag = onset; lag < allowed.end; lag++)
                menu.shapes[menu.count].at[lag] = form_at(form, lag - onset, allowed.end - onset);
            bool is_prompt = onset == DOCUMENT_LEADS || onset == DOCUMENT_LEADS + 1;
            if (is_prompt && form == 0)
                menu.prompt[onset - DOCUMENT_LEADS] = menu.count;
            menu.odds[menu.count++] = is_prompt && form == 0 ? 1 : UNEXPECTED * (is_prompt ? 1.3F : 1);
        }
    return menu;
}

void response_menu_clear(ResponseMenu *menu)
{
    g_clear_pointer(&menu->shapes, g_free);
    g_clear_pointer(&menu->odds, g_free);
}

void self_products_add(SelfProducts *products, const float *column, size_t count, double weight)
{
    for (size_t lag = 0; lag < MIN(count, DOCUMENT_LAGS); lag++)
        products->apart[lag] += weight * kernel_dot(column, column + lag, count - lag);
}

static double response_product(const DocumentResponse *a, const DocumentResponse *b,
                               const SelfProducts *products)
{
    ResponseExtent rows = response_extent(a), columns = response_extent(b);
    double sum = 0;
    for (size_t i = rows.first; i < rows.end; i++)
        for (size_t j = columns.first; j < columns.end; j++)
            sum += (double)a->at[i] * b->at[j] * products->apart[i > j ? i - j : j - i];
    return sum;
}

double response_energy(const DocumentResponse *response, const SelfProducts *products)
{
    return response_product(response, response, products);
}

/* Forward selection. Row and column `count` of the equations are for the shape on trial. */
typedef struct {
    const double *cross;
    const SelfProducts *products;
    size_t count;
    const DocumentResponse *shapes[MOST_SHAPES];
    double matrix[MOST_SHAPES][MOST_SHAPES], right[MOST_SHAPES], weights[MOST_SHAPES];
} Pursuit;

/* Returns the sum of squares that the shapes explain together. */
static double try_shape(Pursuit *pursuit, const DocumentResponse *shape, double energy)
{
    size_t last = pursuit->count, size = last + 1;
    pursuit->shapes[last] = shape;
    pursuit->right[last] = 0;
    for (size_t lag = 0; lag < DOCUMENT_LAGS; lag++)
        pursuit->right[last] += shape->at[lag] * pursuit->cross[lag];
    for (size_t k = 0; k < last; k++)
        pursuit->matrix[last][k] = response_product(shape, pursuit->shapes[k], pursuit->products);
    pursuit->matrix[last][last] = 1.001 * energy;
    double matrix[MOST_SHAPES * MOST_SHAPES];
    for (size_t i = 0; i < size; i++)
        memcpy(matrix + i * size, pursuit->matrix[i], size * sizeof *matrix);
    memcpy(pursuit->weights, pursuit->right, sizeof pursuit->right);
    solve_normal_equations(matrix, pursuit->weights, size);
    return dot_product(pursuit->weights, pursuit->right, size);
}

static bool sum_shapes(const Pursuit *pursuit, DocumentResponse *response)
{
    DocumentResponse sum = {0};
    for (size_t k = 0; k < pursuit->count; k++)
        kernel_add_scaled(sum.at, pursuit->shapes[k]->at, (float)pursuit->weights[k], DOCUMENT_LAGS);
    float peak = 0;
    for (size_t lag = 0; lag < DOCUMENT_LAGS; lag++)
        peak = fmaxf(peak, fabsf(sum.at[lag]));
    for (size_t lag = 0; lag < DOCUMENT_LAGS && isnormal(peak); lag++)
        response->at[lag] = sum.at[lag] / peak;
    return isnormal(peak);
}

bool response_fit(DocumentResponse *response, const ResponseMenu *menu, const double cross[DOCUMENT_LAGS],
                  const SelfProducts *products, double noise)
{
    g_autofree double *energies = g_new(double, menu->count);
    for (size_t s = 0; s < menu->count; s++)
        energies[s] = response_energy(&menu->shapes[s], products);
    Pursuit pursuit = {.cross = cross, .products = products};
    for (double explained = 0; pursuit.count < MOST_SHAPES; pursuit.count++) {
        size_t best = SIZE_MAX;
        double most =
            pursuit.count ? explained + fmax(LEAST_GAIN * noise, LEAST_SHARE * explained) : -INFINITY;
        for (size_t s = 0; s < menu->count; s++) {
            Pursuit trial = pursuit;
            double doubt = pursuit.count ? 0 : (1 - menu->odds[s]) * LEAST_GAIN * noise;
            double merit = energies[s] > 0 ? try_shape(&trial, &menu->shapes[s], energies[s]) - doubt : NAN;
            best = merit > most ? s : best;
            most = fmax(most, merit);
        }
        if (best == SIZE_MAX)
            break;
        explained = try_shape(&pursuit, &menu->shapes[best], energies[best]);
    }
    return sum_shapes(&pursuit, response);
}

void response_spread(const DocumentResponse *response, float factor, Matrix in, float *out)
{
    enum { FLOATS_AT_ONCE = 8192 };
    ResponseExtent extent = response_extent(response);
    int64_t size = (int64_t)(in.rows * in.columns);
    memset(out, 0, (size_t)size * sizeof *out);
    for (int64_t start = 0; start < size; start += FLOATS_AT_ONCE)
        for (size_t lag = extent.first; lag < extent.end; lag++) {
            int64_t shift = ((int64_t)lag - DOCUMENT_LEADS) * (int64_t)in.columns;
            int64_t from = MAX(start, shift), end = MIN(start + FLOATS_AT_ONCE, size + MIN(shift, 0));
            if (from < end)
                kernel_add_scaled(out + from, in.data + from - shift, factor * response->at[lag],
                                  (size_t)(end - from));
        }
}
