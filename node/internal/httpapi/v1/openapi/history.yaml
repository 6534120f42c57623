paths:
  /api/v1/links/{slug}/history:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    get:
      operationId: getLinkHistory
      summary: Who changed a link, when and how
      description: The link may be in the trash. The newest 100 revisions are kept, or fewer if they are over 256 KiB together.
      security: [{token: []}]
      responses:
        "200":
          description: Revisions, newest first. The first is the link as it is now.
          content:
            application/json:
              schema:
                type: object
                required: [revisions]
                properties:
                  revisions: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Revision"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/links/{slug}/restore:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    post:
      operationId: restoreLink
      summary: Undo a delete, or go back to a revision
      description: With no body, the link returns from the trash with its clicks. With a revision it gets that revision's options, but for the team.
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                revision: {type: integer, minimum: 1}
      responses:
        "200":
          description: The link as it is now.
          headers:
            ETag: {required: true, schema: {type: string}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Link"}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    Revision:
      type: object
      required: [revision, at, by, action, changed, link]
      properties:
        revision: {type: integer, minimum: 1}
        at: {type: string, format: date-time}
        by: {type: string, description: "admin, key:NAME, user:EMAIL or anonymous."}
        action: {type: string, enum: [created, edited, moved, claimed, deleted, restored, reverted]}
        changed: {type: array, items: {type: string}, description: "The fields that differ from the revision before, if that is still kept."}
        link: {$ref: "#/components/schemas/Link"}
