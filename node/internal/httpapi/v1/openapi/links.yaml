paths:
  /api/v1/links:
    post:
      operationId: createLink
      summary: Create a link, or with reuse find or create one
      security: [{}, {token: []}]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: {$ref: "#/components/requestBodies/Create"}
      responses:
        "200": {$ref: "#/components/responses/CreatedLink"}
        "201": {$ref: "#/components/responses/CreatedLink"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listLinks
      summary: List and search the links of the caller and its teams, newest first
      security: [{token: []}]
      parameters:
        - {name: q, in: query, description: "Words that the slug, destination, title and tags must hold, whatever their case and accents; or a short link.", schema: {type: string, maxLength: 1000}}
        - {name: tag, in: query, description: "A tag that the links must have. Repeat it for links that have them all.", schema: {type: array, maxItems: 20, items: {type: string}}}
        - $ref: "#/components/parameters/TeamFilter"
        - $ref: "#/components/parameters/DomainFilter"
        - {name: owner, in: query, description: "Only the links that this caller made: admin, key:NAME or user:EMAIL.", schema: {type: string}}
        - {name: deleted, in: query, description: "List the trash, last deleted first.", schema: {type: boolean}}
        - {name: sort, in: query, description: "With clicks, the most clicked come first. Among thousands of links that order may lag.", schema: {type: string, enum: [created, clicks], default: created}}
        - {name: partial, in: query, description: "Answer with what can be read while some partitions lack a majority.", schema: {type: boolean}}
        - {name: withClicks, in: query, description: "Give each link its clicks.", schema: {type: boolean}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: cursor, in: query, description: A nextCursor from any node., schema: {type: string}}
      responses:
        "200":
          description: A page. It may be short or empty; the list ends where nextCursor is null.
          content:
            application/json:
              schema:
                type: object
                required: [links, nextCursor]
                additionalProperties: false
                properties:
                  links: {type: array, items: {$ref: "#/components/schemas/Link"}}
                  nextCursor: {type: string, nullable: true}
                  partial: {type: boolean, description: "Links or their clicks may be missing, and a link may be outdated or deleted since."}
                  asOf: {type: string, format: date-time, description: "When the order by clicks was worked out, if that was before this request."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/links/{slug}:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    get:
      operationId: getLink
      summary: Read a link
      security: [{}, {token: []}]
      responses:
        "200":
          description: All of the link for its owner, and its public fields for anyone else.
          headers:
            ETag: {schema: {type: string}}
          content:
            application/json:
              schema:
                anyOf: [{$ref: "#/components/schemas/Link"}, {$ref: "#/components/schemas/PublicLink"}]
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: editLink
      summary: Edit a link
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Edit"}
      responses:
        "200":
          description: The edited link.
          headers:
            ETag: {required: true, schema: {type: string}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Link"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteLink
      summary: Delete a link
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
        - name: purge
          in: query
          description: Erases the link and its clicks now, even if it is deleted already. Otherwise it stays in the trash for keepDeleted.
          schema: {type: boolean}
      responses:
        "204": {description: Deleted. Only its owner or the admin can use the slug again.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/links/{slug}/rename:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    post:
      operationId: renameLink
      summary: Give a link a new slug, and keep the old one as an alias
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [slug], additionalProperties: false, properties: {slug: {type: string}}}
      responses:
        "200":
          description: The renamed link.
          content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: >-
        Makes the request safe to repeat for 24 hours, on any node: the same key and body from the same caller get the same links
        and manage token. The same key with another body is a 422.
        Without a token it needs 22 or more random characters, such as a UUID.
      schema: {type: string, maxLength: 255}
    TeamFilter: {name: team, in: query, description: "Only this team's links, or with - those that have no team. For an admin, an unknown team is a 404.", schema: {type: string}}
    IfMatch: {name: If-Match, in: header, description: "The ETag that the link must still have, or the answer is 412.", schema: {type: string}}
  requestBodies:
    Create:
      required: true
      content:
        application/json: {schema: {$ref: "#/components/schemas/Create"}}
        application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Create"}}
        multipart/form-data: {schema: {$ref: "#/components/schemas/Create"}}
  responses:
    CreatedLink:
      description: The link (201 if new, 200 if reused or repeated), or its short URL alone for a caller that accepts plain text.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Link"}}
        text/plain: {schema: {type: string}}
  schemas:
    PublicLink:
      type: object
      required: [slug, shortUrl, destination, expiresAt]
      properties:
        slug: {type: string}
        domain: {type: string, description: Absent on the default domain.}
        shortUrl: {type: string}
        destination: {type: string}
        destinationHidden: {type: boolean, description: "True if destination is left empty, because the link has a password or a limit and is not the caller's."}
        expiresAt: {type: string, format: date-time, nullable: true}
    Link:
      allOf:
        - $ref: "#/components/schemas/PublicLink"
        - $ref: "#/components/schemas/Behaviour"
        - type: object
          required: [createdAt, title, tags, redirectStatus, forwardQuery]
          properties:
            createdAt: {type: string, format: date-time}
            title: {type: string}
            tags: {type: array, items: {type: string}}
            redirectStatus: {type: integer, enum: [301, 302, 307, 308]}
            forwardQuery: {type: boolean}
            forwardPath: {$ref: "#/components/schemas/ForwardPath"}
            aliases: {$ref: "#/components/schemas/Aliases"}
            blocked: {type: boolean, description: "True if its destination is on the blocklist, and otherwise absent."}
            owner: {type: string, description: "admin, key:NAME or user:EMAIL; absent from an anonymous link."}
            team: {type: string, description: "The team that it belongs to, if any."}
            clicks: {type: integer, format: int64, description: "Of all time, imported ones included. Only in a list with withClicks."}
            deletedAt: {type: string, format: date-time, description: Only for a link in the trash.}
            manageToken: {type: string, description: "Returned only to the anonymous caller that created the link."}
    Create:
      type: object
      description: It needs destination, or url.
      additionalProperties: false
      properties:
        destination: {type: string, maxLength: 32000}
        url: {type: string, description: Another name for destination.}
        slug: {type: string, description: Generated if left out.}
        expiresAt:
          anyOf: [{type: integer}, {type: string, nullable: true}]
          nullable: true
          description: RFC 3339, Unix seconds or milliseconds, or never. A bare date or a time with no zone is UTC.
        expireAt: {anyOf: [{type: integer}, {type: string, nullable: true}], nullable: true, description: Another name for expiresAt.}
        reuse: {type: boolean, description: Return the link that the same request by the same owner made.}
        title: {type: string, maxLength: 512}
        tags: {type: array, maxItems: 20, items: {type: string}}
        redirectStatus: {type: integer, enum: [301, 302, 307, 308]}
        forwardQuery: {type: boolean, description: Append the visitor's query to the destination.}
        team: {type: string, nullable: true, description: "A team that the caller is an editor of. By default, that of the key."}
        domain: {type: string, nullable: true, description: "A registered host. By default, the default domain."}
        forwardPath: {$ref: "#/components/schemas/ForwardPath"}
        aliases: {$ref: "#/components/schemas/Aliases"}
        ttl: {type: string, description: "A duration such as 90s, 12h or 30d, in place of expiresAt."}
        startsAt: {$ref: "#/components/schemas/StartsAt"}
        maxVisits: {$ref: "#/components/schemas/MaxVisits"}
        password: {$ref: "#/components/schemas/LinkPassword"}
        fallbackUrl: {$ref: "#/components/schemas/FallbackUrl"}
        rules: {$ref: "#/components/schemas/Rules"}
        split: {$ref: "#/components/schemas/Split"}
        card: {$ref: "#/components/schemas/Card"}
        queryMode: {$ref: "#/components/schemas/QueryMode"}
    Edit:
      type: object
      description: A field that is left out stays as it is, and null resets any but destination.
      additionalProperties: false
      properties:
        destination: {type: string, maxLength: 32000}
        expiresAt: {anyOf: [{type: integer}, {type: string, nullable: true}], nullable: true}
        title: {type: string, nullable: true, maxLength: 512}
        tags: {type: array, nullable: true, maxItems: 20, items: {type: string}}
        redirectStatus: {type: integer, nullable: true, enum: [301, 302, 307, 308, null]}
        forwardQuery: {type: boolean, nullable: true}
        forwardPath: {$ref: "#/components/schemas/ForwardPath"}
        aliases: {$ref: "#/components/schemas/Aliases"}
        team: {type: string, nullable: true, description: "Moves the link to a team that the caller is an editor of, or with null to the caller."}
        startsAt: {$ref: "#/components/schemas/StartsAt"}
        maxVisits: {$ref: "#/components/schemas/MaxVisits"}
        password: {$ref: "#/components/schemas/LinkPassword"}
        fallbackUrl: {$ref: "#/components/schemas/FallbackUrl"}
        rules: {$ref: "#/components/schemas/Rules"}
        split: {$ref: "#/components/schemas/Split"}
        card: {$ref: "#/components/schemas/Card"}
        queryMode: {$ref: "#/components/schemas/QueryMode"}
