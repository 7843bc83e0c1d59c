openapi: 3.1.0
info:
  title: forecastd
  version: 0.5.0
  summary: Post time series and news, and get probabilistic forecasts.
  description: |
    A **dataset** holds **items** (stores, hosts), each with **fields** (sales, temperature). A **series** is one
    field of one item. A table without an item column belongs to the item `""`. Items have static
    **attributes**. **Documents** are dated texts or embeddings. A **model** is a standing order to forecast a
    dataset. Each training **job** leaves a numbered **version**, and one version is active.

    A write is all or nothing, and is acknowledged once it is durable. `Content-Type` is ignored: a table that
    opens with `[` or `{` is JSON or NDJSON, any other is CSV, and either may be gzipped. An unknown key or query
    parameter is a 400 that names it. `HEAD` works wherever `GET` does.
servers:
  - url: http://localhost:8642
security:
  - token: []
  - {}
tags:
  - name: datasets
  - name: data
    description: Points, documents and attributes.
  - name: models
  - name: jobs
  - name: workers
    description: >-
      Remote training workers. All but `GET /v1/workers` are the protocol that `forecastd --worker` speaks, which
      may change with any release. A worker leases a **part** of a job, and may post a **batch** of smaller parts
      for others to take. An id that is not current gives 409.
  - name: daemon

paths:
  /v1/forecast:
    post:
      operationId: forecastTable
      tags: [models]
      summary: Forecast a table, and store nothing
      description: >-
        Reads the table as a first post of points would, trains on it and forecasts. It takes the parameters of
        all three. `item` and `field` name columns here. Too many waiting tables give 503.
      parameters:
        - name: horizon
          in: query
          required: true
          description: How far ahead.
          schema: { $ref: "#/components/schemas/Period" }
          example: 2
        - $ref: "#/components/parameters/time"
        - name: item
          in: query
          description: The column that names the item. Several are joined.
          schema: { type: array, items: { type: string } }
        - name: field
          in: query
          description: The column that names the field, in a table with one value in each row.
          schema: { type: string }
        - $ref: "#/components/parameters/value"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/time_unit"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/first_year"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/units"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/wide"
        - $ref: "#/components/parameters/duplicates"
        - $ref: "#/components/parameters/categories"
        - name: targets
          in: query
          description: The fields to forecast, repeated or separated by commas.
          schema: { type: array, items: { type: string } }
        - name: known
          in: query
          description: Fields that are covariates known ahead. Their rows over the horizon leave the targets empty.
          schema: { type: array, items: { type: string } }
        - name: past
          in: query
          description: The fields that are covariates, in the same way.
          schema: { type: array, items: { type: string } }
        - name: kind
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/kind" }
        - name: lookback
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/lookback" }
        - name: validation
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/validation" }
        - name: frequency
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/frequency" }
        - name: skip_closed
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/skip_closed" }
        - name: aggregate
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/aggregate" }
        - name: absent
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/absent" }
        - name: transform
          in: query
          description: With `rate`, the targets are counters, and their increase per second is forecast.
          schema: { enum: [none, rate] }
        - name: min
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/min" }
        - name: max
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/max" }
        - name: refit
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/refit" }
        - name: seed
          in: query
          description: As in a spec.
          schema: { $ref: "#/components/schemas/Spec/properties/seed" }
        - name: train_until
          in: query
          description: As in a spec. By default `as_of`.
          schema: { $ref: "#/components/schemas/Spec/properties/train_until" }
        - name: budget_seconds
          in: query
          description: Trains as a model with this budget would. Without it, the training hurries.
          schema: { type: number, minimum: 0.1, maximum: 300 }
        - name: params.NAME
          in: query
          description: One of the kind's own parameters, with its name for NAME.
          schema: { type: [number, boolean, string] }
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/quantiles"
        - $ref: "#/components/parameters/samples"
        - $ref: "#/components/parameters/history"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/sum"
        - $ref: "#/components/parameters/above"
        - $ref: "#/components/parameters/below"
        - $ref: "#/components/parameters/lead"
        - name: format
          in: query
          description: "`rows` and `csv` are flat, with a row for each series and time. `svg` is a fan chart, and `prometheus` has gauges by lead time."
          schema: { enum: [json, rows, csv, svg, prometheus], default: json }
        - name: limit
          in: query
          description: The most series on a page; in `svg` 12 by default, and at most 48. For the next page, post the table again.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
        - $ref: "#/components/parameters/offset"
      requestBody:
        required: true
        content:
          text/csv:
            schema: { type: string }
            example: |
              month,sales
              2024-01,112
              2024-02,118
              2024-03,132
              2024-04,129
          application/json:
            schema: { $ref: "#/components/schemas/Table" }
          application/x-ndjson:
            schema: { type: string }
      responses:
        "200":
          description: A page of forecasts.
          headers:
            Link: { $ref: "#/components/headers/Link" }
            Forecastd-Warning: { $ref: "#/components/headers/Warning" }
            Forecastd-Sample-Groups: { $ref: "#/components/headers/SampleGroups" }
            Content-Security-Policy: { $ref: "#/components/headers/ChartPolicy" }
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/TableForecast"
                  - { type: array, items: { $ref: "#/components/schemas/ForecastRow" } }
              examples: { reply: { $ref: "#/components/examples/forecastTable" } }
            image/svg+xml:
              schema: { type: string }
            text/plain:
              schema: { type: string }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets:
    get:
      operationId: listDatasets
      tags: [datasets]
      summary: List the datasets by name
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of datasets.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Dataset" } }
              examples: { reply: { $ref: "#/components/examples/listDatasets" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}:
    parameters:
      - $ref: "#/components/parameters/path_dataset"
    get:
      operationId: getDataset
      tags: [datasets]
      summary: Summarise a dataset
      responses:
        "200":
          description: The summary.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DatasetSummary" }
              examples: { reply: { $ref: "#/components/examples/getDataset" } }
        default: { $ref: "#/components/responses/Problem" }
    put:
      operationId: configureDataset
      tags: [datasets]
      summary: Change a dataset's settings
      description: Creates the dataset if need be. A setting that is left out stays as it is.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/DatasetSettings" }
            example: { timezone: Europe/Berlin, retention: 730d }
      responses:
        "200":
          description: The summary.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DatasetSummary" }
              examples: { reply: { $ref: "#/components/examples/configureDataset" } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteDataset
      tags: [datasets]
      summary: Delete a dataset with all its data
      responses:
        "204":
          description: It is gone.
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/points:
    parameters:
      - $ref: "#/components/parameters/path_dataset"
    post:
      operationId: postPoints
      tags: [data]
      summary: Upsert a table of points
      description: >-
        Creates the dataset if need be. A later post to the same series and time wins, and an empty cell
        writes nothing. Columns are recognised by name and content, and the dataset remembers how they were
        read. The parameters settle what cannot be told.
      parameters:
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/time"
        - name: item
          in: query
          description: The column that names the item. Several are joined.
          schema: { type: array, items: { type: string } }
        - name: field
          in: query
          description: The column that names the field, in a table with one value in each row.
          schema: { type: string }
        - $ref: "#/components/parameters/value"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/time_unit"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/first_year"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/units"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/wide"
        - $ref: "#/components/parameters/duplicates"
        - $ref: "#/components/parameters/categories"
      requestBody:
        required: true
        content:
          text/csv:
            schema: { type: string }
            example: |
              item,time,sales
              north,2024-06-01,131.5
          application/json:
            schema: { $ref: "#/components/schemas/Table" }
            example: [{ item: north, time: "2024-06-01", sales: 131.5 }]
          application/x-ndjson:
            schema: { type: string }
      responses:
        "200":
          description: The points are stored.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/PointsWritten" }
              examples: { reply: { $ref: "#/components/examples/postPoints" } }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listPoints
      tags: [data]
      summary: List points, in time order for each series
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/format"
      responses:
        "200":
          description: A page of points, exactly as stored.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Point" } }
              examples: { reply: { $ref: "#/components/examples/listPoints" } }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deletePoints
      tags: [data]
      summary: Delete points by filter
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/all"
      responses:
        "200":
          description: How many were deleted.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Deleted" }
              example: { deleted: 120 }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/documents:
    parameters:
      - $ref: "#/components/parameters/path_dataset"
    post:
      operationId: postDocuments
      tags: [data]
      summary: Upsert a table of documents
      description: >-
        Each row has `time` (when it became known), and `text` or `embedding` (numbers, or base64 of float32)
        or both. It may have `about` (when it applies), `item` (by default every item) and `id`. Posting the
        same document again changes nothing. The daemon embeds the texts, unless the dataset holds embeddings
        that were posted.
      parameters:
        - $ref: "#/components/parameters/dry_run"
        - $ref: "#/components/parameters/time"
        - name: item
          in: query
          description: The column that names the item. Several are joined.
          schema: { type: array, items: { type: string } }
        - name: text
          in: query
          description: The column that holds the text. Several are joined.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/time_unit"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/first_year"
        - name: delay
          in: query
          description: A lag of publication, such as `5w`, that is added to `time`.
          schema: { $ref: "#/components/schemas/Period" }
      requestBody:
        required: true
        content:
          text/csv:
            schema: { type: string }
            example: |
              time,text
              2024-05-01T06:00:00Z,Heat wave expected
          application/json:
            schema: { $ref: "#/components/schemas/Table" }
            example: [{ time: "2024-05-01T06:00:00Z", text: Heat wave expected }]
          application/x-ndjson:
            schema: { type: string }
      responses:
        "200":
          description: The documents are stored.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DocumentsWritten" }
              examples: { reply: { $ref: "#/components/examples/postDocuments" } }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listDocuments
      tags: [data]
      summary: List documents in time order
      parameters:
        - $ref: "#/components/parameters/item"
        - name: id
          in: query
          description: Only the documents with these ids.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/format"
      responses:
        "200":
          description: A page of documents. CSV has the embedding in base64.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Document" } }
              examples: { reply: { $ref: "#/components/examples/listDocuments" } }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteDocuments
      tags: [data]
      summary: Delete documents by filter
      parameters:
        - $ref: "#/components/parameters/item"
        - name: id
          in: query
          description: Only the documents with these ids.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/all"
      responses:
        "200":
          description: How many were deleted.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Deleted" }
              example: { deleted: 1 }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/attributes:
    parameters:
      - $ref: "#/components/parameters/path_dataset"
    post:
      operationId: postAttributes
      tags: [data]
      summary: Upsert a table with one row for each item
      parameters:
        - $ref: "#/components/parameters/dry_run"
        - name: item
          in: query
          description: The column that names the item. Several are joined.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/columns"
        - name: categories
          in: query
          description: Columns to read as categories although they hold numbers.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/units"
        - $ref: "#/components/parameters/missing"
      requestBody:
        required: true
        content:
          text/csv:
            schema: { type: string }
            example: |
              item,region,area
              north,coast,120
          application/json:
            schema: { $ref: "#/components/schemas/Table" }
            example: [{ item: north, region: coast, area: 120 }]
          application/x-ndjson:
            schema: { type: string }
      responses:
        "200":
          description: The attributes are stored.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AttributesWritten" }
              examples: { reply: { $ref: "#/components/examples/postAttributes" } }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listAttributes
      tags: [data]
      summary: List attributes by item
      parameters:
        - $ref: "#/components/parameters/item"
        - name: name
          in: query
          description: Only the attributes with these names.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/format"
      responses:
        "200":
          description: A page of attributes.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Attribute" } }
              example: [{ item: north, name: area, value: 120 }, { item: north, name: region, value: coast }]
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteAttributes
      tags: [data]
      summary: Delete attributes by filter
      parameters:
        - $ref: "#/components/parameters/item"
        - name: name
          in: query
          description: Only the attributes with these names.
          schema: { type: array, items: { type: string } }
        - $ref: "#/components/parameters/all"
      responses:
        "200":
          description: How many were deleted.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Deleted" }
              example: { deleted: 2 }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/features:
    parameters:
      - $ref: "#/components/parameters/path_dataset"
    get:
      operationId: getFeatures
      tags: [data]
      summary: The window summaries of each item, as a table
      description: Nothing after an item's `cutoff` is read. Every page has the same columns.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/where"
        - name: windows
          in: query
          description: >-
            Up to four lengths, the longest first, such as `2d,24h,6h`. The first holds every point. By default they
            are chosen to suit the dataset.
          schema: { type: string }
        - $ref: "#/components/parameters/format"
        - name: limit
          in: query
          description: The most items on a page. A page never holds more than about 4 million cells.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A row for each item.
          headers:
            Link: { $ref: "#/components/headers/Link" }
            Forecastd-Windows:
              description: The `windows` that these columns have.
              schema: { type: string }
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [item]
                  properties:
                    item: { type: string }
                  additionalProperties: { type: [number, "null"] }
              examples: { reply: { $ref: "#/components/examples/getFeatures" } }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

  /v1/datasets/{dataset}/prometheus:
    parameters:
      - $ref: "#/components/parameters/path_dataset"
    post:
      operationId: remoteWrite
      tags: [data]
      summary: Prometheus remote write 1.0
      description: >-
        The metric's name is the field, and its other labels make the item and its attributes. A dataset that this
        creates keeps 30 days. Version 2.0 gets a 415.
      requestBody:
        required: true
        content:
          application/x-protobuf:
            schema: { type: string, format: binary, description: A `WriteRequest` in one snappy block. }
      responses:
        "204":
          description: Every number is stored.
        default: { $ref: "#/components/responses/FeedProblem" }

  /write:
    post:
      operationId: writeLines
      tags: [data]
      summary: InfluxDB 1 line protocol
      description: >-
        The field is `MEASUREMENT_KEY`, and the tags make the item and its attributes. The body may be gzipped. A
        dataset that this creates keeps 30 days.
      parameters:
        - name: db
          in: query
          required: true
          description: The dataset. A slash and what follows it are ignored.
          schema: { type: string, pattern: "^[A-Za-z0-9_.-]{1,64}(/.*)?$" }
          example: telegraf
        - $ref: "#/components/parameters/precision"
        - name: rp
          in: query
          description: Ignored.
          schema: { type: string }
        - name: u
          in: query
          description: Ignored.
          schema: { type: string }
        - name: p
          in: query
          description: Ignored.
          schema: { type: string }
        - name: consistency
          in: query
          description: Ignored.
          schema: { type: string }
      requestBody:
        content:
          text/plain:
            schema: { type: string }
            example: "room,name=kitchen temperature=21.5"
      responses:
        "204":
          description: Every number is stored.
          headers:
            X-Influxdb-Version: { $ref: "#/components/headers/InfluxVersion" }
        default: { $ref: "#/components/responses/FeedProblem" }

  /api/v2/write:
    post:
      operationId: writeLinesV2
      tags: [data]
      summary: InfluxDB 2 line protocol
      description: As `/write`.
      parameters:
        - name: bucket
          in: query
          required: true
          description: The dataset. A slash and what follows it are ignored.
          schema: { type: string, pattern: "^[A-Za-z0-9_.-]{1,64}(/.*)?$" }
          example: telegraf
        - $ref: "#/components/parameters/precision"
        - name: org
          in: query
          description: Ignored.
          schema: { type: string }
        - name: orgID
          in: query
          description: Ignored.
          schema: { type: string }
      requestBody:
        content:
          text/plain:
            schema: { type: string }
            example: "room,name=kitchen temperature=21.5"
      responses:
        "204":
          description: Every number is stored.
          headers:
            X-Influxdb-Version: { $ref: "#/components/headers/InfluxVersion" }
        default: { $ref: "#/components/responses/FeedProblem" }

  /query:
    post:
      operationId: runInfluxStatement
      tags: [data]
      summary: The two statements that InfluxDB's writers send
      parameters:
        - name: q
          in: query
          description: "`CREATE DATABASE NAME` or `SHOW DATABASES`. It may instead be in a form, as the body."
          schema: { type: string }
          example: SHOW DATABASES
        - name: db
          in: query
          description: Ignored.
          schema: { type: string }
        - name: rp
          in: query
          description: Ignored.
          schema: { type: string }
        - name: epoch
          in: query
          description: Ignored.
          schema: { type: string }
        - name: u
          in: query
          description: Ignored.
          schema: { type: string }
        - name: p
          in: query
          description: Ignored.
          schema: { type: string }
        - name: chunked
          in: query
          description: Ignored.
          schema: { type: string }
        - name: params
          in: query
          description: Ignored.
          schema: { type: string }
      responses:
        "200":
          description: The result, as InfluxDB gives it.
          headers:
            X-Influxdb-Version: { $ref: "#/components/headers/InfluxVersion" }
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results: { type: array, items: { type: object, additionalProperties: true } }
              examples: { reply: { $ref: "#/components/examples/runInfluxStatement" } }
        default: { $ref: "#/components/responses/FeedProblem" }

  /ping:
    get:
      operationId: ping
      tags: [data]
      summary: The probe of InfluxDB's clients
      security: []
      responses:
        "204":
          description: The daemon is up.
          headers:
            X-Influxdb-Version: { $ref: "#/components/headers/InfluxVersion" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/models:
    get:
      operationId: listModels
      tags: [models]
      summary: List the models by name
      parameters:
        - $ref: "#/components/parameters/after"
        - name: limit
          in: query
          description: The most models on a page.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
      responses:
        "200":
          description: A page of models.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Model" } }
              examples: { reply: { $ref: "#/components/examples/listModels" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/models/{model}:
    parameters:
      - $ref: "#/components/parameters/path_model"
    get:
      operationId: getModel
      tags: [models]
      summary: Show a model with its newest training
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
              examples: { reply: { $ref: "#/components/examples/getModel" } }
        default: { $ref: "#/components/responses/Problem" }
    put:
      operationId: putModel
      tags: [models]
      summary: Store a model's spec, and train it if the spec has changed
      description: >-
        The spec is checked against its dataset first. A changed spec cancels the model's running job.
      parameters:
        - $ref: "#/components/parameters/wait"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Spec" }
            example: { dataset: shop, horizon: 7, kind: theta, retrain: { at: "02:30" } }
      responses:
        "200":
          description: With `wait`, once the job has ended, whatever its state.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
              examples: { reply: { $ref: "#/components/examples/getModel" } }
        "202":
          description: The model, with its newest training.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
              examples: { reply: { $ref: "#/components/examples/putModel" } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteModel
      tags: [models]
      summary: Delete a model with its versions and jobs
      responses:
        "204":
          description: It is gone.
        default: { $ref: "#/components/responses/Problem" }

  /v1/models/{model}/forecast:
    parameters:
      - $ref: "#/components/parameters/path_model"
    get:
      operationId: getForecast
      tags: [models]
      summary: Forecast from the newest stored points
      description: Each series continues from its own last point. A model that has no version yet gives 409.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/where"
        - name: horizon
          in: query
          description: How far ahead. By default the model's own, which is also the most.
          schema: { $ref: "#/components/schemas/Period" }
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/quantiles"
        - $ref: "#/components/parameters/samples"
        - $ref: "#/components/parameters/history"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/version"
        - $ref: "#/components/parameters/sum"
        - $ref: "#/components/parameters/by"
        - $ref: "#/components/parameters/above"
        - $ref: "#/components/parameters/below"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/lead"
        - name: format
          in: query
          description: "`rows` and `csv` are flat, with a row for each series and time. `svg` is a fan chart, and `prometheus` has gauges by lead time."
          schema: { enum: [json, rows, csv, svg, prometheus], default: json }
        - name: limit
          in: query
          description: The most series on a page; in `svg` 12 by default, and at most 48.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
        - $ref: "#/components/parameters/offset"
        - name: If-None-Match
          in: header
          description: The `ETag` of an earlier reply.
          schema: { type: string }
      responses:
        "200": { $ref: "#/components/responses/Forecast" }
        "304": { $ref: "#/components/responses/Unchanged" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: forecastWhatIf
      tags: [models]
      summary: Forecast as if these points and documents were stored, and store nothing
      description: A body that is a table itself holds points. Tables are read as the dataset's own posts are.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/where"
        - name: horizon
          in: query
          description: How far ahead. By default the model's own, which is also the most.
          schema: { $ref: "#/components/schemas/Period" }
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/quantiles"
        - $ref: "#/components/parameters/samples"
        - $ref: "#/components/parameters/history"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/version"
        - $ref: "#/components/parameters/sum"
        - $ref: "#/components/parameters/by"
        - $ref: "#/components/parameters/above"
        - $ref: "#/components/parameters/below"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/lead"
        - name: format
          in: query
          description: "`rows` and `csv` are flat, with a row for each series and time. `svg` is a fan chart, and `prometheus` has gauges by lead time."
          schema: { enum: [json, rows, csv, svg, prometheus], default: json }
        - name: limit
          in: query
          description: The most series on a page; in `svg` 12 by default, and at most 48.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/time_unit"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/first_year"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/units"
        - $ref: "#/components/parameters/duplicates"
        - $ref: "#/components/parameters/categories"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/WhatIf"
                - $ref: "#/components/schemas/Table"
            example: { points: [{ item: north, time: "2024-06-01", sales: 140 }] }
          text/csv:
            schema: { type: string }
          application/x-ndjson:
            schema: { type: string }
      responses:
        "200": { $ref: "#/components/responses/Forecast" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/models/{model}/predictions:
    parameters:
      - { name: model, in: path, required: true, schema: { $ref: "#/components/schemas/Name" }, example: closures }
    get:
      operationId: getPredictions
      tags: [models]
      summary: The outcome of each item, from a model that classifies or regresses
      description: By default, of the items that have no label, in the order of their names.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/where"
        - name: all
          in: query
          description: Also the items that have a label.
          schema: { type: boolean, default: false }
        - $ref: "#/components/parameters/quantiles"
        - $ref: "#/components/parameters/version"
        - name: format
          in: query
          description: "`rows` and `csv` are flat, with a column for each class (`probability_yes`) or quantile (`p10`)."
          schema: { enum: [json, rows, csv], default: json }
        - name: limit
          in: query
          description: The most items on a page.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: A page of items.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Predictions"
                  - type: array
                    items:
                      $ref: "#/components/schemas/Prediction"
                      patternProperties: { "^(probability_|p[0-9])": { type: number } }
              examples: { reply: { $ref: "#/components/examples/getPredictions" } }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /v1/models/{model}/accuracy:
    parameters:
      - { name: model, in: path, required: true, schema: { $ref: "#/components/schemas/Name" }, example: watched }
    get:
      operationId: getAccuracy
      tags: [models]
      summary: How the model's past forecasts scored once their actuals arrived
      description: A model of outcomes or of irregular times has no ledger, and answers 422.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - name: version
          in: query
          description: Only the forecasts that this version made. By default, those of all versions.
          schema: { type: integer, minimum: 1, maximum: 2147483647 }
        - name: lead
          in: query
          description: Only the forecasts that were made this many steps ahead.
          schema: { type: integer, minimum: 1, maximum: 2147483647 }
        - name: replayed
          in: query
          description: Whether to count the forecasts from origins that a bulk post passed over.
          schema: { type: boolean, default: true }
        - name: buckets
          in: query
          description: The most entries of `over_time`.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 50 }
      responses:
        "200":
          description: The scores.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Accuracy" }
              examples: { reply: { $ref: "#/components/examples/getAccuracy" } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/models/{model}/anomalies:
    parameters:
      - { name: model, in: path, required: true, schema: { $ref: "#/components/schemas/Name" }, example: watched }
    get:
      operationId: listAnomalies
      tags: [models]
      summary: The actuals that fell outside the band of their latest forecast, newest first
      description: A model of outcomes or of irregular times has no ledger, and answers 422.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - name: level
          in: query
          description: The share of actuals that the band should hold.
          schema: { type: number, minimum: 0.5, maximum: 0.998, default: 0.99 }
        - name: min_severity
          in: query
          description: Only those of this severity or more.
          schema: { type: number }
        - name: limit
          in: query
          description: The size of a page.
          schema: { type: integer, minimum: 1, maximum: 1000000, default: 1000 }
        - $ref: "#/components/parameters/after"
        - name: format
          in: query
          description: "`rows` and `csv` give the list alone."
          schema: { enum: [json, rows, csv], default: json }
      responses:
        "200":
          description: A page of anomalies.
          headers:
            Forecastd-Warning: { $ref: "#/components/headers/Warning" }
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Anomalies"
                  - { type: array, items: { $ref: "#/components/schemas/Anomaly" } }
              examples: { reply: { $ref: "#/components/examples/listAnomalies" } }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /v1/models/{model}/explain:
    parameters:
      - $ref: "#/components/parameters/path_model"
    get:
      operationId: getExplanation
      tags: [models]
      summary: Why the forecast or the outcome is what it is
      description: >-
        Takes apart the forecast that the same parameters give. A model that classifies or regresses takes only
        `item` (up to 100), `top` and `version`.
      parameters:
        - name: top
          in: query
          description: How many features of each item's outcome to list.
          schema: { type: integer, minimum: 1, maximum: 1000000, default: 20 }
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/where"
        - name: horizon
          in: query
          description: How far ahead. By default the model's own, which is also the most.
          schema: { $ref: "#/components/schemas/Period" }
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/version"
        - name: limit
          in: query
          description: >-
            The most series on a page. A page never holds more than 1,000, nor more than 20,000 divided by the
            model's horizon.
          schema: { type: integer, minimum: 1, maximum: 10000 }
        - $ref: "#/components/parameters/offset"
      responses:
        "200":
          description: The model, and a page of its series.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Explanation"
                  - $ref: "#/components/schemas/OutcomeExplanation"
              examples: { reply: { $ref: "#/components/examples/getExplanation" } }
        default: { $ref: "#/components/responses/Problem" }
  /v1/models/{model}/impute:
    parameters:
      - { name: model, in: path, required: true, schema: { $ref: "#/components/schemas/Name" }, example: gaps }
    get:
      operationId: getImputation
      tags: [models]
      summary: The distribution of values that were not observed
      description: >-
        For the grid's times in a range that have no point, be they in gaps or before a series' start. `from` and
        `to` are by default each series' first and last point, and `at` takes their place. The kind must be one
        that imputes.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/where"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/quantiles"
        - $ref: "#/components/parameters/samples"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/version"
        - $ref: "#/components/parameters/above"
        - $ref: "#/components/parameters/below"
        - name: format
          in: query
          description: "`rows` and `csv` are flat, with a row for each series and time. `svg` is a fan chart."
          schema: { enum: [json, rows, csv, svg], default: json }
        - name: limit
          in: query
          description: The most series on a page; in `svg` 12 by default, and at most 48.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
        - $ref: "#/components/parameters/offset"
        - name: If-None-Match
          in: header
          description: The `ETag` of an earlier reply.
          schema: { type: string }
      responses:
        "200": { $ref: "#/components/responses/Forecast" }
        "304": { $ref: "#/components/responses/Unchanged" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: imputeWhatIf
      tags: [models]
      summary: Impute with stored points hidden and others given, and store nothing
      description: A body that is a table itself holds points.
      parameters:
        - $ref: "#/components/parameters/item"
        - $ref: "#/components/parameters/field"
        - $ref: "#/components/parameters/where"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/quantiles"
        - $ref: "#/components/parameters/samples"
        - $ref: "#/components/parameters/as_of"
        - $ref: "#/components/parameters/version"
        - $ref: "#/components/parameters/above"
        - $ref: "#/components/parameters/below"
        - name: format
          in: query
          description: "`rows` and `csv` are flat, with a row for each series and time. `svg` is a fan chart."
          schema: { enum: [json, rows, csv, svg], default: json }
        - name: limit
          in: query
          description: The most series on a page; in `svg` 12 by default, and at most 48.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/timezone"
        - $ref: "#/components/parameters/time_unit"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/first_year"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/units"
        - $ref: "#/components/parameters/duplicates"
        - $ref: "#/components/parameters/categories"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/Conditions"
                - $ref: "#/components/schemas/Table"
            example: { mask: [{ field: sales, from: "2024-05-01", to: "2024-05-01" }] }
          text/csv:
            schema: { type: string }
          application/x-ndjson:
            schema: { type: string }
      responses:
        "200": { $ref: "#/components/responses/Forecast" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/models/{model}/train:
    parameters:
      - $ref: "#/components/parameters/path_model"
    post:
      operationId: trainModel
      tags: [models]
      summary: Queue a training
      parameters:
        - $ref: "#/components/parameters/wait"
      responses:
        "200":
          description: With `wait`, once the job has ended, whatever its state.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
              examples: { reply: { $ref: "#/components/examples/getModel" } }
        "202":
          description: The model, with its newest training.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
              examples: { reply: { $ref: "#/components/examples/trainModel" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/models/{model}/backtest:
    parameters:
      - $ref: "#/components/parameters/path_model"
    post:
      operationId: backtestModel
      tags: [models]
      summary: Queue a backtest of the whole training
      description: >-
        For each of the last `folds` horizons, trains on what came before and scores the forecast of it. The
        job leaves a `report` and no version. A model that classifies or regresses is instead trained without each
        of `folds` parts of its labelled items, and scored on that part.
      parameters:
        - $ref: "#/components/parameters/wait"
        - name: folds
          in: query
          description: How many horizons, or parts, to score.
          schema: { type: integer, minimum: 1, maximum: 50, default: 3 }
      responses:
        "200":
          description: With `wait`, once the job has ended, whatever its state.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
              examples: { reply: { $ref: "#/components/examples/finishedBacktest" } }
        "202":
          description: The job.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
              examples: { reply: { $ref: "#/components/examples/backtestModel" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/models/{model}/versions:
    parameters:
      - $ref: "#/components/parameters/path_model"
    get:
      operationId: listVersions
      tags: [models]
      summary: List a model's versions, newest first
      responses:
        "200":
          description: The versions.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Version" } }
              examples: { reply: { $ref: "#/components/examples/listVersions" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/models/{model}/active:
    parameters:
      - $ref: "#/components/parameters/path_model"
    put:
      operationId: setActiveVersion
      tags: [models]
      summary: Roll back to a version and pin it, or unpin
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ActiveVersion" }
            example: { version: 1 }
      responses:
        "200":
          description: The model.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
              examples: { reply: { $ref: "#/components/examples/setActiveVersion" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/kinds:
    get:
      operationId: listKinds
      tags: [models]
      summary: List the kinds of model with their parameters
      parameters:
        - name: task
          in: query
          description: For `classify` and `regress` there is one entry, with the learners and their parameters.
          schema: { enum: [forecast, classify, regress], default: forecast }
      responses:
        "200":
          description: The kinds.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Kind" } }
              examples: { reply: { $ref: "#/components/examples/listKinds" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/jobs:
    get:
      operationId: listJobs
      tags: [jobs]
      summary: List jobs, newest first
      parameters:
        - name: model
          in: query
          description: Only this model's.
          schema: { $ref: "#/components/schemas/Name" }
        - name: state
          in: query
          description: Only those in this state.
          schema: { $ref: "#/components/schemas/JobState" }
        - name: type
          in: query
          description: Only those of this type.
          schema: { enum: [train, backtest] }
        - name: before
          in: query
          description: Only those with a lower id.
          schema: { type: integer, minimum: 1 }
        - name: limit
          in: query
          description: The most jobs on a page.
          schema: { type: integer, minimum: 1, maximum: 10000, default: 10000 }
      responses:
        "200":
          description: A page of jobs.
          headers:
            Link: { $ref: "#/components/headers/Link" }
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Job" } }
              examples: { reply: { $ref: "#/components/examples/listJobs" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/path_id"
    get:
      operationId: getJob
      tags: [jobs]
      summary: Show a job with its progress
      parameters:
        - $ref: "#/components/parameters/wait"
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
              examples: { reply: { $ref: "#/components/examples/getJob" } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: cancelJob
      tags: [jobs]
      summary: Cancel a job
      description: A job that has succeeded or failed gives 409.
      responses:
        "200":
          description: The job, which has ended.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
              examples: { reply: { $ref: "#/components/examples/cancelJob" } }
        default: { $ref: "#/components/responses/Problem" }

  /v1/workers:
    get:
      operationId: listWorkers
      tags: [workers]
      summary: List the workers that were heard from within `worker-timeout`, by name
      responses:
        "200":
          description: The workers.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Worker" } }
              example: [{ name: node7-5c1e09ab, places: 2, memory: 4000000000, parts_running: 1, parts_done: 38 }]
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: postHeartbeat
      tags: [workers]
      summary: Join or leave, and renew leases
      description: >-
        Another release or model format than the daemon's gives 409, as does a daemon without the setting `nats`.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Heartbeat" }
            example: {
              name: node7-5c1e09ab, release: 0.5.0, format: 3, places: 2, memory: 4000000000, leaving: false,
              leases: [{ id: 2817403512, progress: 0.4, loss: 0.31 }] }
      responses:
        "200":
          description: What the worker needs to go on.
          content:
            application/json:
              schema:
                type: object
                required: [queue, timeout, idle, lost]
                properties:
                  queue: { type: string, description: The consumer of the stream `forecastd` that gives ids of parts. }
                  timeout: { type: number, description: "`worker-timeout`, in seconds." }
                  idle: { $ref: "#/components/schemas/IdlePlaces" }
                  lost: { type: array, items: { type: integer }, description: Those of its leases that have ended. }
              example: { queue: 0b8f6f0e-3c55-4d0a-9a41-7de2c6b1f3a8, timeout: 10.0, idle: 1, lost: [] }
        default: { $ref: "#/components/responses/Problem" }

  /v1/parts/{id}/lease:
    parameters:
      - $ref: "#/components/parameters/path_id"
    post:
      operationId: leasePart
      tags: [workers]
      summary: Take a part whose id came from the queue
      description: It gives 409 if the part is taken or needs more memory, or if the worker has not joined.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [worker, memory]
              additionalProperties: false
              properties:
                worker: { $ref: "#/components/schemas/Name" }
                memory: { type: number, description: The bytes that it has free. }
            example: { worker: node7-5c1e09ab, memory: 4000000000 }
      responses:
        "200":
          description: The lease, which lasts while heartbeats name it.
          content:
            application/json:
              schema:
                type: object
                required: [lease, batch, index, memory, seconds, idle]
                properties:
                  lease: { type: integer }
                  batch: { type: integer, description: The parts of one batch have the same input. }
                  index: { type: integer, description: Which of them this is. }
                  memory: { type: number, description: The bytes to set aside for it. }
                  seconds: { type: number, description: Until it is out of time. }
                  idle: { $ref: "#/components/schemas/IdlePlaces" }
              example: { lease: 2817403512, batch: 2817403510, index: 0, memory: 21000000.0, seconds: 60.0, idle: 1 }
        default: { $ref: "#/components/responses/Problem" }

  /v1/leases/{id}:
    parameters:
      - $ref: "#/components/parameters/path_id"
    delete:
      operationId: returnPart
      tags: [workers]
      summary: Give a part back, for whoever posted it to do
      responses:
        "204": { description: The lease has ended. }
        default: { $ref: "#/components/responses/Problem" }

  /v1/leases/{id}/input:
    parameters:
      - $ref: "#/components/parameters/path_id"
    get:
      operationId: getPartInput
      tags: [workers]
      summary: Download what a part is computed from
      responses:
        "200":
          description: The input of its batch, with the data.
          content:
            application/octet-stream:
              schema: { type: string, format: binary }
        default: { $ref: "#/components/responses/Problem" }

  /v1/leases/{id}/result:
    parameters:
      - $ref: "#/components/parameters/path_id"
    put:
      operationId: putPartResult
      tags: [workers]
      summary: Deliver a part's result or failure
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: { type: string, format: binary }
      responses:
        "204": { description: "The lease has ended, so a second result gives 409." }
        default: { $ref: "#/components/responses/Problem" }

  /v1/leases/{id}/batches:
    parameters:
      - $ref: "#/components/parameters/path_id"
    post:
      operationId: openBatch
      tags: [workers]
      summary: Offer smaller parts to other workers
      description: The batch ends with the lease at the latest. It gives 503 if `job-memory` has no room for it.
      parameters:
        - name: first
          in: query
          description: Only the parts from this index on are offered.
          schema: { type: integer, minimum: 0, maximum: 64, default: 0 }
      requestBody:
        description: The input that the parts share.
        required: true
        content:
          application/octet-stream:
            schema: { type: string, format: binary }
      responses:
        "200":
          description: The batch.
          content:
            application/json:
              schema: { type: object, required: [batch], properties: { batch: { type: integer } } }
              example: { batch: 2817403513 }
        default: { $ref: "#/components/responses/Problem" }

  /v1/batches/{id}:
    parameters:
      - $ref: "#/components/parameters/path_id"
    delete:
      operationId: closeBatch
      tags: [workers]
      summary: Withdraw what is left of a batch
      responses:
        "204": { description: "It is closed, and the leases of its parts have ended." }
        default: { $ref: "#/components/responses/Problem" }

  /v1/batches/{id}/turn:
    parameters:
      - $ref: "#/components/parameters/path_id"
    post:
      operationId: takeTurn
      tags: [workers]
      summary: Ask what to do next for a batch
      responses:
        "200":
          description: To `collect` a part's result, to `run` a part that is no longer offered to others, or to `wait`.
          content:
            application/json:
              schema:
                type: object
                required: [turn, index, seconds_done]
                properties:
                  turn: { enum: [collect, run, wait] }
                  index: { type: integer, description: The part to collect or run. }
                  seconds_done: { type: number, description: "What others have done of their parts, by the estimates." }
                  loss: { type: number, description: As one of them last reported it. }
              example: { turn: collect, index: 1, seconds_done: 0.8 }
        default: { $ref: "#/components/responses/Problem" }

  /v1/batches/{id}/collect:
    parameters:
      - $ref: "#/components/parameters/path_id"
    post:
      operationId: collectResult
      tags: [workers]
      summary: Take a result that another worker delivered
      parameters:
        - name: index
          in: query
          description: The part, as a turn named it.
          schema: { type: integer, minimum: 0, maximum: 63, default: 0 }
      responses:
        "200":
          description: The result, which is given only once.
          content:
            application/octet-stream:
              schema: { type: string, format: binary }
        default: { $ref: "#/components/responses/Problem" }

  /v1/backup:
    get:
      operationId: getBackup
      tags: [daemon]
      summary: Download a consistent copy of the database
      description: A read token does not allow it.
      responses:
        "200":
          description: A file that a daemon can start from, as `forecastd.db` in its data directory.
          headers:
            Content-Disposition: { description: A name for the file., required: true, schema: { type: string } }
          content:
            application/vnd.sqlite3: {}
        default: { $ref: "#/components/responses/Problem" }

  /metrics:
    get:
      operationId: getMetrics
      tags: [daemon]
      summary: Metrics for Prometheus
      responses:
        "200":
          description: The metrics, each with its help.
          content:
            text/plain:
              schema: { type: string }
              example: |
                # HELP forecastd_http_requests_total Requests answered.
                # TYPE forecastd_http_requests_total counter
                forecastd_http_requests_total{method="GET",route="/v1/models/{model}/forecast",code="200"} 1
        default: { $ref: "#/components/responses/Problem" }

  /healthz:
    get:
      operationId: getHealth
      tags: [daemon]
      summary: Whether the daemon is alive
      security: []
      responses:
        "200":
          description: Its event loop is running.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Probe" }
              example: { status: ok }
        default: { $ref: "#/components/responses/Problem" }

  /readyz:
    get:
      operationId: getReadiness
      tags: [daemon]
      summary: Whether the daemon takes requests
      security: []
      responses:
        "200":
          description: Its data is open, and it is not stopping.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Probe" }
              example: { status: ok }
        default: { $ref: "#/components/responses/Problem" }

  /openapi.yaml:
    get:
      operationId: getReference
      tags: [daemon]
      summary: This reference
      security: []
      responses:
        "200":
          description: The reference.
          content:
            application/yaml:
              schema: { type: object, required: [openapi, info] }
              example: { openapi: "3.1.0", info: { title: forecastd, version: "0.5.0" } }
        default: { $ref: "#/components/responses/Problem" }

  /ui/{file}:
    get:
      operationId: getPageFile
      tags: [daemon]
      summary: A script, style sheet or picture of the web page
      description: Their names may change with each release.
      security: []
      parameters:
        - name: file
          in: path
          required: true
          schema: { $ref: "#/components/schemas/Name" }
          example: main.js
      responses:
        "200":
          description: The file.
          headers:
            Content-Security-Policy: { $ref: "#/components/headers/PagePolicy" }
          content:
            text/javascript:
              schema: { type: string }
              example: import { here, refresh } from "./address.js";
            text/css:
              schema: { type: string }
            image/svg+xml:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

  /:
    get:
      operationId: getIndex
      tags: [daemon]
      summary: List the calls, or give a browser the web page
      security: []
      responses:
        "200":
          description: A line for each call; or the page, if `Accept` starts with `text/html`.
          headers:
            Content-Security-Policy: { $ref: "#/components/headers/PagePolicy" }
          content:
            text/html:
              schema: { type: string }
            text/plain:
              schema: { type: string }
              example: |
                forecastd 0.5.0. The calls below are described in /openapi.yaml.

                GET    /v1/models/{model}/forecast
                POST   /v1/models/{model}/forecast
        default: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: >-
        Needed if the daemon has tokens, which it must on any address but loopback. A worker token allows the
        workers' protocol and nothing else, and a write token every other call. Of those, a read token allows every
        `GET` but `/v1/backup`, and `POST` to `forecast` and `impute`.

  parameters:
    precision:
      name: precision
      in: query
      description: The unit of the times.
      schema: { type: string, enum: ["", "n", ns, u, us, ms, s, m, h], default: ns }
    path_dataset:
      name: dataset
      in: path
      required: true
      schema: { $ref: "#/components/schemas/Name" }
      example: shop
    path_model:
      name: model
      in: path
      required: true
      schema: { $ref: "#/components/schemas/Name" }
      example: sales
    path_id:
      name: id
      in: path
      required: true
      schema: { type: integer, minimum: 1 }
      example: 2
    item:
      name: item
      in: query
      description: Only these items.
      schema: { type: array, items: { type: string } }
      example: [north]
    field:
      name: field
      in: query
      description: Only these fields.
      schema: { type: array, items: { type: string } }
    lead:
      name: lead
      in: query
      description: >-
        For `format=prometheus`: up to 50 durations from now, with units and within the horizon, separated by
        commas. By default `0s` and up to six round ones.
      schema: { type: array, items: { type: string, pattern: "^[0-9]+[a-z]+(,[0-9]+[a-z]+)*$" } }
    from:
      name: from
      in: query
      description: Only from this time on, inclusive.
      schema: { $ref: "#/components/schemas/Time" }
    to:
      name: to
      in: query
      description: Only up to this time, inclusive.
      schema: { $ref: "#/components/schemas/Time" }
    all:
      name: all
      in: query
      description: Confirms a deletion that has no filter.
      schema: { type: boolean, default: false }
    limit:
      name: limit
      in: query
      description: The size of a page.
      schema: { type: integer, minimum: 1, maximum: 1000000, default: 10000 }
      example: 2
    after:
      name: after
      in: query
      description: Where the page before ended, as its `Link` header has it.
      schema: { type: string }
    format:
      name: format
      in: query
      description: >-
        `json` and `rows` are the same here.
      schema: { enum: [json, rows, csv], default: json }
    wait:
      name: wait
      in: query
      description: Answers once the job has ended.
      schema: { type: boolean, default: false }
    time:
      name: time
      in: query
      description: The column that holds the time. Several are joined, as a date and an hour are.
      schema: { type: array, items: { type: string } }
    columns:
      name: columns
      in: query
      description: Reads only these columns, besides those of the time and the item.
      schema: { type: array, items: { type: string } }
    categories:
      name: categories
      in: query
      description: >-
        The columns that hold categories, or in a table of one value a row, the fields. The dataset remembers
        them. A field has at most 10,000 categories, of up to 256 bytes.
      schema: { type: array, items: { type: string } }
    timezone:
      name: timezone
      in: query
      description: The zone of times that have none. By default the dataset's.
      schema: { type: string }
    time_unit:
      name: time_unit
      in: query
      description: What a time that is a number counts. `digits` is a date such as 2024 or 20240501, and `serial` a spreadsheet's days.
      schema: { enum: [step, s, ms, us, ns, digits, serial] }
    date_order:
      name: date_order
      in: query
      description: How to read a date such as 03/04/2024.
      schema: { enum: [dmy, mdy, ymd] }
    dry_run:
      name: dry_run
      in: query
      description: Store and create nothing, but tell how the table would be read, or fail as the post would.
      schema: { type: boolean, default: false }
    first_year:
      name: first_year
      in: query
      description: The earliest year that a year of two digits stands for.
      schema: { type: integer, minimum: 1, maximum: 9900 }
    decimal:
      name: decimal
      in: query
      description: The decimal mark.
      schema: { enum: [".", ",", point, comma] }
    units:
      name: units
      in: query
      description: Whether a column may come in another currency than before, or change between percentages and plain numbers.
      schema: { enum: [same, any], default: same }
    missing:
      name: missing
      in: query
      description: Values that stand for an empty cell, such as -200.
      schema: { type: array, items: { type: string } }
    value:
      name: value
      in: query
      description: The column that holds that value.
      schema: { type: string }
    wide:
      name: wide
      in: query
      description: Whether the headers of the value columns are items or fields.
      schema: { enum: [items, fields] }
    duplicates:
      name: duplicates
      in: query
      description: >-
        How to merge differing values for one series and time within the table. If this is not stated they
        are averaged, but refused where the times are bare dates.
      schema: { enum: [last, sum, mean] }
    quantiles:
      name: quantiles
      in: query
      description: Up to 99 levels between 0 and 1, separated by commas. Empty for the mean alone.
      schema: { type: string, default: "0.1,0.5,0.9" }
    samples:
      name: samples
      in: query
      description: How many sample paths to include.
      schema: { type: integer, minimum: 0, maximum: 10000, default: 0 }
    history:
      name: history
      in: query
      description: How many of the last actual values to include.
      schema: { type: integer, minimum: 0, maximum: 100000, default: 0 }
    as_of:
      name: as_of
      in: query
      description: The last time that the forecast may see. All series then start at the step after it.
      schema: { $ref: "#/components/schemas/Time" }
    at:
      name: at
      in: query
      description: >-
        The times to answer for, repeated or separated by commas: any times where the frequency is irregular,
        and otherwise times of the grid.
      schema: { type: array, items: { $ref: "#/components/schemas/Time" } }
    version:
      name: version
      in: query
      description: The version to answer from. By default the active one.
      schema: { type: integer, minimum: 1, maximum: 2147483647 }
    sum:
      name: sum
      in: query
      description: Gives the distribution of the total over these, aligned on calendar time.
      schema: { type: array, items: { enum: [items, fields, time] } }
    by:
      name: by
      in: query
      description: With `sum=items`, a total for each value of this attribute, and one for the items that lack it.
      schema: { type: string }
    where:
      name: where
      in: query
      description: >-
        Only the items with this attribute and value, as in `region:north`. Values of one attribute are
        alternatives, and different attributes must all hold.
      schema: { type: array, items: { type: string } }
    above:
      name: above
      in: query
      description: Adds the probability of a value at or above this.
      schema: { type: number }
    below:
      name: below
      in: query
      description: >-
        Adds the probability of a value at or below this. Together with `above`, of one between them, or
        outside them if `above` is the greater.
      schema: { type: number }
    offset:
      name: offset
      in: query
      description: How many series to pass over.
      schema: { type: integer, minimum: 0, maximum: 2147483647, default: 0 }

  headers:
    InfluxVersion:
      description: "`forecastd-` and the release."
      schema: { type: string }
    RetryAfter:
      description: With a 429 or a 503, the seconds to wait.
      schema: { type: integer }
    Authenticate:
      description: With a 401, how to send the token.
      schema: { type: string }
    PagePolicy:
      description: Confines the web page to the daemon's own files and calls.
      schema: { type: string }
    Link:
      description: The next page, if there is one, as `<URL>; rel="next"`.
      schema: { type: string }
    Location:
      description: The job, if one is under way.
      schema: { type: string }
    ETag:
      description: Changes when the body does.
      schema: { type: string }
    Warning:
      description: One for each of `warnings` and `read_as.warnings`, as a JSON string, up to 3 KB in all.
      schema: { type: string }
    ChartPolicy:
      description: With `format=svg`. It allows the picture its own styles, and nothing else.
      schema: { type: string }
    SampleGroups:
      description: As `sample_groups`, and only where that is given.
      schema: { type: integer }

  responses:
    Forecast:
      description: A page of forecasts. Only a GET has an `ETag`.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
        Link: { $ref: "#/components/headers/Link" }
        Forecastd-Warning: { $ref: "#/components/headers/Warning" }
        Forecastd-Sample-Groups: { $ref: "#/components/headers/SampleGroups" }
        Content-Security-Policy: { $ref: "#/components/headers/ChartPolicy" }
      content:
        application/json:
          schema:
            oneOf:
              - $ref: "#/components/schemas/Forecast"
              - { type: array, items: { $ref: "#/components/schemas/ForecastRow" } }
          examples: { reply: { $ref: "#/components/examples/getForecast" } }
        image/svg+xml:
          schema: { type: string }
        text/plain:
          schema: { type: string }
        text/csv:
          schema: { type: string }
    Unchanged:
      description: The answer is the same as before.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
        Link: { $ref: "#/components/headers/Link" }
        Forecastd-Warning: { $ref: "#/components/headers/Warning" }
        Forecastd-Sample-Groups: { $ref: "#/components/headers/SampleGroups" }
        Content-Security-Policy: { $ref: "#/components/headers/ChartPolicy" }
    FeedProblem:
      description: >-
        As any problem, except that after a 400 whose `detail` begins with `partial write` the valid samples are
        stored, and that 415 is a protocol or encoding that is not taken. Only a 5xx is worth sending again.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
        WWW-Authenticate: { $ref: "#/components/headers/Authenticate" }
        X-Influxdb-Version: { $ref: "#/components/headers/InfluxVersion" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Problem:
      description: >-
        The request was refused, and changed nothing. 400 is wrong input; 401 a missing or wrong token; 403 a
        token that does not allow the call, or a foreign web page;
        404 something unknown; 409 a state that forbids it; 413 something too large; 422 data
        that cannot support it; 429 too many jobs or workers and 503 overload or a stop, with `Retry-After`;
        507 a full disk.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
        WWW-Authenticate: { $ref: "#/components/headers/Authenticate" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          examples: { reply: { $ref: "#/components/examples/problem" } }

  # Real replies, with long lists and some optional keys cut.
  examples:
    getModel:
      value: {
        name: sales,
        spec: {
          dataset: shop, kind: theta, horizon: 2,
          retrain: { every: "1d", if_new_data: true, on_drift: true },
          targets: [sales], frequency: "1d" },
        active_version: 1, provisional: false, pinned: false, created: "2027-01-02T16:08:04.674Z",
        updated: "2027-01-02T16:08:04.674Z", next_training: null,
        job: {
          id: 21, model: sales, type: train, trigger: spec, state: succeeded, error: null, worker: null,
          created: "2027-01-02T16:08:04.674Z", started: "2027-01-02T16:08:04.682Z", ended: "2027-01-02T16:08:04.698Z",
          attempts: 1, progress: 1.0, loss: null, seconds_left: null, out_of_time: false, version: 1, promoted: true,
          reason: it is the first version of this spec } }
    finishedBacktest:
      value: {
        id: 32, model: sales, type: backtest, trigger: request, state: succeeded, error: null, worker: null,
        created: "2027-01-02T16:08:05.897Z", started: "2027-01-02T16:08:05.909Z", ended: "2027-01-02T16:08:05.930Z",
        attempts: 1, progress: 1.0, loss: null, seconds_left: null, out_of_time: false, folds: 3,
        report: {
          model: { mase: 0.64503, wql: 0.014713, mae: 2.0214, mse: 5.0161, coverage: 0.91667 },
          seasonal_naive: { mase: 0.5487, wql: 0.015794, mae: 1.8497, mse: 6.9383, coverage: 0.91667 },
          origins: 6, points: 12, independent: true } }
    problem:
      value: {
        type: "about:blank", title: Bad Request, status: 400,
        detail: "samples must be a whole number from 0 to 10000, not \"many\"" }
    forecastTable:
      value: {
        kind: auto, frequency: "1mo",
        read_as: {
          format: csv, separator: ",", header_line: 1, rows: 4, time: month, item: [], time_unit: iso, timezone: UTC,
          duplicates: 0, fields: [sales], ignored: [], warnings: [] },
        forecasts: [{
          item: "", field: sales,
          time: ["2024-05-01T00:00:00Z", "2024-06-01T00:00:00Z"],
          mean: [125.66, 125.66],
          quantiles: { "0.1": [107.76, 102.85], "0.5": [125.66, 125.66], "0.9": [143.56, 148.47] } }] }
    listDatasets:
      value: [{
        name: branches, created: "2027-01-02T16:08:01Z", counts_steps: false, timezone: UTC, retention: null,
        series: 40, documents: 0, embedded_documents: 0, embedding_width: null, embedder: null, attributes: 157 }]
    getDataset:
      value: {
        name: shop, created: "2027-01-02T16:08:01Z", counts_steps: false, timezone: UTC, retention: null, series: 2,
        documents: 1, embedded_documents: 1, embedding_width: 256,
        embedder: { name: "builtin:hashed-1", waiting: 0, refused: 0, ignored: 0 },
        attributes: 6, points: 240, first: "2024-02-02T00:00:00Z", last: "2024-05-31T00:00:00Z", frequency: "1d",
        gaps: 0, item_count: 2, items: [north, south], field_count: 1, fields: [sales] }
    configureDataset:
      value: {
        name: shop, created: "2027-01-02T17:08:01+01:00", counts_steps: false, timezone: Europe/Berlin,
        retention: "730d", series: 2, documents: 1, embedded_documents: 1, embedding_width: 256,
        embedder: { name: "builtin:hashed-1", waiting: 0, refused: 0, ignored: 0 },
        attributes: 6, points: 240, first: "2024-02-02T01:00:00+01:00", last: "2024-05-31T02:00:00+02:00",
        frequency: "1d", gaps: 0, item_count: 2, items: [north, south], field_count: 1, fields: [sales] }
    postPoints:
      value: {
        points: 1,
        read_as: {
          format: csv, separator: ",", header_line: 1, rows: 1, time: time, item: [item], time_unit: iso, timezone: UTC,
          duplicates: 0, fields: [sales], ignored: [], warnings: [] } }
    listPoints:
      value: [
        { item: north, field: sales, time: "2024-02-02T00:00:00Z", value: 121.6 },
        { item: north, field: sales, time: "2024-02-03T00:00:00Z", value: 94.6 }]
    postDocuments:
      value: {
        documents: 1, changed: 1,
        read_as: {
          format: csv, separator: ",", header_line: 1, rows: 1, time: time, item: [], time_unit: iso, timezone: UTC,
          embedding_width: 0, ignored: [], warnings: [] } }
    listDocuments:
      value: [{
        id: null, item: north, time: "2024-05-01T00:00:00Z", about: "2024-05-01T00:00:00Z", text: Road works begin,
        embedding: null }]
    postAttributes:
      value: {
        attributes: 2,
        read_as: {
          format: csv, separator: ",", header_line: 1, rows: 1, item: [item], categories: [region], numbers: [area],
          ignored: [], warnings: [] } }
    getFeatures:
      value: [{ item: north, sales_last: 119.3, sales_since: 0, sales_count_all: 120, sales_mean_all: 119.56 }]
    listModels:
      value: [{
        name: sales,
        spec: {
          dataset: shop, kind: theta, horizon: 2,
          retrain: { every: "1d", if_new_data: true, on_drift: true },
          targets: [sales], frequency: "1d" },
        active_version: 1, provisional: false, pinned: false, created: "2027-01-02T16:08:04.674Z",
        updated: "2027-01-02T16:08:04.674Z", next_training: null,
        job: {
          id: 21, model: sales, type: train, trigger: spec, state: succeeded, error: null, worker: null,
          created: "2027-01-02T16:08:04.674Z", started: "2027-01-02T16:08:04.682Z", ended: "2027-01-02T16:08:04.698Z",
          attempts: 1, progress: 1.0, loss: null, seconds_left: null, out_of_time: false, version: 1, promoted: true,
          reason: it is the first version of this spec } }]
    putModel:
      value: {
        name: sales,
        spec: { dataset: shop, kind: theta, horizon: 7, retrain: { at: "02:30" } },
        active_version: 1, provisional: false, pinned: false, created: "2027-01-02T16:08:04.674Z",
        updated: "2027-01-02T16:08:04.789Z", next_training: null,
        job: {
          id: 22, model: sales, type: train, trigger: spec, state: queued, error: null, worker: null,
          created: "2027-01-02T16:08:04.789Z", started: null, ended: null, attempts: 0, progress: null, loss: null,
          seconds_left: null, out_of_time: false, version: null, promoted: null, reason: null } }
    getForecast:
      value: {
        model: sales, version: 1, kind: theta, frequency: "1d",
        forecasts: [{
          item: north, field: sales,
          time: ["2024-06-01T00:00:00Z", "2024-06-02T00:00:00Z"],
          mean: [100.6, 96.38],
          quantiles: { "0.1": [95.748, 91.215], "0.5": [100.6, 96.374], "0.9": [105.39, 101.47] } }] }
    getPredictions:
      value: {
        model: closures, version: 1, task: classify, label: closed,
        predictions: [{
          item: north, value: 0.97735,
          probabilities: { "0": 0.022649, "1": 0.97735 },
          actual: null, trained_on: false }] }
    getExplanation:
      value: {
        model: sales, version: 1, kind: theta,
        summary: "The Theta method: each series' smoothed level, plus a share of its long-run slope.", lookback: 1000,
        params: {},
        documents: { used: false, reason: the fit that was offered them found no use for them },
        explanations: [{
          item: north, field: sales,
          time: ["2024-06-01T00:00:00Z", "2024-06-02T00:00:00Z"],
          mean: [100.6, 96.38], form: "Theta, season of 7",
          parts: [
            { name: last value, values: [119.3, 119.3] },
            { name: change, share: 0.99972, values: [-18.701, -22.926] },
            { name: calibration, share: 0.00027986, values: [0.0056473, 0.006006] }] }] }
    trainModel:
      value: {
        name: sales,
        spec: {
          dataset: shop, kind: theta, horizon: 2,
          retrain: { every: "1d", if_new_data: true, on_drift: true },
          targets: [sales], frequency: "1d" },
        active_version: 1, provisional: false, pinned: false, created: "2027-01-02T16:08:04.967Z",
        updated: "2027-01-02T16:08:04.967Z", next_training: null,
        job: {
          id: 25, model: sales, type: train, trigger: request, state: queued, error: null, worker: null,
          created: "2027-01-02T16:08:05.110Z", started: null, ended: null, attempts: 0, progress: null, loss: null,
          seconds_left: null, out_of_time: false, version: null, promoted: null, reason: null } }
    backtestModel:
      value: {
        id: 27, model: sales, type: backtest, trigger: request, state: queued, error: null, worker: null,
        created: "2027-01-02T16:08:05.260Z", started: null, ended: null, attempts: 0, progress: null, loss: null,
        seconds_left: null, out_of_time: false, folds: 3, report: null }
    listVersions:
      value: [{
        version: 1, active: true, provisional: false, kind: theta, created: "2027-01-02T16:08:05.394Z", job: 28,
        bytes: 3356,
        spec: {
          dataset: shop, kind: theta, horizon: 2,
          retrain: { every: "1d", if_new_data: true, on_drift: true },
          targets: [sales], frequency: "1d" },
        report: {
          model: { mase: 0.73173, wql: 0.019028, mae: 2.5187, mse: 9.8705, coverage: 0.78723 },
          seasonal_naive: { mase: 0.84792, wql: 0.023534, mae: 2.9447, mse: 15.952, coverage: 0.79787 },
          origins: 48, points: 94, seasons: [7], independent: false } }]
    setActiveVersion:
      value: {
        name: sales,
        spec: {
          dataset: shop, kind: theta, horizon: 2,
          retrain: { every: "1d", if_new_data: true, on_drift: true },
          targets: [sales], frequency: "1d" },
        active_version: 1, provisional: false, pinned: true, created: "2027-01-02T16:08:05.379Z",
        updated: "2027-01-02T16:08:05.379Z", next_training: null,
        job: {
          id: 28, model: sales, type: train, trigger: spec, state: succeeded, error: null, worker: null,
          created: "2027-01-02T16:08:05.379Z", started: "2027-01-02T16:08:05.382Z", ended: "2027-01-02T16:08:05.394Z",
          attempts: 1, progress: 1.0, loss: null, seconds_left: null, out_of_time: false, version: 1, promoted: true,
          reason: it is the first version of this spec } }
    listKinds:
      value: [{
        name: seasonal_naive, summary: "Repeats the last cycle.", past_covariates: false, known_covariates: false,
        documents: false, imputes: false, irregular: false,
        params: [{
          name: season, type: integer,
          help: "Steps in a cycle; 1 repeats the last value. By default the shortest season that the data shows.",
          min: 1, max: 20000 }] }]
    listJobs:
      value: [{
        id: 29, model: sales, type: train, trigger: spec, state: succeeded, error: null, worker: null,
        created: "2027-01-02T16:08:05.562Z", started: "2027-01-02T16:08:05.570Z", ended: "2027-01-02T16:08:05.582Z",
        attempts: 1, progress: 1.0, loss: null, seconds_left: null, out_of_time: false, version: 1, promoted: true,
        reason: it is the first version of this spec }]
    getJob:
      value: {
        id: 2, model: blend, type: train, trigger: spec, state: succeeded, error: null, worker: node7-5c1e09ab,
        created: "2027-01-02T16:08:01.926Z", started: "2027-01-02T16:08:01.930Z", ended: "2027-01-02T16:08:02.010Z",
        attempts: 1, progress: 1.0, loss: null, seconds_left: null, out_of_time: false, version: 1, promoted: true,
        reason: it is the first version of this spec }
    cancelJob:
      value: {
        id: 30, model: endless, type: train, trigger: spec, state: cancelled, error: cancelled on request, worker: null,
        created: "2027-01-02T16:08:05.638Z", started: "2027-01-02T16:08:05.642Z", ended: "2027-01-02T16:08:05.654Z",
        attempts: 1, progress: null, loss: null, seconds_left: null, out_of_time: false, version: null, promoted: null,
        reason: null }
    runInfluxStatement:
      value: {
        results: [{
          statement_id: 0,
          series: [{
            name: databases, columns: [name],
            values: [[branches], [chain], [ferry], [hosts], [kiosk], [shop], [steps]] }] }] }
    getAccuracy:
      value: {
        model: watched, version: 1, up_to_date: true, note: null, series: 2, watched: 2, nominal_coverage: 0.8,
        overall: { points: 1, replayed: 0, mae: 59.401, mase: 14.809, wql: 0.36183, bias: -59.401, coverage: 0.0 },
        backtest: { mae: 2.5187, mase: 0.73173, wql: 0.019028, coverage: 0.78723 },
        over_time: [{
          from: "2024-06-01T00:00:00Z", to: "2024-06-01T00:00:00Z", points: 1, replayed: 0, mae: 59.401, mase: 14.809,
          wql: 0.36183, bias: -59.401, coverage: 0.0 }],
        by_lead: [{
          lead: 1, points: 1, replayed: 0, mae: 59.401, mase: 14.809, wql: 0.36183, bias: -59.401, coverage: 0.0 }],
        by_version: [{
          version: 1, points: 1, replayed: 0, mae: 59.401, mase: 14.809, wql: 0.36183, bias: -59.401, coverage: 0.0 }],
        drift: { flagged: false, error_ratio: 1.2 }, recalibration: [{ lead: 1, factor: 1.0 }] }
    listAnomalies:
      value: {
        model: watched, level: 0.99, up_to_date: true, note: null,
        anomalies: [{
          item: north, field: sales, time: "2024-06-01T00:00:00Z", actual: 160, median: 100.6, low: 88.48, high: 112.72,
          direction: above, severity: 4.8997, lead: 1, version: 1, replayed: false }] }

  schemas:
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string, description: The cause and the remedy. }
        error: { type: string, description: "`detail` again, for the clients of InfluxDB 1." }
        message: { type: string, description: "`detail` again, for the clients of InfluxDB 2." }
    Probe:
      type: object
      required: [status]
      properties:
        status: { const: ok }
    Name:
      type: string
      pattern: "^[A-Za-z0-9_.-]{1,64}$"
    Time:
      description: >-
        In a reply, RFC 3339 in the dataset's zone. In a request, ISO 8601 with or without a zone, or an epoch.
        In a dataset that counts steps, always an integer step.
      type: [string, integer]
    Moment:
      description: A time of the daemon's own clock, in UTC.
      type: [string, "null"]
      format: date-time
    OpenTimes:
      description: >-
        Only where the grid skips closed time: the first and last step of each open stretch of the week, on
        the local clock, as in `Mon 09:00 to Mon 16:00, Tue 09:00 to Tue 12:00`.
      type: string
    Period:
      description: A number of steps, or a duration such as 30s, 5m, 1h, 7d, 1bd, 1w, 1mo, 1q or 1y.
      type: [string, integer]
    Names:
      type: array
      items: { type: string }
    Numbers:
      type: array
      items: { type: number }

    Dataset:
      type: object
      required: [name, created, counts_steps, timezone, retention, series, documents, embedded_documents,
                 embedding_width, embedder, attributes]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        created: { type: string, format: date-time }
        counts_steps: { type: boolean, description: Its times are integer steps. }
        timezone: { type: string }
        retention: { type: [string, integer, "null"] }
        series: { type: integer }
        documents: { type: integer }
        embedded_documents: { type: integer }
        embedding_width: { type: [integer, "null"] }
        embedder:
          description: The one source of the embeddings that models get. Null without documents.
          type: [object, "null"]
          required: [name, waiting, refused, ignored]
          properties:
            name: { type: string, description: "`builtin:hashed-1`, `own`, or `server:MODEL`, with ` #2` and so on once the server has swapped that model." }
            waiting: { type: integer, description: Texts that the embedding server has yet to embed. }
            refused: { type: integer, description: Texts that it will not embed. }
            ignored: { type: integer, description: Documents with only text beside your own embeddings. }
            error: { type: string, description: "In one dataset's summary, why texts wait." }
        attributes: { type: integer }
    DatasetSummary:
      allOf:
        - $ref: "#/components/schemas/Dataset"
        - type: object
          required: [points, first, last, frequency, gaps, item_count, items, field_count, fields]
          properties:
            points: { type: integer }
            live_series: { type: integer, description: "The series that have not ended, which `max-series` caps." }
            points_over_cap: { type: integer, description: The samples of feeds that the cap has ever refused. }
            first: { type: [string, integer, "null"], description: The time of the oldest point. }
            last: { type: [string, integer, "null"], description: The time of the newest point. }
            frequency: { type: [string, "null"], description: A period or `irregular`. }
            open: { $ref: "#/components/schemas/OpenTimes" }
            gaps:
              description: The times of the grid that have no point, between each series' first and last.
              type: [integer, "null"]
            item_count: { type: integer }
            items:
              description: The first 1,000.
              $ref: "#/components/schemas/Names"
            field_count: { type: integer }
            fields:
              description: The first 1,000.
              $ref: "#/components/schemas/Names"
            categories:
              description: For each of those fields that holds categories, how many it has had.
              type: object
              additionalProperties: { type: integer }
    DatasetSettings:
      type: object
      additionalProperties: false
      properties:
        timezone:
          description: An IANA name or an offset; null for UTC.
          type: [string, "null"]
        retention:
          description: >-
            How much to keep, counted back from the earlier of now and the newest point; null for everything.
            Write `30min` or `6mo`: a bare `m` is refused.
          type: [string, integer, "null"]

    Table:
      oneOf:
        - { type: array, items: { type: object }, description: An object for each row. }
        - { type: object, description: "An array for each column, or a single row." }
    Part:
      description: A table inside a JSON body, where a string holds CSV.
      anyOf:
        - $ref: "#/components/schemas/Table"
        - type: [string, "null"]
    WhatIf:
      type: object
      additionalProperties: false
      properties:
        points: { $ref: "#/components/schemas/Part" }
        documents: { $ref: "#/components/schemas/Part" }
    Conditions:
      type: object
      additionalProperties: false
      properties:
        points:
          description: Values to condition on, future ones too. They are never hidden.
          $ref: "#/components/schemas/Part"
        mask:
          description: The stored points to hide, in up to 10,000 times and ranges.
          anyOf:
            - { type: [array, "null"], items: { $ref: "#/components/schemas/MaskEntry" } }
            - $ref: "#/components/schemas/MaskEntry"
    MaskEntry:
      description: A key that is left out stands for all. `time` excludes `from` and `to`.
      type: object
      minProperties: 1
      additionalProperties: false
      properties:
        item: { type: [string, integer] }
        field: { type: [string, integer] }
        time: { type: [string, integer, array], items: { $ref: "#/components/schemas/Time" } }
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        value: { description: "Passed over, so that listed points can be sent as they are." }
    ReadAs:
      description: How the table was read. A key that does not apply is left out.
      type: object
      required: [format, rows, ignored, warnings]
      properties:
        format: { enum: [csv, json, ndjson] }
        separator: { type: string }
        header_line: { type: integer }
        charset: { type: string, description: "From Content-Type, unless it is UTF-8." }
        skipped_lines:
          description: The first 100 lines under the header that are comments, headings or a footer.
          type: array
          items: { type: integer }
        units:
          description: By column, the percent or currency sign that was dropped.
          type: object
          additionalProperties:
            type: object
            properties:
              stripped: { type: string }
              example: { type: string }
              reads_as: { type: number }
        rows: { type: integer }
        time: { type: string, description: The column of the time. }
        time_unit: { enum: [iso, step, s, ms, us, ns, digits, serial] }
        date_order: { type: string }
        timezone: { type: string }
        decimal: { type: string }
        item:
          description: The columns of the item.
          $ref: "#/components/schemas/Names"
        field:
          description: The columns of the field.
          $ref: "#/components/schemas/Names"
        value: { type: string, description: The column of the value. }
        wide: { const: items }
        fields:
          description: The fields that were written.
          $ref: "#/components/schemas/Names"
        duplicates: { type: integer, description: Values that were merged with another. }
        embedding_width: { type: integer }
        numbers:
          description: The attributes that are numbers.
          $ref: "#/components/schemas/Names"
        categories:
          description: The attributes or fields that hold categories.
          $ref: "#/components/schemas/Names"
        ignored:
          description: The columns that were left out.
          $ref: "#/components/schemas/Names"
        warnings: { type: array, items: { type: string } }
    PointsWritten:
      type: object
      required: [points, read_as]
      properties:
        dry_run: { const: true }
        preview:
          description: In a dry run, the first 5 points of the first 20 series, as they would be listed.
          type: array
          items: { type: object }
        series: { type: integer, description: In a dry run. }
        frequency: { type: [string, "null"], description: "In a dry run, the table's own: a period, or `irregular`." }
        points: { type: integer }
        read_as: { $ref: "#/components/schemas/ReadAs" }
    DocumentsWritten:
      type: object
      required: [documents, read_as]
      properties:
        dry_run: { const: true }
        preview:
          description: In a dry run, the first 5 documents, as they would be listed.
          type: array
          items: { type: object }
        documents: { type: integer }
        changed: { type: integer, description: Those that were new or different. Not in a dry run. }
        read_as: { $ref: "#/components/schemas/ReadAs" }
    AttributesWritten:
      type: object
      required: [attributes, read_as]
      properties:
        dry_run: { const: true }
        preview:
          description: In a dry run, the first 50 attributes, as they would be listed.
          type: array
          items: { type: object }
        attributes: { type: integer }
        read_as: { $ref: "#/components/schemas/ReadAs" }
    Deleted:
      type: object
      required: [deleted]
      properties:
        deleted: { type: integer }
    Point:
      type: object
      required: [item, field, time, value]
      properties:
        item: { type: string }
        field: { type: string }
        time: { $ref: "#/components/schemas/Time" }
        value: { type: [number, string], description: A string in a field of categories. }
    Document:
      type: object
      required: [id, item, time, about, text, embedding]
      properties:
        id: { type: [string, "null"] }
        item: { type: [string, "null"], description: Null where it applies to every item. }
        time: { $ref: "#/components/schemas/Time" }
        about: { $ref: "#/components/schemas/Time" }
        text: { type: [string, "null"] }
        embedding: { type: [array, "null"], items: { type: number } }
    Attribute:
      type: object
      required: [item, name, value]
      properties:
        item: { type: string }
        name: { type: string }
        value: { type: [number, string] }

    Spec:
      description: >-
        A key that is left out takes its default, which may depend on the data. So does one that is null,
        except `min` and `max`. A forecast needs `horizon`. The other tasks need `label`, and take besides only
        `ignore`, `where`, `params`, `retrain`, `budget_seconds` and `seed`.
      type: object
      required: [dataset]
      anyOf: [{ required: [horizon] }, { required: [task, label] }]
      additionalProperties: false
      properties:
        dataset: { $ref: "#/components/schemas/Name" }
        where:
          description: Only the items with these attributes, each with a value or a list of alternatives.
          type: [object, "null"]
          additionalProperties:
            type: [string, number, boolean, array]
            items: { type: [string, number, boolean] }
            minItems: 1
        task: { enum: [forecast, classify, regress], default: forecast }
        label: { type: string, description: The attribute to classify or regress. }
        ignore:
          description: Attributes and fields that the label is not to be predicted from.
          type: [array, string]
          items: { type: string }
        kind:
          enum: [auto, seasonal_naive, linear, ets, arima, theta, mstl, additive, intermittent, boosted, tsmixer, air, seq2seq, tactis, waveform, profile]
          default: auto
        horizon:
          description: How far ahead.
          $ref: "#/components/schemas/Period"
        lookback:
          description: How far back the model sees.
          $ref: "#/components/schemas/Period"
        validation:
          description: What is held out before each series' end, for stopping and calibration.
          $ref: "#/components/schemas/Period"
        frequency:
          description: >-
            The grid, which by default is inferred; or `irregular` to use each point at its own time, for
            which `auto` stands for the first kind that can.
          $ref: "#/components/schemas/Period"
        skip_closed:
          description: >-
            Makes a stated `frequency` skip the hours and weekdays in which no target has points, as an
            inferred one does. By default it does so only if finer points fold into it and `absent` is `missing`.
          type: boolean
        targets:
          description: The fields to forecast. By default, all that are not covariates.
          type: [array, string]
          items: { type: string }
        past:
          description: >-
            Covariates that are known only up to now. By default, where there are other items, the fields that
            only the item "" has and that are not `known`.
          type: [array, string]
          items: { type: string }
        known:
          description: >-
            Covariates that are known ahead. If neither this nor `past` is given, those fields of the item ""
            that reach a whole horizon past the targets.
          type: [array, string]
          items: { type: string }
        aggregate:
          description: >-
            How finer points fold into the grid. By default the mean, but folding daily or coarser data needs
            it stated.
          enum: [mean, sum, last, min, max]
        absent:
          description: What a time of the grid with no point means.
          enum: [missing, zero]
          default: missing
        transform:
          description: >-
            `rate` reads the targets as counters and forecasts their increase per second, allowing for resets.
            `none` reads every field as it is. An object says so field by field. By default, the fields that came
            as Prometheus counters are rates.
          oneOf:
            - enum: [none, rate]
            - type: object
              additionalProperties: { enum: [none, rate] }
        min:
          description: A bound on forecasts. By default 0 for a series that has never been negative; null lifts it.
          type: [number, "null"]
        max: { type: [number, "null"], description: A bound on forecasts. }
        documents: { type: boolean, default: true, description: Whether documents may be used. }
        issue_lag:
          description: >-
            How long after its origin a forecast is made, and so which documents it sees in training. By
            default to the end of that day on daily and coarser grids, else 0.
          $ref: "#/components/schemas/Period"
        train_until:
          description: The last time that training may see.
          $ref: "#/components/schemas/Time"
        refit: { type: boolean, default: true, description: Fit on the held-out steps too before serving. }
        retrain: { $ref: "#/components/schemas/Retrain" }
        budget_seconds:
          description: The hard stop of a job, which then succeeds with its best model so far.
          type: number
          minimum: 0.1
          maximum: 604800
          default: 300
        seed: { type: integer, minimum: 0, default: 0 }
        params: { type: object, description: "The kind's own parameters, which GET /v1/kinds lists." }
    Retrain:
      description: >-
        When to train again; the keys combine. False is only on request. True is the default, which is on drift, and daily if
        there is new data.
      type: [boolean, object]
      additionalProperties: false
      properties:
        every: { type: string, description: A duration from 1s to 10y. }
        at: { type: string, pattern: "^([01]?[0-9]|2[0-3]):[0-5][0-9]$", description: In the dataset's zone. }
        after_points: { type: integer, minimum: 1 }
        on_drift: { type: boolean, description: When live error has risen. Only for forecasts. }
        if_new_data: { type: boolean, description: Skips `every` and `at` when nothing has been written. }
    Model:
      type: object
      required: [name, spec, active_version, provisional, pinned, created, updated, next_training, job]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        spec:
          description: With its defaults resolved, once a version has been trained on it.
          $ref: "#/components/schemas/Spec"
        active_version: { type: [integer, "null"] }
        provisional: { type: boolean, description: The active version is a provisional one. }
        pinned: { type: boolean }
        created: { $ref: "#/components/schemas/Moment" }
        updated: { $ref: "#/components/schemas/Moment" }
        next_training: { $ref: "#/components/schemas/Moment" }
        job:
          oneOf:
            - $ref: "#/components/schemas/Job"
            - type: "null"
    ActiveVersion:
      type: object
      required: [version]
      additionalProperties: false
      properties:
        version: { type: [integer, "null"], minimum: 1, description: Null unpins. }
    Version:
      type: object
      required: [version, active, provisional, kind, created, job, bytes, spec, report]
      properties:
        version: { type: integer }
        active: { type: boolean }
        provisional: { type: boolean, description: "Trained in a hurry, to serve until the final version is ready." }
        kind: { type: string }
        created: { $ref: "#/components/schemas/Moment" }
        job: { type: [integer, "null"] }
        bytes: { type: integer }
        spec: { $ref: "#/components/schemas/Spec" }
        report: { $ref: "#/components/schemas/Report" }
    Report:
      description: >-
        A rolling-origin backtest, beside seasonal naive; or of an outcome, scores out of fold, beside a constant.
      $ref: "#/components/schemas/KindReport"
      type: [object, "null"]
      properties:
        model: { $ref: "#/components/schemas/Scores" }
        seasonal_naive: { $ref: "#/components/schemas/Scores" }
        origins: { type: integer }
        points: { type: integer, description: How many actual values were scored. }
        independent: { type: boolean, description: The scored steps chose nothing. }
        note: { type: string, description: How far the scores can be trusted. }
        series: { type: integer }
        seasons: { type: array, items: { type: integer }, description: In steps. }
        open: { $ref: "#/components/schemas/OpenTimes" }
        step:
          description: Where the frequency is irregular, the length of the steps that the horizon counts.
          $ref: "#/components/schemas/Period"
        uses_covariates: { type: boolean }
        categories:
          description: By field, for the covariates that hold categories.
          type: object
          additionalProperties:
            type: object
            properties:
              learned: { $ref: "#/components/schemas/Names" }
              other: { type: boolean, description: Whether the rarer categories share a channel. }
              events: { type: boolean, description: Whether a step without a point means that nothing happens. }
        uses_documents: { type: boolean }
        documents:
          description: >-
            Where there are documents that the kind can read: the scores with them, without, and with their dates
            shuffled. A backtest job has these with `origins` and `folds_used`; a version has all but `folds_used`.
          type: object
          properties:
            used: { type: boolean }
            reason: { type: string, description: "Why or why not, for people." }
            count: { type: integer, description: How many documents the training saw. }
            with: { $ref: "#/components/schemas/Scores" }
            without: { $ref: "#/components/schemas/Scores" }
            shuffled: { $ref: "#/components/schemas/Scores" }
            origins: { type: integer }
            validation: { type: integer, description: The held-out steps that decided. }
            gain: { type: [number, "null"], description: The share of the scaled quantile loss that documents save. }
            z: { type: [number, "null"], description: "That gain as a normal score, from a paired test." }
            gain_over_shuffled: { type: [number, "null"] }
            z_over_shuffled: { type: [number, "null"] }
            shuffled_is_fitted: { type: boolean, description: Otherwise the model with documents was shown the shuffled ones. }
            folds_used: { type: integer, description: In how many folds the training chose documents. }
        embedder: { type: string, description: What embedded the texts that training was given. }
        documents_waiting: { type: integer, description: "Documents that it went without, as they had no embedding yet." }
        refitted: { type: boolean }
        steadying:
          description: For `auto`, how far it leans on each series' usual course, and on what all items did a year before.
          type: object
          properties:
            strength: { type: number }
            echo: { type: number }
        candidates:
          description: For `auto`, each kind that it considered.
          type: array
          items: { $ref: "#/components/schemas/Candidate" }
        constant: { $ref: "#/components/schemas/Scores" }
        items: { type: integer, description: How many labelled items an outcome was trained or scored on. }
        classes: { type: object, additionalProperties: { type: integer }, description: The items of each. }
        fields: { $ref: "#/components/schemas/Names" }
        learners:
          description: Each learner of an outcome, with its own scores or why it was left out.
          type: array
          items:
            $ref: "#/components/schemas/Scores"
            type: object
            required: [name]
            properties:
              name: { type: string }
              weight: { type: number, description: What its outputs are multiplied by. }
              seconds: { type: number }
              skipped: { type: string }
              items_fitted: { type: integer }
              fields_read: { type: integer }
              columns: { type: integer }
              columns_kept: { type: integer }
              rounds: { type: integer, description: Of trees. }
              depth: { type: integer }
              learning_rate: { type: number }
              penalty: { type: number, description: Of a linear learner. }
              models: { $ref: "#/components/schemas/Names" }
              encoder: { type: string, description: Of a network. }
              pooling: { type: string }
              units: { type: integer }
              steps_read: { type: integer }
              training_steps: { type: integer }
        importances: { $ref: "#/components/schemas/Importances" }
        warnings: { type: array, items: { type: string } }
        folds:
          description: Of a backtest job, each fold's report; of an outcome's version, their number.
          type: [array, integer]
          items: { $ref: "#/components/schemas/Report" }
        steps_before_end: { type: integer, description: Where a fold starts. }
        out_of_time: { type: boolean }
    KindReport:
      description: What a kind adds to a report, or to its entry among the candidates.
      properties:
        forms:
          description: For a kind that fits each series by itself, how many series took each form.
          type: object
          additionalProperties: { type: integer }
        stages:
          description: Of `tactis`, the steps kept in each stage of training, and the held-out loss in nats per value.
          type: array
          items:
            type: object
            required: [stage, steps, loss]
            properties:
              stage: { enum: [marginals, copula, joint] }
              steps: { type: integer }
              loss: { type: [number, "null"] }
              note: { type: string }
        parameters: { type: integer, description: "Of `waveform`, how many weights it has." }
        cohorts: { type: integer, description: "Of `waveform`, how many networks share the series." }
        best_step: { type: integer, description: "Of `waveform`, the step of training that was kept." }
        held_out_loss: { type: [number, "null"], description: At that step. }
    Candidate:
      oneOf:
        - $ref: "#/components/schemas/KindReport"
          type: object
          required: [kind, mase, weight, seconds, params]
          properties:
            kind: { type: string }
            mase: { type: [number, "null"], description: On the held-out steps. }
            weight: { type: number, description: Its share of the blend. }
            seconds: { type: [number, "null"], description: What it cost. }
            params: { type: object }
        - type: object
          required: [kind, skipped]
          properties:
            kind: { type: string }
            skipped: { type: string, description: Why it was left out. }
    Scores:
      type: object
      properties:
        mase: { type: [number, "null"] }
        wql: { type: [number, "null"], description: Weighted quantile loss. }
        mae: { type: [number, "null"] }
        mse: { type: [number, "null"] }
        rmse: { type: [number, "null"] }
        auroc: { type: [number, "null"], description: "Of three or more classes, the mean of each against the rest." }
        log_loss: { type: [number, "null"] }
        brier: { type: [number, "null"] }
        accuracy: { type: [number, "null"] }
        coverage: { type: [number, "null"], description: The share of actual values inside the 80% band. }
    Kind:
      type: object
      required: [name, summary, params]
      oneOf:
        - required: [past_covariates, known_covariates, documents, imputes, irregular]
        - required: [learners]
      properties:
        name: { type: string }
        summary: { type: string }
        learners:
          type: array
          items:
            type: object
            required: [name, features, in_blend]
            properties:
              name: { type: string }
              features: { type: string, description: The value of that parameter that runs it. }
              in_blend: { type: boolean }
        past_covariates: { type: boolean }
        known_covariates: { type: boolean, description: It reads `known` fields over the horizon too. }
        documents: { type: boolean }
        imputes: { type: boolean }
        irregular: { type: boolean, description: It takes the frequency `irregular`. }
        params:
          type: array
          items:
            type: object
            required: [name, type, help]
            properties:
              name: { type: string }
              type: { enum: [integer, number, boolean, choice] }
              help: { type: string }
              min: { type: number }
              max: { type: number }
              choices: { $ref: "#/components/schemas/Names" }

    JobState:
      enum: [queued, running, succeeded, failed, cancelled]
    Job:
      type: object
      required: [id, model, type, trigger, state, error, created, started, ended, attempts, progress, loss, seconds_left,
                 out_of_time, worker]
      properties:
        id: { type: integer }
        model: { $ref: "#/components/schemas/Name" }
        type: { enum: [train, backtest] }
        trigger: { enum: [spec, request, damaged, embeddings, every, at, after_points, drift, new_data] }
        state: { $ref: "#/components/schemas/JobState" }
        error: { type: [string, "null"], description: Why it failed or was cancelled. }
        created: { $ref: "#/components/schemas/Moment" }
        started: { $ref: "#/components/schemas/Moment" }
        ended: { $ref: "#/components/schemas/Moment" }
        attempts: { type: integer, description: How often it was started. }
        progress: { type: [number, "null"], minimum: 0, maximum: 1 }
        loss: { type: [number, "null"] }
        seconds_left: { type: [number, "null"] }
        out_of_time: { type: boolean, description: Its budget cut it short. }
        lightened: { type: boolean, description: It trained a lighter model than usual to fit in `job-memory`. }
        worker:
          type: [string, "null"]
          description: The remote worker that did it, once it has succeeded. Others may have done parts of it.
        version: { type: [integer, "null"], description: What a training left. }
        promoted: { type: [boolean, "null"], description: Whether that version became active. }
        reason: { type: [string, "null"], description: Why it did or did not. }
        folds: { type: integer, description: Of a backtest. }
        report: { $ref: "#/components/schemas/Report" }

    Worker:
      type: object
      required: [name, places, memory, parts_running, parts_done]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        places: { type: integer, description: How many parts it runs at once; 0 while it cannot read the queue. }
        memory: { type: integer, description: "Its `job-memory`, in bytes." }
        parts_running: { type: integer }
        parts_done: { type: integer, description: Since it last joined. }
    Heartbeat:
      type: object
      required: [name, release, format, places, memory, leaving, leases]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        release: { type: string }
        format: { type: integer, description: Of the models that it makes. }
        places: { type: integer, minimum: 0, maximum: 512 }
        memory: { type: number, minimum: 0, maximum: 9007199254740992 }
        leaving: { type: boolean, description: "If so, its parts are offered again at once." }
        leases:
          type: array
          maxItems: 512
          items:
            type: object
            required: [id, progress]
            additionalProperties: false
            properties: { id: { type: integer }, progress: { type: number }, loss: { type: number } }
    IdlePlaces:
      type: integer
      description: The places of all workers that have neither a part nor one waiting for them.

    Forecast:
      type: object
      required: [model, version, kind, frequency, forecasts]
      properties:
        model: { $ref: "#/components/schemas/Name" }
        version: { type: integer }
        kind: { type: string }
        frequency: { type: string, description: A period or `irregular`. }
        by: { type: string, description: The attribute that the totals are grouped by. }
        warnings: { type: array, items: { type: string }, description: Of documents that it went without. }
        sample_groups:
          description: >-
            Given where paths were drawn in several groups, which are independent of each other: groups of series,
            if the request was too large for one joint draw, or stretches of time that lie far apart, such as
            separate gaps or the forecast of a series that ended long ago.
          type: integer
          minimum: 2
        read_as:
          description: Of a POST.
          type: object
          required: [warnings]
          properties:
            points: { $ref: "#/components/schemas/ReadAs" }
            documents: { $ref: "#/components/schemas/ReadAs" }
            warnings:
              description: Those of the tables, and what of the body the model does not read.
              type: array
              items: { type: string }
        forecasts: { type: array, items: { $ref: "#/components/schemas/SeriesForecast" } }
    Accuracy:
      type: object
      required: [model, version, up_to_date, note, series, watched, nominal_coverage, overall, backtest, over_time, by_lead, by_version,
        drift, recalibration]
      properties:
        model: { $ref: "#/components/schemas/Name" }
        version: { type: integer, description: The active one. }
        up_to_date: { type: boolean, description: Whether the ledger has taken in that version and every post so far. }
        note: { type: [string, "null"], description: "Why nothing is scored, which series are not watched, or why no forecast is being recorded." }
        series: { type: integer, description: That the model covers. }
        watched: { type: integer, description: Those of them that are in the ledger's sample. }
        nominal_coverage: { type: number, description: What `coverage` should be. }
        overall: { $ref: "#/components/schemas/LiveScores" }
        backtest:
          $ref: "#/components/schemas/Scores"
          description: From the active version's report, over all its series and leads whatever the filters.
        over_time:
          type: array
          description: Oldest first, each over an equal number of steps, with `from` and `to`.
          items: { $ref: "#/components/schemas/LiveScores" }
        by_lead: { type: array, description: Each with `lead`., items: { $ref: "#/components/schemas/LiveScores" } }
        by_version: { type: array, description: Each with `version`., items: { $ref: "#/components/schemas/LiveScores" } }
        drift:
          type: object
          description: Of the active version, over all watched series whatever the filters.
          required: [flagged, error_ratio]
          properties:
            flagged: { type: boolean, description: Its error is clearly above the expected one. }
            error_ratio: { type: number, description: Its recent error over the expected one; 1 at first. }
        recalibration:
          type: array
          description: By how much the active version's bands are stretched from the next point on, at each lead of `by_lead`.
          items:
            type: object
            required: [lead, factor]
            properties:
              lead: { type: integer }
              factor: { type: number, minimum: 0.5, maximum: 4 }
    LiveScores:
      type: object
      required: [points, replayed, mae, mase, wql, bias, coverage]
      properties:
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        lead: { type: integer, description: "Steps from the origin, from 1." }
        version: { type: integer }
        points: { type: integer, description: "Forecasts scored: an actual counts once for each lead." }
        replayed: { type: integer, description: Those of them whose origin a bulk post passed over. }
        mae: { type: [number, "null"] }
        mase: { type: [number, "null"] }
        wql: { type: [number, "null"], description: Weighted quantile loss. }
        bias: { type: [number, "null"], description: The mean of the median less the actual. }
        coverage: { type: [number, "null"], description: The share of actuals inside the 80% band. }
    Anomalies:
      type: object
      required: [model, level, up_to_date, note, anomalies]
      properties:
        model: { $ref: "#/components/schemas/Name" }
        level: { type: number }
        up_to_date: { type: boolean }
        note: { type: [string, "null"], description: "Which series are not watched, or why no forecast is being recorded." }
        anomalies: { type: array, items: { $ref: "#/components/schemas/Anomaly" } }
    Anomaly:
      type: object
      required: [item, field, time, actual, median, low, high, direction, severity, lead, version, replayed]
      properties:
        item: { type: string }
        field: { type: string }
        time: { $ref: "#/components/schemas/Time" }
        actual: { type: number }
        median: { type: number }
        low: { type: number }
        high: { type: number }
        direction: { enum: [above, below] }
        severity:
          type: number
          description: The actual's distance from the median, over the distance of the band's edge. From 1 to 1000.
        lead: { type: integer }
        version: { type: integer }
        replayed: { type: boolean }
    Predictions:
      type: object
      required: [model, version, task, label, predictions]
      properties:
        model: { $ref: "#/components/schemas/Name" }
        version: { type: integer }
        task: { enum: [classify, regress] }
        label: { type: string }
        predictions: { type: array, items: { $ref: "#/components/schemas/Prediction" } }
    Prediction:
      type: object
      required: [item, value, trained_on]
      properties:
        item: { type: string }
        value:
          description: The probability of 1 for a 0/1 label, else the likeliest class; or a regression's mean.
          type: [number, string]
        probabilities: { type: object, additionalProperties: { type: number }, description: By class. }
        quantiles: { type: object, additionalProperties: { type: number }, description: By level. }
        actual: { type: [number, string, "null"], description: The item's label. }
        trained_on: { type: boolean, description: "The version learnt from this label, so the value is flattering." }
    Importances:
      description: The inputs that move predictions most, by the mean size of their contributions.
      type: array
      items:
        type: object
        required: [name, importance]
        properties:
          name: { type: string }
          importance: { type: number }
    OutcomeExplanation:
      type: object
      required: [model, version, task, label, units, importances, predictions]
      properties:
        model: { $ref: "#/components/schemas/Name" }
        version: { type: integer }
        task: { enum: [classify, regress] }
        label: { type: string }
        units: { enum: [log-odds, logit, label], description: Of contributions and importances. }
        importances: { $ref: "#/components/schemas/Importances" }
        predictions:
          type: array
          items:
            $ref: "#/components/schemas/Prediction"
            required: [base, features, others, total]
            properties:
              class: { type: [number, string], description: The one that a positive contribution speaks for. }
              base: { type: number }
              features:
                type: array
                items:
                  type: object
                  required: [name, value, contribution]
                  properties:
                    name: { type: string }
                    value: { type: [number, string, "null"] }
                    contribution: { type: number }
              others: { type: number, description: What the features that are not listed add together. }
              total: { type: number, description: "`base`, the contributions and `others` add up to it." }
    Explanation:
      type: object
      required: [model, version, kind, summary, lookback, params, explanations]
      properties:
        model: { $ref: "#/components/schemas/Name" }
        version: { type: integer }
        kind: { type: string }
        warnings: { type: array, items: { type: string }, description: As in a forecast. }
        summary: { type: string, description: "What the model is and what it reads, for people." }
        lookback: { type: integer, description: The most steps that it reads of a series. }
        params: { type: object, description: The values that the kind chose or was given for all series. }
        members:
          description: Of a blend, each with its own `summary`, `lookback` and `params`.
          type: array
          items:
            type: object
            required: [kind, weight, summary, lookback, params]
            properties:
              kind: { type: string }
              weight: { type: number, description: Over all series. }
              summary: { type: string }
              lookback: { type: integer }
              params: { type: object }
        graph:
          description: Which series informs which, strongest first, in a model that looks for such links.
          type: array
          maxItems: 5000
          items:
            type: object
            required: [from, to, weight]
            properties:
              from: { $ref: "#/components/schemas/SeriesName" }
              to: { $ref: "#/components/schemas/SeriesName" }
              weight: { type: number }
        attribution:
          description: How `boosted` shared its trees' output among the columns.
          type: string
          enum: [shapley, paths]
        links_left_out: { type: integer, description: How many weaker links `graph` has no room for. }
        documents:
          description: Whether this version uses documents, and why or why not.
          type: object
          required: [used, reason]
          properties:
            used: { type: boolean }
            reason: { type: string }
        explanations: { type: array, items: { $ref: "#/components/schemas/SeriesExplanation" } }
    DocumentEffect:
      type: object
      required: [effect, mean_without]
      properties:
        effect:
          description: The mean less `mean_without`.
          $ref: "#/components/schemas/Numbers"
        mean_without: { $ref: "#/components/schemas/Numbers" }
    SeriesName:
      type: object
      required: [item, field]
      properties:
        item: { type: string }
        field: { type: string }
        category: { type: string, description: "In a field of categories, the one that this node stands for." }
    SeriesExplanation:
      type: object
      required: [item, field, time, mean, parts]
      properties:
        item: { type: string }
        field: { type: string }
        time: { type: array, items: { $ref: "#/components/schemas/Time" } }
        mean:
          description: As the forecast gives it. The parts add up to it.
          $ref: "#/components/schemas/Numbers"
        parts: { $ref: "#/components/schemas/Parts" }
        documents:
          description: Of a version that uses documents, what all of them do, and each of those that do most.
          $ref: "#/components/schemas/DocumentEffect"
          required: [seen, moved_by, complete]
          properties:
            seen: { type: integer, description: How many documents lie within the model's reach. }
            complete: { type: boolean, description: Whether no other document moves this forecast. }
            moved_by:
              description: The largest effect first.
              type: array
              maxItems: 20
              items:
                $ref: "#/components/schemas/DocumentEffect"
                required: [id, time, about, item, text, attention]
                properties:
                  id: { type: [string, "null"] }
                  time: { $ref: "#/components/schemas/Time" }
                  about: { $ref: "#/components/schemas/Time" }
                  item: { type: [string, "null"] }
                  text: { type: [string, "null"], description: Its first 200 characters. }
                  attention: { type: [number, "null"], description: Its share of the attention of `air`. }
        form: { type: string, description: "What a kind that fits each series chose for this one." }
        informed_by:
          description: Every link of the graph that leads to this series, strongest first.
          type: array
          items:
            $ref: "#/components/schemas/SeriesName"
            required: [weight]
            properties:
              weight: { type: number }
        members:
          description: Those of a blend that answered for this series.
          type: array
          items:
            type: object
            required: [kind, weight, point, parts]
            properties:
              kind: { type: string }
              weight: { type: number }
              point:
                description: The member's own forecast. Its parts add up to it.
                $ref: "#/components/schemas/Numbers"
              form: { type: string }
              parts: { $ref: "#/components/schemas/Parts" }
        fallback: { type: string, description: "The simpler kind that stood in, or `similar_items`." }
        similar_items:
          description: For an item without points, those whose forecasts were mixed, the most alike first.
          type: array
          items:
            type: object
            required: [item, weight]
            properties:
              item: { type: string }
              weight: { type: number }
        attribute_weights:
          description: How much each attribute of an item without points counted in choosing those.
          type: object
          additionalProperties: { type: number }
        note: { type: string, description: Why this forecast is not the model's own. }
        transform: { const: rate, description: The numbers are increases per second. }
        ended: { const: true }
    Parts:
      description: The first is a level, and the others are movements from it.
      type: array
      items:
        type: object
        required: [name, values]
        properties:
          name: { type: string }
          share:
            description: Its absolute values' share of those of all movements. The level has none.
            type: number
          values: { $ref: "#/components/schemas/Numbers" }
    TableForecast:
      type: object
      required: [kind, frequency, read_as, forecasts]
      properties:
        kind: { type: string }
        frequency: { type: string, description: A period or `irregular`. }
        sample_groups: { $ref: "#/components/schemas/Forecast/properties/sample_groups" }
        read_as: { $ref: "#/components/schemas/ReadAs" }
        forecasts: { type: array, items: { $ref: "#/components/schemas/SeriesForecast" } }
    SeriesForecast:
      type: object
      required: [item, field, time, mean, quantiles]
      properties:
        item: { type: [string, "null"], description: Null in a total over items. }
        field: { type: [string, "null"], description: Null in a total over fields. }
        group:
          description: With `by`, the value that this total is of. Null for the items that lack the attribute.
          type: [string, number, "null"]
        time:
          description: A total over time has one, that of its last step.
          type: array
          items: { $ref: "#/components/schemas/Time" }
        mean: { $ref: "#/components/schemas/Numbers" }
        quantiles:
          description: By level, such as "0.9".
          type: object
          additionalProperties: { $ref: "#/components/schemas/Numbers" }
        samples:
          description: Path k of every series belongs to the same joint draw.
          type: array
          items: { $ref: "#/components/schemas/Numbers" }
        documents:
          description: What the documents in the body of a what-if do.
          $ref: "#/components/schemas/DocumentEffect"
        probability:
          description: That `above` or `below` holds at each step.
          $ref: "#/components/schemas/Numbers"
        probability_by:
          description: That it has held by each step.
          $ref: "#/components/schemas/Numbers"
        first_crossing:
          description: The first time by which that is as likely as not.
          type: [string, integer, "null"]
        history:
          type: object
          required: [time, value]
          properties:
            time: { type: array, items: { $ref: "#/components/schemas/Time" } }
            value: { type: array, items: { type: [number, "null"] } }
        fallback:
          description: >-
            The simpler kind that stood in, for a series too short or too new for the model, or `similar_items`
            for an item that `item` names and that has attributes but no points.
          type: string
        transform:
          description: The field is a counter, and the forecast and the history are of its increase per second.
          const: rate
        ended:
          description: The series has stopped. Without `as_of` it is left out of totals.
          const: true
    ForecastRow:
      description: >-
        Also has a key for each quantile (`p10`, `p97.5`), and if asked for, `probability`, `probability_by` and
        `sample_1` onwards. A row of history has only `actual`.
      type: object
      required: [item, field, time, actual, mean]
      properties:
        item: { type: [string, "null"] }
        field: { type: [string, "null"] }
        group: { $ref: "#/components/schemas/SeriesForecast/properties/group" }
        time: { $ref: "#/components/schemas/Time" }
        actual: { type: [number, "null"] }
        mean: { type: [number, "null"] }
      additionalProperties: { type: [number, "null"] }
