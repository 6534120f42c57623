paths:
  /api/v1/backup:
    get:
      operationId: backUp
      summary: Stream a backup of the whole cluster
      description: A failure after the answer has begun shows only in its last frame. `slugring backup` checks it.
      security: [{token: []}]
      parameters:
        - {name: partial, in: query, schema: {type: boolean}, description: "Go on while some partitions lack a majority, and mark the backup as partial."}
      responses:
        "200":
          description: A backup file.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/restore/{id}:
    parameters:
      - $ref: "#/components/parameters/RestoreID"
    put:
      operationId: beginRestore
      summary: Begin or resume a restore
      description: A cluster that is in use, or has taken another restore, answers 409.
      security: [{token: []}]
      parameters:
        - {name: merge, in: query, schema: {type: boolean}, description: Allows a cluster that is in use.}
      responses:
        "200": {$ref: "#/components/responses/Restore"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/restore/{id}/records:
    parameters:
      - $ref: "#/components/parameters/RestoreID"
    post:
      operationId: restoreRecords
      summary: Load a part of a backup, and replace nothing
      security: [{token: []}]
      requestBody:
        required: true
        description: Up to 10,000 records or 8 MiB of them, in the format of a backup file.
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: What became of the part's registers.
          content:
            application/json:
              schema:
                type: object
                required: [added, present, kept]
                properties:
                  added: {type: integer}
                  present: {type: integer}
                  kept: {type: array, items: {type: string}, description: "Those of which the cluster holds something else, which stays."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/restore/{id}/finish:
    parameters:
      - $ref: "#/components/parameters/RestoreID"
    post:
      operationId: finishRestore
      summary: Record that every part has been loaded
      security: [{token: []}]
      responses:
        "200": {$ref: "#/components/responses/Restore"}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    RestoreID: {name: id, in: path, required: true, schema: {type: string, maxLength: 64}, description: A digest of the records.}
  responses:
    Restore:
      description: The state of the cluster's restore.
      content:
        application/json:
          schema:
            type: object
            required: [id, finished]
            properties:
              id: {type: string}
              finished: {type: boolean}
