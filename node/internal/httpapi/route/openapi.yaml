openapi: 3.0.3
info:
  title: slugring
  description: A clustered URL shortener. Every node answers every route.
  version: "1"
paths:
  /{slug}:
    parameters:
      - $ref: "#/components/parameters/Slug"
    get:
      operationId: visit
      summary: Follow a short link
      responses:
        3XX:
          description: The link's redirect status, which is 302 unless it names another.
          headers:
            Location: {required: true, schema: {type: string}}
            Cache-Control: {required: true, schema: {type: string}}
        default:
          description: 403 a prefetch; 404 unknown; 410 expired, deleted or blocked; 500 unreadable; 503 cannot know. A browser gets a page. A slug followed by + gets 200 and the preview page.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
            text/html: {}
  /openapi.json:
    get:
      operationId: getOpenAPI
      summary: This document
      responses:
        "200":
          description: An OpenAPI 3 document.
          content:
            application/json:
              schema: {type: object}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The admin token, an API key or a link's manage token.
  parameters:
    Slug: {name: slug, in: path, required: true, schema: {type: string}}
  responses:
    Problem:
      description: An RFC 9457 problem document. 429 and 503 carry Retry-After.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Problem:
      type: object
      required: [type, title, status, detail, code]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "The cause, and the next step if there is one."}
        code: {type: string, description: "The cause, for a program. It keeps its meaning; a later release may add codes."}
        values:
          type: object
          description: The particulars of the code.
          properties:
            value: {type: string, description: "The text at fault, or its start."}
            length: {type: integer}
            limit: {type: integer}
            seconds: {type: integer}
        field: {type: string, description: "The field of a link that was refused, if one was."}
