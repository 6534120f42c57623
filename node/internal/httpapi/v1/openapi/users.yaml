paths:
  /api/v1/users:
    get:
      operationId: listUsers
      summary: List users by address
      tags: [admin]
      security: [{token: []}, {session: []}]
      parameters:
        - {name: q, in: query, description: "Part of the address.", schema: {type: string}}
        - {name: cursor, in: query, description: "The nextCursor of the page before.", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/UserPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: inviteUser
      summary: Make a user, and an invitation to hand to them
      tags: [admin]
      security: [{token: []}, {session: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewUser"}}}
      responses:
        "201":
          description: The user with inviteUrl, which is shown only this once.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/users/{email}:
    parameters: [{name: email, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getUser
      summary: Read a user
      tags: [admin]
      security: [{token: []}, {session: []}]
      responses:
        "200":
          description: The user.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: editUser
      summary: Disable or enable a user, or change whether they are an admin
      tags: [admin]
      security: [{token: []}, {session: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/UserEdit"}}}
      responses:
        "200":
          description: The user.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteUser
      summary: Delete a user
      tags: [admin]
      security: [{token: []}, {session: []}]
      responses:
        "204": {description: "Deleted. Their links stay."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/users/{email}/invitation:
    parameters: [{name: email, in: path, required: true, schema: {type: string}}]
    post:
      operationId: resetUser
      summary: Void a user's password and sessions, and invite them anew
      tags: [admin]
      security: [{token: []}, {session: []}]
      responses:
        "200":
          description: The user with inviteUrl.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/users/{email}/sessions:
    parameters: [{name: email, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: signOutUser
      summary: End all of a user's sessions
      tags: [admin]
      security: [{token: []}, {session: []}]
      responses:
        "204": {description: "Ended."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/audit:
    get:
      operationId: listAudit
      summary: List admins' and managers' actions, and sign-ins
      tags: [admin]
      security: [{token: []}, {session: []}]
      parameters:
        - {name: by, in: query, description: "An address, a key's name, or admin.", schema: {type: string}}
        - {name: action, in: query, description: "An action such as key.create, or its part before the dot.", schema: {type: string}}
        - {name: cursor, in: query, description: "The nextCursor of the page before.", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: Newest first. With a filter, a page may be short or empty and still have a nextCursor.
          content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    NewUser:
      type: object
      required: [email]
      additionalProperties: false
      properties:
        email: {type: string}
        admin: {type: boolean}
    UserEdit:
      type: object
      additionalProperties: false
      properties:
        admin: {type: boolean}
        disabled: {type: boolean}
    User:
      type: object
      required: [email, admin, disabled, createdAt, hasPassword, sso, teams]
      additionalProperties: false
      properties:
        email: {type: string}
        admin: {type: boolean}
        disabled: {type: boolean}
        createdAt: {type: string, format: date-time}
        hasPassword: {type: boolean}
        sso: {type: boolean, description: "Has signed in through the provider."}
        teams: {type: array, items: {$ref: "#/components/schemas/Membership"}}
        invitedUntil: {type: string, format: date-time}
        inviteUrl: {type: string}
    UserPage:
      type: object
      required: [users]
      additionalProperties: false
      properties:
        users: {type: array, items: {$ref: "#/components/schemas/User"}}
        nextCursor: {type: string}
    AuditEntry:
      type: object
      required: [at, by, action, target, address]
      additionalProperties: false
      properties:
        at: {type: string, format: date-time}
        by: {type: string, description: "admin, key:NAME or user:EMAIL. Empty for a refused sign-in."}
        action: {type: string}
        target: {type: string}
        detail: {type: string}
        address: {type: string}
    AuditPage:
      type: object
      required: [entries]
      additionalProperties: false
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        nextCursor: {type: string}
