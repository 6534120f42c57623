paths:
  /api/v1/webhooks:
    get:
      operationId: listWebhooks
      summary: The webhooks, with their backlogs and last errors
      security: [{token: []}]
      responses:
        "200": {description: "The webhooks, oldest first.", content: {application/json: {schema: {$ref: "#/components/schemas/Webhooks"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createWebhook
      summary: Send some types of event to a URL
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewWebhook"}
            example: {url: "https://hooks.example.com/slugring", events: [link.created, link.clicked]}
      responses:
        "201": {description: "The webhook. Only this answer has its secret.", content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/webhooks/{webhook}:
    parameters:
      - $ref: "#/components/parameters/Webhook"
    get:
      operationId: getWebhook
      summary: A webhook
      security: [{token: []}]
      responses:
        "200": {description: "The webhook.", content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: editWebhook
      summary: Change or pause a webhook
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/WebhookEdit"}
            example: {paused: true}
      responses:
        "200": {description: "The webhook.", content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteWebhook
      summary: Delete a webhook, and the events that wait for it
      security: [{token: []}]
      responses:
        "204": {description: "It is deleted."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/webhooks/{webhook}/rotate:
    parameters:
      - $ref: "#/components/parameters/Webhook"
    post:
      operationId: rotateWebhook
      summary: Give a webhook a new secret
      security: [{token: []}]
      responses:
        "200": {description: "The webhook and its new secret. The old one signs too, for a day.", content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/webhooks/{webhook}/test:
    parameters:
      - $ref: "#/components/parameters/Webhook"
    post:
      operationId: testWebhook
      summary: Send a webhook a test event
      security: [{token: []}]
      responses:
        "200": {description: "What became of the event, also if the receiver failed.", content: {application/json: {schema: {$ref: "#/components/schemas/WebhookTrial"}}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    Webhook: {name: webhook, in: path, required: true, schema: {type: string}, description: "A webhook's id."}
  schemas:
    EventTypes:
      type: array
      minItems: 1
      items: {type: string, enum: [link.created, link.updated, link.deleted, link.clicked, link.viral]}
    NewWebhook:
      type: object
      additionalProperties: false
      required: [url, events]
      properties:
        url: {type: string, maxLength: 2048}
        events: {$ref: "#/components/schemas/EventTypes"}
        description: {type: string, maxLength: 200}
    WebhookEdit:
      type: object
      additionalProperties: false
      properties:
        url: {type: string, maxLength: 2048}
        events: {$ref: "#/components/schemas/EventTypes"}
        description: {type: string, maxLength: 200, nullable: true}
        paused: {type: boolean, description: "While it is, events wait, for a day at most."}
    Webhook:
      type: object
      required: [id, url, events, description, paused, createdAt, backlog, delivered, dropped, failures, failing]
      properties:
        id: {type: string}
        url: {type: string}
        events: {$ref: "#/components/schemas/EventTypes"}
        description: {type: string}
        paused: {type: boolean}
        createdAt: {type: string, format: date-time}
        secret: {type: string, description: "For a Standard Webhooks library. Only when it is made or rotated."}
        backlog: {type: integer, format: int64, description: "Events that wait on the nodes' disks."}
        delivered: {type: integer, format: int64, description: "Events, since each node started."}
        dropped: {type: integer, format: int64, description: "Events that waited for a day or found no room, since each node started."}
        failures: {type: integer, format: int64, description: "Attempts, since each node started."}
        failing: {type: boolean, description: "Some node's last attempt failed."}
        lastError: {type: string}
        lastErrorAt: {type: string, format: date-time}
        lastDeliveredAt: {type: string, format: date-time}
        partial: {type: boolean, description: "A node did not answer, so the figures lack its share."}
    Webhooks:
      type: object
      required: [webhooks]
      properties:
        webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
    WebhookTrial:
      type: object
      required: [delivered, milliseconds]
      properties:
        delivered: {type: boolean}
        status: {type: integer, description: "Of the receiver's answer, if it gave one."}
        error: {type: string}
        milliseconds: {type: integer, format: int64}
