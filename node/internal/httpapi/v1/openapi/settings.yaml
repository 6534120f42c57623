paths:
  /api/v1/settings:
    get:
      operationId: getSettings
      summary: Read the settings that all nodes share
      tags: [admin]
      security: [{token: []}]
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: changeSettings
      summary: Change some settings; null gives one its default
      tags: [admin]
      security: [{token: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Problem"}
components:
  responses:
    Settings:
      description: Every setting.
      content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}
  schemas:
    Settings:
      type: object
      description: A duration is written 90s, 5m, 12h or 30d.
      additionalProperties: false
      properties:
        keepExpired: {type: string, nullable: true, default: forever, description: "How long an expired link stays before it is purged, or forever."}
        keepDeleted: {type: string, nullable: true, default: 30d, description: "How long a deleted link can be restored, or forever."}
        keepAudit: {type: string, nullable: true, default: 365d, description: "How long a new entry stays in the audit list, or forever."}
        sessionLifetime: {type: string, nullable: true, default: 14d, description: "How long a new sign-in lasts, from 1m to 400d."}
        ssoDomains: {type: string, nullable: true, default: "", description: "The e-mail domains that may use single sign-on, with commas between them."}
        ssoAdminGroup: {type: string, nullable: true, default: "", description: "The provider's group whose members are admins."}
