paths:
  /api/v1/teams:
    get:
      operationId: listTeams
      summary: List the caller's teams, or all for an admin
      tags: [teams]
      security: [{token: []}, {session: []}]
      responses:
        "200":
          description: By name, without members.
          content: {application/json: {schema: {$ref: "#/components/schemas/Teams"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createTeam
      summary: Make a team
      tags: [teams]
      security: [{token: []}, {session: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewTeam"}}}
      responses:
        "201":
          description: The team.
          content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/teams/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getTeam
      summary: Read a team and its members
      tags: [teams]
      security: [{token: []}, {session: []}]
      responses:
        "200":
          description: The team.
          content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: editTeam
      summary: Replace the provider's groups that give a role in a team
      tags: [teams]
      security: [{token: []}, {session: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TeamEdit"}}}
      responses:
        "200":
          description: The team.
          content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteTeam
      summary: Delete a team that has no links, and that no domain is limited to
      tags: [teams]
      security: [{token: []}, {session: []}]
      responses:
        "204": {description: "Deleted, and its keys revoked."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/teams/{name}/members/{email}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}, {name: email, in: path, required: true, schema: {type: string}}]
    put:
      operationId: setMember
      summary: Give a user a role in a team
      tags: [teams]
      security: [{token: []}, {session: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/MemberEdit"}}}
      responses:
        "200":
          description: The member.
          content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: removeMember
      summary: Take a user out of a team
      tags: [teams]
      security: [{token: []}, {session: []}]
      responses:
        "204": {description: "Removed."}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    Role: {type: string, enum: [viewer, editor, manager]}
    Membership:
      type: object
      required: [name, role]
      additionalProperties: false
      properties:
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
    NewTeam:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: {type: string, description: "Up to 64 bytes of letters, digits and . _ -; it is stored in lower case."}
    TeamEdit:
      type: object
      required: [groups]
      additionalProperties: false
      properties:
        groups: {type: object, description: "The provider's groups that give a role here. Only for an admin.", additionalProperties: {$ref: "#/components/schemas/Role"}}
    Team:
      type: object
      required: [name, createdAt, memberCount]
      additionalProperties: false
      properties:
        name: {type: string}
        createdAt: {type: string, format: date-time}
        role: {$ref: "#/components/schemas/Role"}
        memberCount: {type: integer}
        members: {type: array, items: {$ref: "#/components/schemas/Member"}}
        groups: {type: object, description: "The provider's groups that give a role here. Only for an admin.", additionalProperties: {$ref: "#/components/schemas/Role"}}
    Teams:
      type: object
      required: [teams]
      additionalProperties: false
      properties:
        teams: {type: array, items: {$ref: "#/components/schemas/Team"}}
    MemberEdit:
      type: object
      required: [role]
      additionalProperties: false
      properties:
        role: {$ref: "#/components/schemas/Role"}
    Member:
      type: object
      required: [email, role, sso, disabled]
      additionalProperties: false
      properties:
        email: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        sso: {type: boolean, description: "The role comes from a group of the provider."}
        disabled: {type: boolean}
