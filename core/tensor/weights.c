#include "core/tensor/weights.h"

#include "core/base/random.h"
#include "core/tensor/kernels.h"

size_t weights_add(Weights *weights, Parameter parameter)
{
    parameter.offset = weights->size;
    weights->size += floats_in_whole_lines(shape_size(parameter.shape));
    weights->parameters = g_renew(Parameter, weights->parameters, weights->count + 1);
    weights->parameters[weights->count] = parameter;
    return weights->count++;
}

bool weights_draw(Weights *weights, uint64_t seed, GError **error)
{
    if (!floats_take(&weights->block, weights->size, error))
        return false;
    for (size_t p = 0; p < weights->count; p++) {
        const Parameter *parameter = &weights->parameters[p];
        Random random = random_stream(seed, p);
        float *values = weights_values(weights, p);
        for (size_t i = 0; i < shape_size(parameter->shape); i++)
            values[i] = parameter->centre + parameter->spread * (float)(2 * random_uniform(&random) - 1);
        for (size_t i = 0; i < parameter->raised.count; i++)
            values[parameter->raised.first + i] +=
                parameter->raised.most * (float)(i + 1) / (float)parameter->raised.count;
    }
    return true;
}

void weights_transfer(Archive *archive, Weights *weights)
{
    size_t size = weights->size;
    archive_count(archive, &size);
    if (!archive_require(archive, size == weights->size))
        return;
    if (archive->loading && !archive_require(archive, floats_take(&weights->block, size, NULL)))
        return;
    archive_raw(archive, weights->block.data, size * sizeof(float));
    archive_require(archive, kernel_all_finite(weights->block.data, size));
}

void weights_clear(Weights *weights)
{
    g_free(weights->parameters);
    floats_clear(&weights->block);
    *weights = (Weights){0};
}
