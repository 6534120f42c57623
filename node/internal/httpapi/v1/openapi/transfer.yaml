paths:
  /api/v1/batch:
    post:
      operationId: createBatch
      summary: Create or import up to 1,000 links
      description: Each link succeeds or fails by itself. Of two that want one slug, the first gets it. A bare array of links is a batch too. Over 1,000 links, or 50 different passwords, are a 413.
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Batch"}
      responses:
        "200":
          description: A result for each link, in the same order.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results: {type: array, items: {$ref: "#/components/schemas/BatchResult"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/import:
    post:
      operationId: importFile
      summary: Import a file of links
      description: Reads the files that `slugring import` reads, of up to 8 MiB and 100,000 links. A file that cannot be read to its end adds nothing. Sending a file again adds nothing twice.
      security: [{token: []}]
      parameters:
        - {name: dryRun, in: query, schema: {type: boolean, default: false}, description: "Reports what would happen, and writes nothing."}
        - {name: update, in: query, schema: {type: boolean, default: false}, description: "Gives the links that are there already the values of their rows."}
        - {name: domain, in: query, schema: {type: string}, description: "Puts the links on this registered host, or on default, whatever the file says."}
        - {name: dateOrder, in: query, schema: {type: string, enum: [dmy, mdy]}, description: Whether 01/02/2030 has its day or its month first.}
        - {name: team, in: query, schema: {type: string}, description: "Gives every link to this team, or with - to none, whatever the file says."}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: What became of the rows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ImportedFile"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/import/visits:
    post:
      operationId: importVisits
      summary: Give links the dated visits that they had in another service
      description: A link's visits are sent all at once. They replace those that were imported before, and are part of its imported total. A link that has as many dated visits already is left as it is. Up to 1,000 links and 30,000 groups.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [links]
              properties:
                links:
                  type: array
                  maxItems: 1000
                  items:
                    type: object
                    required: [slug]
                    properties:
                      domain: {type: string}
                      slug: {type: string}
                      visits: {type: array, items: {$ref: "#/components/schemas/VisitGroup"}, description: "With none, the link's counts are only read."}
      responses:
        "200":
          description: A result for each link, in the same order.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results:
                    type: array
                    items:
                      type: object
                      required: [status, clicks, datedVisits]
                      properties:
                        status: {type: integer, description: "200, or why the link took no visits."}
                        clicks: {type: integer, description: Of all time.}
                        datedVisits: {type: integer, description: "With bots, imported or not."}
                        detail: {type: string}
                        code: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/export:
    get:
      operationId: exportLinks
      summary: A page of the caller's links, with all that an import keeps
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/TeamFilter"
        - $ref: "#/components/parameters/DomainFilter"
        - {name: cursor, in: query, schema: {type: string}, description: The nextCursor of the page before.}
        - {name: format, in: query, schema: {type: string, enum: [json, csv, jsonl], default: json}, description: "Pages of `csv` or `jsonl`, joined, are the file that `slugring export` writes."}
      responses:
        "200":
          description: Up to 1,000 links, newest first.
          headers:
            Link: {schema: {type: string}, description: 'With `csv` and `jsonl`, the next page as `rel="next"`, if there is one.'}
          content:
            text/csv: {schema: {type: string}}
            application/jsonl: {schema: {type: string}}
            application/json:
              schema:
                type: object
                required: [links, nextCursor]
                properties:
                  links: {type: array, items: {$ref: "#/components/schemas/ExportedLink"}}
                  nextCursor: {type: string, nullable: true}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    VisitGroup:
      type: object
      required: [time, count]
      properties:
        time: {type: string, format: date-time}
        count: {type: integer, minimum: 1}
        bot: {type: boolean}
        detailed: {type: boolean, description: "The other fields are known, so no referrer means a direct visit."}
        referrer: {type: string}
        source: {type: string}
        medium: {type: string}
        campaign: {type: string}
        country: {type: string}
        browser: {type: string}
        system: {type: string}
        device: {type: string}
    Batch:
      type: object
      required: [links]
      properties:
        links: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/BatchLink"}}
        import: {type: boolean, description: "Allows createdAt, clicks and an expiry in the past, and makes sending a link again harmless."}
        update: {type: boolean, description: "With import: a link that is there already takes the values of the one that is sent."}
        dryRun: {type: boolean, description: "Answers as the real run would, and writes nothing. A generated slug is empty."}
    BatchLink:
      type: object
      description: It needs destination, or url.
      properties:
        destination: {type: string}
        url: {type: string, description: Another name for destination.}
        slug: {type: string, description: An import may send it percent-encoded.}
        expiresAt: {anyOf: [{type: integer}, {type: string, nullable: true}], nullable: true}
        expireAt: {anyOf: [{type: integer}, {type: string, nullable: true}], nullable: true, description: Another name for expiresAt.}
        reuse: {type: boolean}
        title: {type: string}
        tags: {type: array, items: {type: string}}
        redirectStatus: {type: integer, enum: [301, 302, 307, 308]}
        forwardQuery: {type: boolean}
        domain: {type: string, nullable: true}
        forwardPath: {$ref: "#/components/schemas/ForwardPath"}
        aliases: {$ref: "#/components/schemas/Aliases"}
        team: {type: string}
        createdAt: {anyOf: [{type: integer}, {type: string}], description: Only in an import.}
        clicks: {type: integer, minimum: 0, description: Only in an import.}
        ttl: {type: string, description: "A duration such as 90s, 12h or 30d, in place of expiresAt."}
        startsAt: {$ref: "#/components/schemas/StartsAt"}
        maxVisits: {$ref: "#/components/schemas/MaxVisits"}
        password: {$ref: "#/components/schemas/LinkPassword"}
        fallbackUrl: {$ref: "#/components/schemas/FallbackUrl"}
        rules: {$ref: "#/components/schemas/Rules"}
        split: {$ref: "#/components/schemas/Split"}
        card: {$ref: "#/components/schemas/Card"}
        queryMode: {$ref: "#/components/schemas/QueryMode"}
        visitsLeft: {type: integer, minimum: 0, description: "Only in an import. By default, maxVisits less clicks."}
        passwordHash: {type: string, description: "Only in an import, and from an export."}
        keep: {type: array, items: {type: string}, description: "The fields that an update leaves as they are. Any other that is left out is reset."}
    BatchResult:
      type: object
      required: [status]
      properties:
        status: {type: integer, description: "201 created, 200 there already, or the status of a failed create."}
        link: {$ref: "#/components/schemas/Link"}
        detail: {type: string, description: Why it failed.}
        field: {type: string, description: "The field that was refused, if one was."}
        code: {type: string, description: "The stable code of the refusal, as in a problem document."}
        values: {$ref: '#/components/schemas/Problem/properties/values'}
        changed: {type: array, items: {type: string}, description: The fields that an update changed.}
        differs:
          type: array
          items: {type: string, enum: [title, tags, expiresAt, redirectStatus, forwardQuery, forwardPath, aliases, team, startsAt, maxVisits, hasPassword, fallbackUrl, rules, split, card, queryMode, clicks]}
          description: In an import, the fields in which a link that was there already differs from the one sent. It is not changed. clicks means that an earlier link of the batch gave it another total, and the higher one counts.
    ImportedFile:
      type: object
      required: [dryRun, complete, added, newSlugs, present, leftOut, problems, noted, notes, links]
      properties:
        dryRun: {type: boolean}
        complete: {type: boolean, description: The whole file was handled.}
        stopped: {$ref: "#/components/schemas/Problem"}
        added: {type: integer}
        newSlugs: {type: integer, description: "Of those added, how many had no slug in the file."}
        updated: {type: integer, description: Links that an update changed.}
        altered: {type: integer, description: "Links that do not behave as their rows say. Their notes say how."}
        present: {type: integer, description: Links that were there already.}
        leftOut: {type: integer}
        noted: {type: integer, description: Links that have notes.}
        links: {type: array, items: {$ref: "#/components/schemas/Link"}, description: The first 20 that were added.}
        problems:
          type: array
          description: The first 1,000 rows that were left out.
          items:
            type: object
            required: [line, reason]
            properties:
              line: {type: integer}
              slug: {type: string}
              reason: {type: string}
              code: {type: string, description: "As in a problem document, if a create refused the row."}
              values: {$ref: '#/components/schemas/Problem/properties/values'}
        notes:
          type: array
          description: The first 1,000. One with no line is about the whole file.
          items:
            type: object
            required: [text]
            properties:
              line: {type: integer}
              slug: {type: string}
              text: {type: string}
    ExportedLink:
      allOf: [{$ref: "#/components/schemas/Behaviour"}]
      type: object
      required: [slug, shortUrl, destination, title, tags, createdAt, expiresAt, clicks, redirectStatus, forwardQuery]
      properties:
        passwordHash: {type: string, description: "With it an import keeps the password."}
        slug: {type: string}
        shortUrl: {type: string}
        destination: {type: string}
        title: {type: string}
        tags: {type: array, items: {type: string}}
        createdAt: {type: string, format: date-time, description: To the microsecond.}
        expiresAt: {type: string, format: date-time, nullable: true}
        clicks: {type: integer, minimum: 0}
        team: {type: string, description: Empty if it has none.}
        redirectStatus: {type: integer, enum: [301, 302, 307, 308]}
        forwardQuery: {type: boolean}
        domain: {type: string, nullable: true}
        forwardPath: {$ref: "#/components/schemas/ForwardPath"}
        aliases: {$ref: "#/components/schemas/Aliases"}
