paths:
  /api/v1/links/{slug}/stats:
    parameters:
      - $ref: "#/components/parameters/Slug"
    get:
      operationId: getStats
      summary: A link's clicks over time, and where they came from
      security: [{token: []}]
      parameters:
        - {name: from, in: query, schema: {type: string}, description: "A date or a time, in tz unless it names a zone. Default: the link's creation."}
        - {name: to, in: query, schema: {type: string}, description: "A date, which is included, or a time, which is not. Default: now."}
        - {name: tz, in: query, schema: {type: string, default: UTC}, description: "A name such as Asia/Kolkata, or an offset such as +05:30."}
        - {name: interval, in: query, schema: {type: string, enum: [hour, day, week, month]}, description: "Default: day, or month for more than 1,000 days."}
      responses:
        "200": {description: The statistics., content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/top:
    get:
      operationId: getTopLinks
      summary: The most clicked links of the last hour or day, for the admin
      security: [{token: []}]
      parameters:
        - {name: window, in: query, schema: {type: string, enum: [hour, day], default: day}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}}
      responses:
        "200": {description: The links., content: {application/json: {schema: {$ref: "#/components/schemas/Top"}}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    Stats:
      type: object
      required: [slug, from, to, tz, interval, clicks, bots, totalClicks, importedClicks, series, referrers, sources, browsers, systems, devices, countries, estimated]
      properties:
        slug: {type: string}
        from: {type: string, format: date-time}
        to: {type: string, format: date-time}
        tz: {type: string}
        interval: {type: string, enum: [hour, day, week, month]}
        clicks: {type: integer, format: int64, description: "In the range. Imported clicks are included only when neither from nor to is given."}
        bots: {type: integer, format: int64, description: "Visits by bots and link previews in the range."}
        totalClicks: {type: integer, format: int64, description: "Of all time, imported ones included."}
        importedClicks: {type: integer, format: int64}
        series:
          type: array
          items:
            type: object
            required: [start, clicks, bots]
            properties:
              start: {type: string, format: date-time}
              clicks: {type: integer, format: int64}
              bots: {type: integer, format: int64}
        referrers: {$ref: "#/components/schemas/StatsRows"}
        sources: {$ref: "#/components/schemas/StatsRows"}
        browsers: {$ref: "#/components/schemas/StatsRows"}
        systems: {$ref: "#/components/schemas/StatsRows"}
        devices: {$ref: "#/components/schemas/StatsRows"}
        countries: {$ref: "#/components/schemas/StatsRows"}
        estimated: {type: boolean, description: "The lists, though not the series, were prorated from a longer period."}
    StatsRows:
      type: array
      description: Most clicked first. Besides visitors' values, a name may be (direct), (unknown) or (other).
      items:
        type: object
        required: [name, clicks]
        properties:
          name: {type: string}
          clicks: {type: integer, format: int64}
    Top:
      type: object
      required: [window, since, links, partial]
      properties:
        window: {type: string, enum: [hour, day]}
        since: {type: string, format: date-time}
        partial: {type: boolean, description: "A node did not answer, so a link may be missing."}
        links:
          type: array
          items:
            type: object
            required: [slug, shortUrl, destination, title, clicks]
            properties:
              slug: {type: string}
              shortUrl: {type: string}
              destination: {type: string}
              title: {type: string}
              clicks: {type: integer, format: int64}
