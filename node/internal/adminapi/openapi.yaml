paths:
  /api/v1/cluster:
    get:
      operationId: getCluster
      summary: The cluster as this node sees it; needs no majority
      tags: [admin]
      security: [{token: []}]
      responses:
        "200":
          description: The roster and each member's state.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/cluster/nodes/{name}:
    delete:
      operationId: removeNode
      summary: Drain a live node or write off a dead one
      tags: [admin]
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/Name"}]
      responses:
        "202": {description: The change is decided and goes on in the background. An unsafe one is 409.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/keys:
    get:
      operationId: listKeys
      summary: List API keys
      tags: [admin]
      security: [{token: []}]
      responses:
        "200":
          description: Every key, revoked ones too.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createKey
      summary: Make an API key
      tags: [admin]
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {type: string, pattern: "^[A-Za-z0-9._@-]{1,64}$"}
      responses:
        "201": {$ref: "#/components/responses/IssuedKey"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/keys/{name}:
    delete:
      operationId: revokeKey
      summary: Revoke an API key
      tags: [admin]
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/Name"}]
      responses:
        "204": {description: Revoked. Its links go on redirecting.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/keys/{name}/rotate:
    post:
      operationId: rotateKey
      summary: Give a key, revoked or not, a new token in place of its old one
      tags: [admin]
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/Name"}]
      responses:
        "200": {$ref: "#/components/responses/IssuedKey"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/blocklist:
    get:
      operationId: listBlockedHosts
      summary: List blocked hosts
      tags: [admin]
      security: [{token: []}]
      responses:
        "200": {$ref: "#/components/responses/Hosts"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: blockHosts
      summary: Block hosts and their subdomains, in existing links too
      tags: [admin]
      security: [{token: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Hosts"}}}
      responses:
        "200": {$ref: "#/components/responses/Hosts"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/blocklist/{host}:
    delete:
      operationId: unblockHost
      summary: Unblock a host
      tags: [admin]
      security: [{token: []}]
      parameters: [{name: host, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: Its links redirect again.}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
  responses:
    IssuedKey:
      description: The key with its token, which is shown only this once.
      content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
    Hosts:
      description: Hosts, as they are stored.
      content: {application/json: {schema: {$ref: "#/components/schemas/Hosts"}}}
  schemas:
    Hosts:
      type: object
      required: [hosts]
      additionalProperties: false
      properties:
        hosts: {type: array, items: {type: string}}
    Key:
      type: object
      required: [name, createdAt, revokedAt]
      additionalProperties: false
      properties:
        name: {type: string}
        createdAt: {type: string, format: date-time}
        revokedAt: {type: string, format: date-time, nullable: true}
        token: {type: string}
    Cluster:
      type: object
      required: [id, roster, stable, replicas, partitions, unavailablePartitions, nodes]
      additionalProperties: false
      properties:
        id: {type: string}
        roster: {type: integer}
        stable: {type: boolean, description: False while nodes join or leave.}
        replicas: {type: integer}
        partitions: {type: integer}
        unavailablePartitions: {type: integer, description: Those that lack a live majority.}
        waiting: {type: string, description: "What this node waits for, until it is a member."}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
    Node:
      type: object
      required: [name, zone, address, state, self, alive, share, links, freeBytes, diskLow, recordsReceived]
      additionalProperties: false
      properties:
        name: {type: string}
        zone: {type: string}
        address: {type: string}
        state: {type: string, enum: [member, joining, leaving]}
        self: {type: boolean}
        alive: {type: boolean}
        share: {type: number, description: "Of all partitions, the part that it holds a replica of."}
        links: {type: integer, description: How many links it holds a replica of; 0 unless it is alive.}
        freeBytes: {type: integer}
        diskLow: {type: boolean}
        recordsReceived: {type: integer, description: By transfer and repair since it started.}
        transfer:
          type: object
          description: Its progress in a change of the roster, in partitions.
          required: [copied, total]
          properties:
            copied: {type: integer}
            total: {type: integer}
