paths:
  /api/v1/sign-in:
    get:
      operationId: getSignInOptions
      summary: Say how people can sign in
      tags: [account]
      responses:
        "200":
          description: The ways.
          content: {application/json: {schema: {$ref: "#/components/schemas/SignInOptions"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/session:
    post:
      operationId: signIn
      summary: Sign in with a password
      tags: [account]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Credentials"}}}
      responses:
        "200":
          description: The user, and the session's cookie.
          content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: signOut
      summary: End the cookie's session
      tags: [account]
      responses:
        "204": {description: "Signed out."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/invitations/check:
    post:
      operationId: checkInvitation
      summary: Say whose an invitation is
      tags: [account]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Acceptance"}}}
      responses:
        "200":
          description: It can be accepted.
          content: {application/json: {schema: {$ref: "#/components/schemas/Invitation"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/invitations/accept:
    post:
      operationId: acceptInvitation
      summary: Choose a password, and sign in
      tags: [account]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Acceptance"}}}
      responses:
        "200":
          description: The user, and the session's cookie.
          content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sso/start:
    get:
      operationId: startSingleSignOn
      summary: Send a browser to the OpenID Connect provider
      tags: [account]
      parameters:
        - {name: next, in: query, description: "The page under /app/ to end at.", schema: {type: string}}
      responses:
        "303": {description: "To the provider, or to /app/sign-in with an error."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sso/callback:
    get:
      operationId: finishSingleSignOn
      summary: The redirect URI to register with the provider
      tags: [account]
      responses:
        "303": {description: "To the web app with the session's cookie, or to /app/sign-in with an error."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/me:
    get:
      operationId: getMe
      summary: Say who the caller is, and their teams and roles
      tags: [account]
      security: [{}, {token: []}, {session: []}]
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/me/password:
    put:
      operationId: changePassword
      summary: Change one's own password
      tags: [account]
      security: [{session: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PasswordChange"}}}
      responses:
        "204": {description: "Changed. All sessions have ended, and the cookie holds a new one."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/me/sessions:
    get:
      operationId: listSessions
      summary: List one's own sessions
      tags: [account]
      security: [{session: []}]
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sessions"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/me/sessions/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: endSession
      summary: End one of one's own sessions
      tags: [account]
      security: [{session: []}]
      responses:
        "204": {description: "Ended."}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    session:
      type: apiKey
      in: cookie
      name: slugring_session
      description: A user's session. It serves wherever a token does under /api/v1/, and for a write only from this site's own pages.
  schemas:
    SignInOptions:
      type: object
      required: [available, setup, sso]
      additionalProperties: false
      properties:
        available: {type: boolean, description: "False below level 2."}
        setup: {type: boolean, description: "There is no user yet."}
        sso: {type: boolean}
    Credentials:
      type: object
      required: [email, password]
      additionalProperties: false
      properties:
        email: {type: string}
        password: {type: string}
    Acceptance:
      type: object
      required: [token]
      additionalProperties: false
      properties:
        token: {type: string, description: "The inviteUrl, or its fragment."}
        password: {type: string, description: "To accept: 10 to 256 characters."}
    Invitation:
      type: object
      required: [email, expiresAt]
      additionalProperties: false
      properties:
        email: {type: string}
        expiresAt: {type: string, format: date-time}
    PasswordChange:
      type: object
      required: [current, password]
      additionalProperties: false
      properties:
        current: {type: string}
        password: {type: string, description: "10 to 256 characters."}
    Me:
      type: object
      required: [kind, admin, teams, hasPassword]
      additionalProperties: false
      properties:
        kind: {type: string, enum: [anonymous, admin, key, user]}
        name: {type: string, description: "A key's name, or a user's address."}
        admin: {type: boolean}
        teams: {type: array, items: {$ref: "#/components/schemas/Membership"}}
        hasPassword: {type: boolean}
    Sessions:
      type: object
      required: [sessions]
      additionalProperties: false
      properties:
        sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}
    Session:
      type: object
      required: [id, createdAt, expiresAt, agent, current]
      additionalProperties: false
      properties:
        id: {type: string}
        createdAt: {type: string, format: date-time}
        expiresAt: {type: string, format: date-time}
        agent: {type: string}
        current: {type: boolean}
