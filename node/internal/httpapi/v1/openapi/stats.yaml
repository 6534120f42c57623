paths:
  /api/v1/links/{slug}/stats:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    get:
      operationId: getStats
      summary: A link's clicks over time, and where they came from
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/TimeZone"
        - $ref: "#/components/parameters/Interval"
        - $ref: "#/components/parameters/ByReferrer"
        - $ref: "#/components/parameters/BySource"
        - $ref: "#/components/parameters/ByMedium"
        - $ref: "#/components/parameters/ByCampaign"
        - $ref: "#/components/parameters/ByCountry"
        - $ref: "#/components/parameters/ByBrowser"
        - $ref: "#/components/parameters/BySystem"
        - $ref: "#/components/parameters/ByDevice"
        - $ref: "#/components/parameters/ByDestination"
        - $ref: "#/components/parameters/ReportFormat"
      responses:
        "200":
          description: The statistics.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Stats"}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/links/{slug}/visits:
    parameters:
      - $ref: "#/components/parameters/Slug"
      - $ref: "#/components/parameters/Domain"
    get:
      operationId: listVisits
      summary: A link's visits, one row each, newest first
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/TimeZone"
        - $ref: "#/components/parameters/ByReferrer"
        - $ref: "#/components/parameters/BySource"
        - $ref: "#/components/parameters/ByMedium"
        - $ref: "#/components/parameters/ByCampaign"
        - $ref: "#/components/parameters/ByCountry"
        - $ref: "#/components/parameters/ByBrowser"
        - $ref: "#/components/parameters/BySystem"
        - $ref: "#/components/parameters/ByDevice"
        - $ref: "#/components/parameters/ByDestination"
        - {name: bots, in: query, schema: {type: boolean, default: true}, description: "With false, only clicks."}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - {name: cursor, in: query, schema: {type: string}, description: "A nextCursor. For CSV, follow the Link header."}
        - $ref: "#/components/parameters/ReportFormat"
      responses:
        "200":
          description: A page of visits.
          content:
            application/json: {schema: {$ref: "#/components/schemas/VisitPage"}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteVisits
      summary: Delete a link's visits so far, and its imported clicks
      security: [{token: []}]
      responses:
        "200":
          description: They are deleted, and later visits count from zero.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeletedVisits"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/stats:
    get:
      operationId: getOverview
      summary: The clicks of many links together, and the most clicked
      description: With no team, tag or domain it covers every link that the caller may read.
      security: [{token: []}]
      parameters:
        - {name: team, in: query, schema: {type: string}}
        - {name: tag, in: query, schema: {type: array, items: {type: string}}, description: "Only links with all these tags."}
        - {name: domain, in: query, schema: {type: string}, description: "A registered host, or default."}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}, description: "How many of the most clicked links."}
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/TimeZone"
        - $ref: "#/components/parameters/Interval"
        - $ref: "#/components/parameters/ByReferrer"
        - $ref: "#/components/parameters/BySource"
        - $ref: "#/components/parameters/ByMedium"
        - $ref: "#/components/parameters/ByCampaign"
        - $ref: "#/components/parameters/ByCountry"
        - $ref: "#/components/parameters/ByBrowser"
        - $ref: "#/components/parameters/BySystem"
        - $ref: "#/components/parameters/ByDevice"
        - $ref: "#/components/parameters/ByDestination"
        - $ref: "#/components/parameters/ReportFormat"
      responses:
        "200":
          description: The statistics.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Overview"}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/unknown-slugs:
    get:
      operationId: getUnknownSlugs
      summary: The paths that people asked for most and found no link at, for the admin
      security: [{token: []}]
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/TimeZone"
        - $ref: "#/components/parameters/ReportFormat"
      responses:
        "200":
          description: The paths.
          content:
            application/json: {schema: {$ref: "#/components/schemas/UnknownSlugs"}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteUnknownSlugs
      summary: Delete the visits so far that found no link, for the admin
      security: [{token: []}]
      responses:
        "200":
          description: They are deleted, and later visits count from zero.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DeletedVisits"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/top:
    get:
      operationId: getTopLinks
      summary: The most clicked links of the last hour or day, of a team or, for the admin, of all
      security: [{token: []}]
      parameters:
        - {name: team, in: query, schema: {type: string}, description: "Default: the team of an API key that has one."}
        - {name: partial, in: query, description: "Answer with what can be read while some partitions lack a majority.", schema: {type: boolean}}
        - {name: window, in: query, schema: {type: string, enum: [hour, day], default: day}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}}
      responses:
        "200": {description: The links., content: {application/json: {schema: {$ref: "#/components/schemas/Top"}}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    From: {name: from, in: query, schema: {type: string}, description: "A date or a time, in tz unless it names a zone. Default: the first link's creation."}
    To: {name: to, in: query, schema: {type: string}, description: "A date, which is included, or a time, which is not. Default: now."}
    TimeZone: {name: tz, in: query, schema: {type: string, default: UTC}, description: "A name such as Asia/Kolkata, or an offset such as +05:30."}
    Interval: {name: interval, in: query, schema: {type: string, enum: [hour, day, week, month]}, description: "Default: day, or month for more than 1,000 days."}
    ReportFormat: {name: format, in: query, schema: {type: string, enum: [json, csv], default: json}}
    ByReferrer: {name: referrer, in: query, schema: {type: string}, description: "Only clicks with this referrer."}
    BySource: {name: source, in: query, schema: {type: string}, description: "Only clicks with this source."}
    ByMedium: {name: medium, in: query, schema: {type: string}, description: "Only clicks with this medium."}
    ByCampaign: {name: campaign, in: query, schema: {type: string}, description: "Only clicks with this campaign."}
    ByCountry: {name: country, in: query, schema: {type: string}, description: "Only clicks with this country."}
    ByBrowser: {name: browser, in: query, schema: {type: string}, description: "Only clicks with this browser."}
    BySystem: {name: system, in: query, schema: {type: string}, description: "Only clicks with this system."}
    ByDevice: {name: device, in: query, schema: {type: string}, description: "Only clicks with this device."}
    ByDestination: {name: destination, in: query, schema: {type: string}, description: "Only clicks with this destination."}
  schemas:
    DeletedVisits:
      type: object
      required: [deleted]
      properties:
        deleted: {type: integer, description: "Clicks and the visits of bots."}
    Stats:
      type: object
      required: [from, to, tz, interval, clicks, bots, totalClicks, importedClicks, visitors, series, referrers, sources, mediums, campaigns, browsers, systems, devices, countries, destinations, estimated]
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
        visitors: {type: integer, format: int64, nullable: true, description: "An estimate of the different people among the clicks. Null under a filter."}
        unfilteredClicks: {type: integer, format: int64, description: "Clicks in the range that a filter left out only because their traits were kept apart."}
        series: {$ref: "#/components/schemas/StatsSeries"}
        previous:
          type: object
          description: The period of the same length before this one, if from is given.
          required: [from, to, clicks, bots, series]
          properties:
            from: {type: string, format: date-time}
            to: {type: string, format: date-time}
            clicks: {type: integer, format: int64}
            bots: {type: integer, format: int64}
            series: {$ref: "#/components/schemas/StatsSeries"}
        mediums: {$ref: "#/components/schemas/StatsRows"}
        campaigns: {$ref: "#/components/schemas/StatsRows"}
        destinations: {$ref: "#/components/schemas/StatsRows"}
        referrers: {$ref: "#/components/schemas/StatsRows"}
        sources: {$ref: "#/components/schemas/StatsRows"}
        browsers: {$ref: "#/components/schemas/StatsRows"}
        systems: {$ref: "#/components/schemas/StatsRows"}
        devices: {$ref: "#/components/schemas/StatsRows"}
        countries: {$ref: "#/components/schemas/StatsRows"}
        estimated: {type: boolean, description: "The lists and the visitors, though not the series, come from a longer period."}
    Overview:
      allOf:
        - $ref: "#/components/schemas/Stats"
        - type: object
          required: [linkCount, links]
          properties:
            linkCount: {type: integer}
            links: {$ref: "#/components/schemas/TopLinks"}
            asOf: {type: string, format: date-time, description: "When the links were last read, if they are too many to read for each request."}
    StatsSeries:
      type: array
      items:
        type: object
        required: [start, clicks, bots]
        properties:
          start: {type: string, format: date-time}
          clicks: {type: integer, format: int64}
          bots: {type: integer, format: int64}
    VisitPage:
      type: object
      required: [visits, nextCursor]
      properties:
        nextCursor: {type: string, nullable: true}
        visits:
          type: array
          items:
            type: object
            required: [time, slug, bot, detailed]
            properties:
              time: {type: string, format: date-time, description: "The start of its quarter hour."}
              domain: {type: string}
              slug: {type: string}
              bot: {type: boolean}
              detailed: {type: boolean, description: "False for a bot, and for a click whose traits were kept only in the lists."}
              referrer: {type: string}
              source: {type: string}
              medium: {type: string}
              campaign: {type: string}
              country: {type: string}
              browser: {type: string}
              system: {type: string}
              device: {type: string}
              destination: {type: string}
    UnknownSlugs:
      type: object
      required: [visits, bots, slugs]
      properties:
        visits: {type: integer, format: int64, description: "By people, to any unknown path."}
        bots: {type: integer, format: int64}
        slugs:
          type: array
          items:
            type: object
            required: [slug, visits]
            properties:
              domain: {type: string}
              slug: {type: string}
              visits: {type: integer, format: int64}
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
        links: {$ref: "#/components/schemas/TopLinks"}
    TopLinks:
      type: array
      items:
        type: object
        required: [slug, shortUrl, destination, title, clicks]
        properties:
          domain: {type: string}
          slug: {type: string}
          shortUrl: {type: string}
          destination: {type: string}
          title: {type: string}
          clicks: {type: integer, format: int64}
