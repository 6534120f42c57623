paths:
  /api/v1/domains:
    get:
      operationId: listDomains
      summary: List the domains that the caller may put links on; an admin reads all of each
      tags: [domains]
      security: [{}, {token: []}]
      responses:
        "200":
          description: The domains by host, without the default domain.
          content:
            application/json:
              schema:
                type: object
                required: [domains]
                properties: {domains: {type: array, items: {$ref: "#/components/schemas/Domain"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: addDomain
      summary: Register a domain, which then serves its own links and nothing else
      tags: [domains]
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [host]
              additionalProperties: false
              properties:
                host: {type: string, example: brand.example}
                aliasOf: {type: string, nullable: true, description: "Makes the host another name of this domain, or of default. An alias takes no other field."}
                rootUrl: {$ref: "#/components/schemas/RootURL"}
                notFoundUrl: {$ref: "#/components/schemas/NotFoundURL"}
                expiredUrl: {$ref: "#/components/schemas/ExpiredURL"}
                inherit: {$ref: "#/components/schemas/Inherit"}
                teams: {$ref: "#/components/schemas/DomainTeams"}
      responses:
        "201": {$ref: "#/components/responses/Domain"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/domains/{host}:
    parameters: [{$ref: "#/components/parameters/DomainHost"}]
    get:
      operationId: getDomain
      summary: Read a domain
      tags: [domains]
      security: [{token: []}]
      responses:
        "200": {$ref: "#/components/responses/Domain"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: editDomain
      summary: Change a domain; null resets a field
      tags: [domains]
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                rootUrl: {$ref: "#/components/schemas/RootURL"}
                notFoundUrl: {$ref: "#/components/schemas/NotFoundURL"}
                expiredUrl: {$ref: "#/components/schemas/ExpiredURL"}
                inherit: {$ref: "#/components/schemas/Inherit"}
                teams: {$ref: "#/components/schemas/DomainTeams"}
      responses:
        "200": {$ref: "#/components/responses/Domain"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteDomain
      summary: Delete a domain that has no links and no aliases
      tags: [domains]
      security: [{token: []}]
      responses:
        "204": {description: The host serves the default domain again.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/domains/{host}/files/{path}:
    parameters:
      - {$ref: "#/components/parameters/DomainHost"}
      - {name: path, in: path, required: true, schema: {type: string}, example: robots.txt, description: "A file's name, or a path below .well-known/."}
    get:
      operationId: getDomainFile
      summary: Read a domain's file
      tags: [domains]
      security: [{token: []}]
      responses:
        "200":
          description: The file's bytes.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putDomainFile
      summary: Have a domain serve a file of up to 32 KiB; its content type follows from its name
      tags: [domains]
      security: [{token: []}]
      requestBody:
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "200":
          description: The file is served.
          content: {application/json: {schema: {$ref: "#/components/schemas/DomainFile"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteDomainFile
      summary: Delete a domain's file
      tags: [domains]
      security: [{token: []}]
      responses:
        "204": {description: The file is gone.}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    DomainHost: {name: host, in: path, required: true, schema: {type: string}, description: "A registered host, or default."}
    Domain: {name: domain, in: query, schema: {type: string}, description: "The link's domain, unless it is the default one."}
    DomainFilter: {name: domain, in: query, schema: {type: string}, description: "Only the links of this registered host, or of default."}
  responses:
    Domain:
      description: The domain.
      content: {application/json: {schema: {$ref: "#/components/schemas/Domain"}}}
  schemas:
    ForwardPath: {type: boolean, nullable: true, description: "Also answer longer paths. The rest fills {path} in the destination, or else is appended to its path."}
    Aliases: {type: array, nullable: true, maxItems: 20, items: {type: string}, description: "More slugs of the same domain, which share the link's options and clicks."}
    RootURL: {type: string, nullable: true, description: Where the bare domain leads.}
    NotFoundURL: {type: string, nullable: true, description: "Where an unknown slug leads. {path} stands for the path that was asked for."}
    ExpiredURL: {type: string, nullable: true, description: Where an expired link with no fallbackUrl leads.}
    Inherit: {type: boolean, nullable: true, description: Look up a slug that the domain lacks in the default domain too.}
    DomainTeams: {type: array, nullable: true, items: {type: string}, description: "The teams whose links it takes. With none, it takes everyone's."}
    Domain:
      type: object
      required: [host, displayHost, aliases, inherit, teams, files]
      additionalProperties: false
      properties:
        host: {type: string, description: In lower case and Punycode.}
        displayHost: {type: string, description: In Unicode.}
        aliasOf: {type: string}
        aliases: {type: array, items: {type: string}}
        rootUrl: {$ref: "#/components/schemas/RootURL"}
        notFoundUrl: {$ref: "#/components/schemas/NotFoundURL"}
        expiredUrl: {$ref: "#/components/schemas/ExpiredURL"}
        inherit: {$ref: "#/components/schemas/Inherit"}
        teams: {$ref: "#/components/schemas/DomainTeams"}
        files: {type: array, items: {$ref: "#/components/schemas/DomainFile"}}
        createdAt: {type: string, format: date-time}
        certificate:
          type: object
          description: Only with automatic HTTPS.
          properties:
            expiresAt: {type: string, format: date-time}
            error: {type: string, description: Why the last attempt failed.}
        notes: {type: array, items: {type: string}, description: "Only when it is registered: what that has changed."}
    DomainFile:
      type: object
      required: [path, size, contentType]
      properties:
        path: {type: string}
        size: {type: integer, description: In bytes.}
        contentType: {type: string}
