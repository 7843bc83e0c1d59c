/* Every endpoint. Each is defined in the handler file of its resource, and routed in routes.c. */
#pragma once

#include "api/server/request.h"

extern const Endpoint datasets_list_endpoint;     /* GET    /v1/datasets */
extern const Endpoint dataset_get_endpoint;       /* GET    /v1/datasets/{dataset} */
extern const Endpoint dataset_put_endpoint;       /* PUT    /v1/datasets/{dataset} */
extern const Endpoint dataset_delete_endpoint;    /* DELETE /v1/datasets/{dataset} */
extern const Endpoint points_get_endpoint;        /* GET    /v1/datasets/{dataset}/points */
extern const Endpoint points_post_endpoint;       /* POST   /v1/datasets/{dataset}/points */
extern const Endpoint points_delete_endpoint;     /* DELETE /v1/datasets/{dataset}/points */
extern const Endpoint documents_get_endpoint;     /* GET    /v1/datasets/{dataset}/documents */
extern const Endpoint documents_post_endpoint;    /* POST   /v1/datasets/{dataset}/documents */
extern const Endpoint documents_delete_endpoint;  /* DELETE /v1/datasets/{dataset}/documents */
extern const Endpoint attributes_get_endpoint;    /* GET    /v1/datasets/{dataset}/attributes */
extern const Endpoint attributes_post_endpoint;   /* POST   /v1/datasets/{dataset}/attributes */
extern const Endpoint attributes_delete_endpoint; /* DELETE /v1/datasets/{dataset}/attributes */
extern const Endpoint features_get_endpoint;      /* GET    /v1/datasets/{dataset}/features */
extern const Endpoint backup_get_endpoint;        /* GET    /v1/backup */

extern const Endpoint remote_write_endpoint;    /* POST   /v1/datasets/{dataset}/prometheus */
extern const Endpoint influx_write_endpoint;    /* POST   /write */
extern const Endpoint influx_write_v2_endpoint; /* POST   /api/v2/write */
extern const Endpoint influx_query_endpoint;    /* POST   /query */
extern const Endpoint influx_ping_endpoint;     /* GET    /ping */

extern const Endpoint models_list_endpoint;     /* GET    /v1/models */
extern const Endpoint model_get_endpoint;       /* GET    /v1/models/{model} */
extern const Endpoint model_put_endpoint;       /* PUT    /v1/models/{model} */
extern const Endpoint model_delete_endpoint;    /* DELETE /v1/models/{model} */
extern const Endpoint train_post_endpoint;      /* POST   /v1/models/{model}/train */
extern const Endpoint backtest_post_endpoint;   /* POST   /v1/models/{model}/backtest */
extern const Endpoint versions_list_endpoint;   /* GET    /v1/models/{model}/versions */
extern const Endpoint active_put_endpoint;      /* PUT    /v1/models/{model}/active */
extern const Endpoint forecast_get_endpoint;    /* GET    /v1/models/{model}/forecast */
extern const Endpoint forecast_post_endpoint;   /* POST   /v1/models/{model}/forecast */
extern const Endpoint impute_get_endpoint;      /* GET    /v1/models/{model}/impute */
extern const Endpoint impute_post_endpoint;     /* POST   /v1/models/{model}/impute */
extern const Endpoint explain_get_endpoint;     /* GET    /v1/models/{model}/explain */
extern const Endpoint predictions_get_endpoint; /* GET    /v1/models/{model}/predictions */
extern const Endpoint accuracy_get_endpoint;    /* GET    /v1/models/{model}/accuracy */
extern const Endpoint anomalies_get_endpoint;   /* GET    /v1/models/{model}/anomalies */
extern const Endpoint instant_post_endpoint;    /* POST   /v1/forecast */
extern const Endpoint jobs_list_endpoint;       /* GET    /v1/jobs */
extern const Endpoint job_get_endpoint;         /* GET    /v1/jobs/{id} */
extern const Endpoint job_delete_endpoint;      /* DELETE /v1/jobs/{id} */
extern const Endpoint kinds_list_endpoint;      /* GET    /v1/kinds */

extern const Endpoint workers_list_endpoint;   /* GET    /v1/workers */
extern const Endpoint heartbeat_post_endpoint; /* POST   /v1/workers */
extern const Endpoint lease_post_endpoint;     /* POST   /v1/parts/{id}/lease */
extern const Endpoint lease_delete_endpoint;   /* DELETE /v1/leases/{id} */
extern const Endpoint input_get_endpoint;      /* GET    /v1/leases/{id}/input */
extern const Endpoint result_put_endpoint;     /* PUT    /v1/leases/{id}/result */
extern const Endpoint batch_post_endpoint;     /* POST   /v1/leases/{id}/batches */
extern const Endpoint batch_delete_endpoint;   /* DELETE /v1/batches/{id} */
extern const Endpoint turn_post_endpoint;      /* POST   /v1/batches/{id}/turn */
extern const Endpoint collect_post_endpoint;   /* POST   /v1/batches/{id}/collect */

extern const Endpoint index_get_endpoint;     /* GET    / */
extern const Endpoint health_get_endpoint;    /* GET    /healthz */
extern const Endpoint ready_get_endpoint;     /* GET    /readyz */
extern const Endpoint metrics_get_endpoint;   /* GET    /metrics */
extern const Endpoint page_file_get_endpoint; /* GET    /ui/{file} */
extern const Endpoint openapi_get_endpoint;   /* GET    /openapi.yaml */
