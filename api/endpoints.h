/* Every endpoint. Each is defined in the handler file of its resource, and routed in routes.c. */
#pragma once

#include "api/request.h"

#define ENDPOINT extern const Endpoint __attribute__((weak))

ENDPOINT datasets_list_endpoint;     /* GET    /v1/datasets */
ENDPOINT dataset_get_endpoint;       /* GET    /v1/datasets/{dataset} */
ENDPOINT dataset_put_endpoint;       /* PUT    /v1/datasets/{dataset} */
ENDPOINT dataset_delete_endpoint;    /* DELETE /v1/datasets/{dataset} */
ENDPOINT points_get_endpoint;        /* GET    /v1/datasets/{dataset}/points */
ENDPOINT points_post_endpoint;       /* POST   /v1/datasets/{dataset}/points */
ENDPOINT points_delete_endpoint;     /* DELETE /v1/datasets/{dataset}/points */
ENDPOINT documents_get_endpoint;     /* GET    /v1/datasets/{dataset}/documents */
ENDPOINT documents_post_endpoint;    /* POST   /v1/datasets/{dataset}/documents */
ENDPOINT documents_delete_endpoint;  /* DELETE /v1/datasets/{dataset}/documents */
ENDPOINT attributes_get_endpoint;    /* GET    /v1/datasets/{dataset}/attributes */
ENDPOINT attributes_post_endpoint;   /* POST   /v1/datasets/{dataset}/attributes */
ENDPOINT attributes_delete_endpoint; /* DELETE /v1/datasets/{dataset}/attributes */
ENDPOINT backup_get_endpoint;        /* GET    /v1/backup */

ENDPOINT models_list_endpoint;   /* GET    /v1/models */
ENDPOINT model_get_endpoint;     /* GET    /v1/models/{model} */
ENDPOINT model_put_endpoint;     /* PUT    /v1/models/{model} */
ENDPOINT model_delete_endpoint;  /* DELETE /v1/models/{model} */
ENDPOINT train_post_endpoint;    /* POST   /v1/models/{model}/train */
ENDPOINT backtest_post_endpoint; /* POST   /v1/models/{model}/backtest */
ENDPOINT versions_list_endpoint; /* GET    /v1/models/{model}/versions */
ENDPOINT active_put_endpoint;    /* PUT    /v1/models/{model}/active */
ENDPOINT forecast_get_endpoint;  /* GET    /v1/models/{model}/forecast */
ENDPOINT jobs_list_endpoint;     /* GET    /v1/jobs */
ENDPOINT job_get_endpoint;       /* GET    /v1/jobs/{id} */
ENDPOINT job_delete_endpoint;    /* DELETE /v1/jobs/{id} */
ENDPOINT kinds_list_endpoint;    /* GET    /v1/kinds */

ENDPOINT index_get_endpoint;   /* GET    / */
ENDPOINT health_get_endpoint;  /* GET    /healthz */
ENDPOINT ready_get_endpoint;   /* GET    /readyz */
ENDPOINT metrics_get_endpoint; /* GET    /metrics */
ENDPOINT openapi_get_endpoint; /* GET    /openapi.yaml */
