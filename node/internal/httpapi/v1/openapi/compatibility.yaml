paths:
  /shorten:
    post:
      operationId: shorten
      summary: Create a link
      tags: [compatibility]
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {$ref: "#/components/requestBodies/Create"}
      responses:
        "200": {$ref: "#/components/responses/AliasedLink"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/urls:
    post:
      operationId: createURL
      summary: Create a link
      tags: [compatibility]
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {$ref: "#/components/requestBodies/Create"}
      responses:
        "200": {$ref: "#/components/responses/AliasedLink"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/shortlink:
    post:
      operationId: createShortlink
      summary: Create a link; any other method is 501
      tags: [compatibility]
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {$ref: "#/components/requestBodies/Create"}
      responses:
        "200": {$ref: "#/components/responses/AliasedLink"}
        default: {$ref: "#/components/responses/Problem"}
  /api:
    post:
      operationId: findOrCreate
      summary: Find or create a link
      tags: [compatibility]
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {$ref: "#/components/requestBodies/Create"}
      responses:
        "200": {$ref: "#/components/responses/AliasedLink"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: findLink
      summary: Read a link by its slug, or one that find-or-create made by its destination
      tags: [compatibility]
      security: [{}, {token: []}]
      parameters:
        - {name: id, in: query, schema: {type: string}}
        - {name: url, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/AliasedLink"}
        default: {$ref: "#/components/responses/Problem"}
components:
  responses:
    AliasedLink:
      description: The link, with its slug also as id and its destination also as url.
      content:
        application/json:
          schema:
            allOf:
              - anyOf: [{$ref: "#/components/schemas/Link"}, {$ref: "#/components/schemas/PublicLink"}]
              - type: object
                required: [id, url]
                properties:
                  id: {type: string}
                  url: {type: string}
        text/plain: {schema: {type: string}}
