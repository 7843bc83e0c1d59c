#include "core/models/mixer/attention.h"

/* Adds to shares[count] one router's weights, which leave a part to a token of zeros. */
static void attend(const Network *network, const float *tokens, size_t count, double *shares)
{
    size_t width = news_token_width(&network->design);
    float scores[DOCUMENT_TOKENS_MOST + 1] = {0};
    for (size_t t = 0; t < count; t++)
        scores[t] =
            kernel_dot(weights_values(&network->weights, network->router.token), tokens + t * width, width);
    kernel_softmax(scores, scores, count + 1, 1);
    for (size_t t = 0; t < count; t++)
        shares[t] += scores[t];
}

static void explain_origin(const Mixer *mixer, const News *news, const Explanation *explanation,
                           size_t position)
{
    const Design *design = &mixer->networks->design;
    const Panel *panel = explanation->panel;
    const Origin *origin = &explanation->origins[position];
    g_autofree float *scratch = g_new(float, 1 + design->components);
    g_autofree float *tokens = g_new(float, (DOCUMENT_TOKENS_MOST * news_token_width(design)));
    size_t count = news_tokens(news, design, panel, origin, scratch, tokens);
    double shares[DOCUMENT_TOKENS_MOST] = {0};
    for (size_t m = 0; m < mixer->members; m++)
        attend(&mixer->networks[m], tokens, count, shares);
    if (!design->by_step) {
        const Document *documents[DOCUMENT_TOKENS_MOST];
        documents_nearest(panel, origin, design->window.lookback, documents);
        for (size_t t = 0; t < count; t++)
            explain_attention(explanation, position, documents[t], shares[t]);
        return;
    }
    NewsSteps near = news_steps_near(panel, origin, design->window);
    for (size_t t = 0; t < count; t++) {
        DocumentShelf step = near.steps[t].documents;
        for (size_t d = 0; d < step.count; d++)
            explain_attention(explanation, position, step.entries[d].document,
                              shares[t] / (double)(mixer->members * step.count));
    }
}

bool mixer_explain_attention(const Mixer *mixer, const Explanation *explanation, GError **error)
{
    const Design *design = &mixer->networks->design;
    if (!design->components || !explanation->attention || explanation->count == 0)
        return true;
    g_auto(News) news = {0};
    if (!news_start(&news, design, &mixer->basis, explanation->panel, explanation->origins,
                    explanation->count, error))
        return false;
    for (size_t position = 0; position < explanation->count; position++)
        explain_origin(mixer, &news, explanation, position);
    return true;
}
