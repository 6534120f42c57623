paths:
  /api/v1/bulk:
    post:
      operationId: changeLinks
      summary: Retag, move, expire, delete or restore many links
      description: >-
        Each link succeeds or fails by itself, and sending the call again changes nothing more. A call by slugs has finished
        when it answers. A call by filter has more to do while nextCursor is not null.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: It needs slugs or filter, and a change.
              additionalProperties: false
              properties:
                slugs: {type: array, maxItems: 10000, items: {type: string}}
                domain: {type: string, description: The domain of the slugs.}
                filter:
                  type: object
                  description: As the parameters of the list. With no other field it needs all.
                  additionalProperties: false
                  properties:
                    q: {type: string}
                    tag: {type: string}
                    tags: {type: array, items: {type: string}}
                    team: {type: string}
                    owner: {type: string}
                    domain: {type: string}
                    all: {type: boolean}
                addTags: {type: array, maxItems: 20, items: {type: string}}
                removeTags: {type: array, maxItems: 20, items: {type: string}}
                set:
                  description: An edit. team moves the links, and an expiresAt of now expires them at once.
                  allOf: [{$ref: "#/components/schemas/Edit"}]
                delete: {type: boolean}
                restore: {type: boolean, description: Undo deletes. The filter then searches the trash.}
                dryRun: {$ref: "#/components/schemas/BulkDryRun"}
                limit: {$ref: "#/components/schemas/BulkLimit"}
                cursor: {$ref: "#/components/schemas/BulkCursor"}
      responses:
        "200": {$ref: "#/components/responses/BulkResult"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/claim:
    post:
      operationId: claimLinks
      summary: Make anonymous links the caller's
      description: Their manage tokens stop working. A link that the caller may change already counts as unchanged.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [links]
              additionalProperties: false
              properties:
                links:
                  type: array
                  maxItems: 1000
                  items:
                    type: object
                    required: [slug, manageToken]
                    additionalProperties: false
                    properties:
                      slug: {type: string}
                      domain: {type: string}
                      manageToken: {type: string}
                team: {type: string, description: "The team to give them to. By default, that of the key."}
      responses:
        "200": {$ref: "#/components/responses/BulkResult"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tags:
    get:
      operationId: listTags
      summary: The tags of the links that the caller may list, with counts
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/TeamFilter"
        - {name: prefix, in: query, description: Only tags that start with this., schema: {type: string}}
        - {name: counts, in: query, description: "false leaves out the counts, which makes a completion quick.", schema: {type: boolean, default: true}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
        - {name: cursor, in: query, description: A nextCursor from any node., schema: {type: string}}
      responses:
        "200":
          description: Tags in order. A page may be short; the list ends where nextCursor is null.
          content:
            application/json:
              schema:
                type: object
                required: [tags, nextCursor]
                properties:
                  tags:
                    type: array
                    items:
                      type: object
                      required: [tag]
                      properties:
                        tag: {type: string}
                        links: {type: integer, maximum: 50000, description: "Its links, expired ones too, outside the trash."}
                        more: {type: boolean, description: True if it has more links than were counted.}
                  nextCursor: {type: string, nullable: true}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tags/rename:
    post:
      operationId: renameTag
      summary: Rename a tag, or merge it into another
      description: It works as a bulk change by filter does.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [from, to]
              additionalProperties: false
              properties:
                from: {type: string}
                to: {type: string}
                team: {type: string, description: Only on this team's links.}
                dryRun: {$ref: "#/components/schemas/BulkDryRun"}
                limit: {$ref: "#/components/schemas/BulkLimit"}
                cursor: {$ref: "#/components/schemas/BulkCursor"}
      responses:
        "200": {$ref: "#/components/responses/BulkResult"}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    BulkDryRun: {type: boolean, description: "Answers as the real run would, and writes nothing."}
    BulkLimit: {type: integer, minimum: 1, maximum: 10000, default: 10000, description: The most links of a filter that this call handles.}
    BulkCursor: {type: string, description: The nextCursor of the call before.}
  responses:
    BulkResult:
      description: What this call did. matched is the sum of changed, unchanged and failed.
      content:
        application/json:
          schema:
            type: object
            required: [dryRun, matched, changed, unchanged, failed, failures, nextCursor]
            properties:
              dryRun: {type: boolean}
              matched: {type: integer}
              changed: {type: integer}
              unchanged: {type: integer}
              failed: {type: integer}
              failures:
                type: array
                maxItems: 1000
                description: The first failures, each with the refusal that a single call would get.
                items:
                  type: object
                  required: [slug, status, detail, code]
                  properties:
                    slug: {type: string}
                    domain: {type: string}
                    status: {type: integer}
                    detail: {type: string}
                    field: {type: string}
                    code: {type: string}
                    values: {$ref: "#/components/schemas/Problem/properties/values"}
              nextCursor: {type: string, nullable: true}
