#include "core/models/mixer/news.h"

bool news_start(News *news, const Design *design, const EmbeddingBasis *basis, const Panel *panel,
                const Origin *origins, size_t count, GError **error)
{
    *news = (News){.basis = basis};
    if (!design->components || !design->by_step)
        return true;
    DocumentReader reader = document_reader_of_basis(basis);
    return origins ? step_tokens_prepare(&news->sums, basis, panel, origins, count, design->window, error)
                   : document_steps_start(&news->sums, &reader, panel, NULL, error);
}

size_t news_tokens(const News *news, const Design *design, const Panel *panel, const Origin *origin,
                   float *scratch, float *tokens)
{
    if (panel->embedding_width != news->basis->width)
        return 0;
    if (!design->by_step)
        return document_tokens(news->basis, panel, origin, design->window.lookback, tokens);
    NewsSteps near = news_steps_near(panel, origin, design->window);
    step_tokens(&news->sums, origin, &near, scratch, tokens);
    return near.count;
}

void news_clear(News *news)
{
    document_steps_clear(&news->sums);
}
