/* MixHop: H(0) = z and H(i) = RETAINED z + (1 - RETAINED) Q H(i - 1) for each direction's operator Q, and a
 * linear map of them all. A few samples at a time go through every stage, while they are in the cache; the
 * backward pass computes their states again, which is faster than keeping them. */
#include <string.h>

#include "core/models/waveform/band_ops.h"
#include "core/models/waveform/graph.h"
#include "core/tensor/wide.h"

#define RETAINED 0.05F
enum { Z, RESIDUAL, WEIGHT, BIAS, OPERATORS };
enum { GROUP = 4, CHUNK_FLOATS = 4096, BLOCK = 192 };

typedef struct {
    const Tensor *self;
    size_t channels, width, rows; /* width is the floats of a row */
    size_t hops, planes;          /* plane 0 is z; the hops of each direction follow */
    size_t chunk;                 /* rows taken at once */
    size_t first, count;          /* the rows under way */
    float *maps;                  /* [planes][channels][channels], then the bias */
    float *dmaps;                 /* likewise */
    float *states;                /* of the rows under way: the planes after the first, and a spare */
} Mix;

static size_t maps_size(const Mix *mix)
{
    return floats_in_whole_lines((mix->planes * mix->channels + 1) * mix->channels);
}

static Mix sizes_of(const Tensor *self)
{
    const Tensor *operators = self->inputs[OPERATORS];
    Shape z = self->inputs[Z]->shape;
    size_t series = operators ? operators->inputs[0]->shape.middle : 1;
    Mix mix = {.self = self, .channels = z.inner, .width = z.middle * z.inner, .rows = z.outer};
    mix.hops = operators ? self->inputs[WEIGHT]->shape.middle - 1 : 0;
    mix.planes = 1 + WAVE_DIRECTIONS * mix.hops;
    mix.chunk = MIN(mix.rows, series * MAX(1, CHUNK_FLOATS / (series * mix.width)));
    return mix;
}

static Mix mix_of(const Tensor *self)
{
    Mix mix = sizes_of(self);
    mix.maps = self->scratch;
    mix.dmaps = mix.maps + maps_size(&mix);
    mix.states = mix.dmaps + maps_size(&mix);
    return mix;
}

static size_t plane_of(const Mix *mix, size_t direction, size_t hop)
{
    return hop == 0 || mix->hops == 0 ? 0 : direction * mix->hops + hop;
}

/* The rows under way, as [positions, channels]. */
static Matrix chunk_of(const Mix *mix, float *data)
{
    return matrix_of(data + mix->first * mix->width, mix->count * mix->width / mix->channels, mix->channels);
}

static Matrix state_of(const Mix *mix, size_t plane)
{
    Matrix state = chunk_of(mix, mix->self->inputs[Z]->value);

    if (plane > 0)
        state.data = mix->states + (plane - 1) * mix->count * mix->width;
    return state;
}

static Matrix map_of(const Mix *mix, float *maps, size_t plane)
{
    return matrix_of(maps + plane * mix->channels * mix->channels, mix->channels, mix->channels);
}

static float *bias_of(const Mix *mix, float *maps)
{
    return map_of(mix, maps, mix->planes).data;
}

static void add_either_way(float *merged, float *parameter, size_t at, size_t count, bool back)
{
    if (parameter)
        kernel_add_scaled(back ? parameter + at : merged, back ? merged : parameter + at, 1, count);
}

/* Maps that read the same plane are added into one, as are the biases. Their gradients go the other way. */
static void merge_maps(const Mix *mix, float *maps, float *weight, float *bias, bool back)
{
    Shape shape = mix->self->inputs[WEIGHT]->shape;
    for (size_t direction = 0; direction < shape.outer; direction++) {
        for (size_t hop = 0; hop < shape.middle; hop++)
            add_either_way(map_of(mix, maps, plane_of(mix, direction, hop)).data, weight,
                           (direction * shape.middle + hop) * shape.inner, shape.inner, back);
        add_either_way(bias_of(mix, maps), bias, direction * mix->channels, mix->channels, back);
    }
}

/* The entries of an operator's row are taken a few at a time. Places left over have a factor of 0. */
typedef struct {
    const float *rows[GROUP];
    float factors[GROUP];
    size_t count;
} Group;

/* `entries` tells where each entry's value is, or is NULL if that is in its own place. */
FAST_INLINE Group group_of(const WaveOperator *pattern, size_t first, size_t end, const float *values,
                           const uint32_t *entries, const float *sample, size_t width)
{
    Group group = {.count = MIN(GROUP, end - first)};
    for (size_t j = 0; j < GROUP; j++) {
        size_t e = MIN(first + j, end - 1);
        group.rows[j] = sample + pattern->columns[e] * width;
        group.factors[j] = j < group.count ? (1 - RETAINED) * values[entries ? entries[e] : e] : 0;
    }
    return group;
}

FAST_INLINE float group_sum(const Group *group, size_t i)
{
    return group->factors[0] * group->rows[0][i] + group->factors[1] * group->rows[1][i] +
           group->factors[2] * group->rows[2][i] + group->factors[3] * group->rows[3][i];
}

/* One hop of one sample. */
VECTORISED static void propagate(const WaveOperator *q, float *next, const float *state, const float *z,
                                 size_t width)
{
    for (size_t v = 0; v < q->series; v++) {
        float *out = next + v * width, share = RETAINED;
        const float *base = z + v * width;
        for (size_t e = q->starts[v]; e < q->starts[v + 1]; e += GROUP, base = out, share = 1) {
            Group group = group_of(q, e, q->starts[v + 1], q->values, NULL, state, width);
#pragma omp simd
            for (size_t i = 0; i < width; i++)
                out[i] = share * base[i] + group_sum(&group, i);
        }
    }
}

/* Adds to the gradients of the state and of q's entries. The other direction has the pattern of q^T. */
VECTORISED static void propagate_backward(const WaveOperator *q, const WaveOperator *other, float *dstate,
                                          const float *state, const float *dnext, size_t width)
{
    for (size_t w = 0; w < q->series; w++) {
        float *out = dstate + w * width;
        const float *own = state + w * width;
        for (size_t e = other->starts[w]; e < other->starts[w + 1]; e += GROUP) {
            Group group = group_of(other, e, other->starts[w + 1], q->values, other->twins, dnext, width);
            float a = 0, b = 0, c = 0, d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
            for (size_t i = 0; i < width; i++) {
                a += own[i] * group.rows[0][i];
                b += own[i] * group.rows[1][i];
                c += own[i] * group.rows[2][i];
                d += own[i] * group.rows[3][i];
                out[i] += group_sum(&group, i);
            }
            const float dots[GROUP] = {a, b, c, d};
            for (size_t j = 0; q->gradients && j < group.count; j++)
                q->gradients[other->twins[e + j]] += (1 - RETAINED) * dots[j];
        }
    }
}

static void hop_forward(const Mix *mix, size_t direction, size_t hop)
{
    WaveOperator q = wave_operator_of(mix->self->inputs[OPERATORS], direction);
    float *next = state_of(mix, plane_of(mix, direction, hop)).data;
    const float *state = state_of(mix, plane_of(mix, direction, hop - 1)).data, *z = state_of(mix, 0).data;
    for (size_t at = 0; at < mix->count * mix->width; at += q.series * mix->width)
        propagate(&q, next + at, state + at, z + at, mix->width);
}

static void find_states(const Mix *mix)
{
    for (size_t direction = 0; direction < WAVE_DIRECTIONS; direction++)
        for (size_t hop = 1; hop <= mix->hops; hop++)
            hop_forward(mix, direction, hop);
}

/* Where a row's newest positions start in the residual. */
static size_t residual_offset(const Mix *mix, size_t row)
{
    return (row + 1) * (shape_size(mix->self->inputs[RESIDUAL]->shape) / mix->rows) - mix->width;
}

static void forward(Tensor *self)
{
    Mix mix = mix_of(self);
    memset(mix.maps, 0, maps_size(&mix) * sizeof(float));
    merge_maps(&mix, mix.maps, self->inputs[WEIGHT]->value, self->inputs[BIAS]->value, false);
    for (; mix.first < mix.rows; mix.first += mix.chunk) {
        mix.count = MIN(mix.chunk, mix.rows - mix.first);
        find_states(&mix);
        for (size_t row = mix.first; row < mix.first + mix.count; row++)
            memcpy(self->value + row * mix.width, self->inputs[RESIDUAL]->value + residual_offset(&mix, row),
                   mix.width * sizeof(float));
        Matrix y = chunk_of(&mix, self->value);
        for (size_t first = 0; first < y.rows; first += BLOCK)
            for (size_t plane = 0, rows = MIN(BLOCK, y.rows - first); plane < mix.planes; plane++)
                wave_multiply(matrix_rows(y, first, rows), matrix_rows(state_of(&mix, plane), first, rows),
                              map_of(&mix, mix.maps, plane), true, plane ? NULL : bias_of(&mix, mix.maps));
    }
}

/* By now the maps are transposed. A state's gradient takes the place of the state after it, which is no
 * longer needed; the last takes the spare plane. */
static void direction_backward(const Mix *mix, size_t direction, Matrix dy, Matrix dz)
{
    const Tensor *operators = mix->self->inputs[OPERATORS];
    WaveOperator q = wave_operator_of(operators, direction), other = wave_operator_of(operators, !direction);
    size_t size = mix->count * mix->width, last = plane_of(mix, direction, mix->hops);
    Matrix dnext = state_of(mix, mix->planes);
    wave_multiply(dnext, dy, map_of(mix, mix->maps, last), false, NULL);
    for (size_t hop = mix->hops; hop > 0; hop--) {
        size_t plane = plane_of(mix, direction, hop - 1);
        Matrix dstate = plane ? state_of(mix, plane + 1) : dz;
        if (plane)
            wave_multiply(dstate, dy, map_of(mix, mix->maps, plane), false, NULL);
        kernel_add_scaled(dz.data, dnext.data, RETAINED, size);
        for (size_t at = 0; at < size; at += q.series * mix->width)
            propagate_backward(&q, &other, dstate.data + at, state_of(mix, plane).data + at, dnext.data + at,
                               mix->width);
        dnext = dstate;
    }
}

static void transpose_maps(const Mix *mix)
{
    memcpy(mix->dmaps, mix->maps, maps_size(mix) * sizeof(float));
    for (size_t plane = 0; plane < mix->planes; plane++)
        wave_copy_transposed(map_of(mix, mix->maps, plane).data, map_of(mix, mix->dmaps, plane));
}

static void backward(Tensor *self)
{
    Mix mix = mix_of(self);
    transpose_maps(&mix);
    memset(mix.dmaps, 0, maps_size(&mix) * sizeof(float));
    float *dresidual = tensor_gradient(self->inputs[RESIDUAL]);
    bool add_to_z = tensor_reach(self->inputs[Z]);
    if (mix.hops)
        tensor_gradient(self->inputs[OPERATORS]);
    for (; mix.first < mix.rows; mix.first += mix.chunk) {
        mix.count = MIN(mix.chunk, mix.rows - mix.first);
        Matrix dy = chunk_of(&mix, self->gradient), dz = chunk_of(&mix, self->inputs[Z]->gradient);
        for (size_t row = mix.first; dresidual && row < mix.first + mix.count; row++)
            kernel_add_scaled(dresidual + residual_offset(&mix, row), self->gradient + row * mix.width, 1,
                              mix.width);
        if (mix.chunk < mix.rows) /* or they still stand */
            find_states(&mix);
        wide_kernels()->sum_rows(bias_of(&mix, mix.dmaps), dy);
        for (size_t plane = 0; plane < mix.planes; plane++)
            wave_multiply(map_of(&mix, mix.dmaps, plane), matrix_transpose(state_of(&mix, plane)), dy, true,
                          NULL);
        wave_multiply(dz, dy, map_of(&mix, mix.maps, 0), add_to_z, NULL);
        for (size_t direction = 0; mix.hops && direction < WAVE_DIRECTIONS; direction++)
            direction_backward(&mix, direction, dy, dz);
    }
    merge_maps(&mix, mix.dmaps, tensor_gradient(self->inputs[WEIGHT]), tensor_gradient(self->inputs[BIAS]),
               true);
}

Tensor *wave_op_mix(Tape *tape, Tensor *z, Tensor *residual, Dense map, Tensor *operators, size_t width)
{
    static const Op op = {forward, backward};
    size_t size = shape_size(z->shape);
    Tensor tensor = {
        .shape = {1, size / width, width},
        .op = &op,
        .inputs = {z, residual, tape_parameter(tape, map.weight), tape_parameter(tape, map.bias), operators}};
    Mix mix = sizes_of(&tensor);

    tensor.scratch = tape_take(tape, 2 * maps_size(&mix) + mix.planes * mix.chunk * mix.width);
    size_t neighbours = operators ? operators->inputs[0]->shape.inner + 1 : 0;
    double products = (double)size * (double)(mix.planes * mix.channels + (mix.planes - 1) * neighbours);
    Tensor *result = tape_apply(tape, tensor);
    g_assert(result->needs_gradient == z->needs_gradient);
    return wave_charge(tape, products, result);
}
