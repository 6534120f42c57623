paths:
  /api/v1/cluster:
    get:
      operationId: getCluster
      summary: The cluster as this node sees it; needs no majority
      tags: [admin]
      security: [{token: []}]
      responses:
        "200":
          description: The roster, each member's state, and what is wrong.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: changeCluster
      summary: Move members to other zones, or change the number of replicas
      tags: [admin]
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                zones: {type: object, additionalProperties: {type: string}, description: "The new zones, by the members' names. Empty is no zone."}
                replicas: {type: integer, minimum: 1, maximum: 9, description: Needs level 2.}
      responses:
        "202": {description: The change is decided and goes on in the background. An unsafe one is 409.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/cluster/loss:
    get:
      operationId: getLoss
      summary: What a forced removal of all the members that are down would cost
      tags: [admin]
      security: [{token: []}]
      responses:
        "200": {description: The possible loss., content: {application/json: {schema: {$ref: "#/components/schemas/Loss"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/cluster/removals:
    post:
      operationId: removeNodes
      summary: Remove several members in one change, by force if a majority is gone
      tags: [admin]
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [names]
              additionalProperties: false
              properties:
                names: {type: array, minItems: 1, items: {type: string}}
                force: {type: boolean, description: "May lose writes. Needs level 2, the named nodes stopped, and every other member up."}
      responses:
        "202":
          description: The change is decided and goes on in the background. An unsafe one is 409.
          content:
            application/json:
              schema:
                type: object
                required: [names, forced]
                properties:
                  names: {type: array, items: {type: string}}
                  forced: {type: boolean, description: False if the removal needed no force.}
                  loss: {$ref: "#/components/schemas/Loss"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/cluster/nodes/{name}:
    delete:
      operationId: removeNode
      summary: Drain a live node or write off a dead one
      tags: [admin]
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/Name"}]
      responses:
        "202": {description: The change is decided and goes on in the background. An unsafe one is 409.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/keys:
    get:
      operationId: listKeys
      summary: List API keys, or for a manager those of their teams
      tags: [admin]
      security: [{token: []}]
      parameters: [{name: team, in: query, description: "Only this team's keys, or with - those that have no team.", schema: {type: string}}]
      responses:
        "200":
          description: Every key, revoked ones too.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createKey
      summary: Make an API key
      tags: [admin]
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: {type: string, pattern: "^[A-Za-z0-9._@-]{1,64}$"}
                team: {type: string, description: "The key acts as a member of this team, and its links are the team's."}
                role: {type: string, enum: [viewer, editor, manager], description: In the team. The default is editor.}
                expiresAt: {type: string, description: "A time, or a duration from now such as 90d."}
                secret: {type: string, description: "A token that clients already hold, for an admin to adopt: 10 to 256 printable ASCII characters. The answer does not repeat it."}
                timedSignatures:
                  type: boolean
                  description: >-
                    Take YOURLS's timed signatures. The cluster and its backups then hold the token itself.
                    The default is true only for a secret of up to 32 characters.
      responses:
        "201": {$ref: "#/components/responses/IssuedKey"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/keys/{name}:
    delete:
      operationId: revokeKey
      summary: Revoke an API key
      tags: [admin]
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/Name"}]
      responses:
        "204": {description: Revoked. Its links go on redirecting.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/keys/{name}/rotate:
    post:
      operationId: rotateKey
      summary: Give a key, revoked or not, a new token in place of its old one
      tags: [admin]
      security: [{token: []}]
      parameters: [{$ref: "#/components/parameters/Name"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                expiresAt: {type: string, nullable: true, description: "Replaces the key's expiry; null removes it."}
      responses:
        "200": {$ref: "#/components/responses/IssuedKey"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/blocklist:
    get:
      operationId: listBlockedHosts
      summary: List blocked hosts
      tags: [admin]
      security: [{token: []}]
      responses:
        "200": {$ref: "#/components/responses/Hosts"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: blockHosts
      summary: Block hosts and their subdomains, in existing links too
      tags: [admin]
      security: [{token: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Hosts"}}}
      responses:
        "200": {$ref: "#/components/responses/Hosts"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/blocklist/{host}:
    delete:
      operationId: unblockHost
      summary: Unblock a host
      tags: [admin]
      security: [{token: []}]
      parameters: [{name: host, in: path, required: true, schema: {type: string}}]
      responses:
        "204": {description: Its links redirect again.}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
  responses:
    IssuedKey:
      description: The key with its token, which is shown only this once.
      content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
    Hosts:
      description: Hosts, as they are stored.
      content: {application/json: {schema: {$ref: "#/components/schemas/Hosts"}}}
  schemas:
    Loss:
      type: object
      required: [names, partitions, atRisk, lost, links, text]
      properties:
        names: {type: array, items: {type: string}, description: The nodes that are written off.}
        partitions: {type: integer}
        atRisk: {type: integer, description: Partitions that lose their majority. The others lose nothing.}
        lost: {type: integer, description: Those of them that keep no copy.}
        links: {type: integer, description: In the copies that are left of the partitions at risk.}
        since: {type: string, format: date-time, description: "When those copies last matched a majority, if that is known. Later writes may be lost."}
        text: {type: string}
    Hosts:
      type: object
      required: [hosts]
      additionalProperties: false
      properties:
        hosts: {type: array, items: {type: string}}
    Key:
      type: object
      required: [name, createdAt, revokedAt]
      additionalProperties: false
      properties:
        name: {type: string}
        createdAt: {type: string, format: date-time}
        revokedAt: {type: string, format: date-time, nullable: true}
        token: {type: string}
        team: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        expiresAt: {type: string, format: date-time}
        adopted: {type: boolean, description: The token came from another service.}
        timedSignatures: {type: boolean, description: "YOURLS's timed signatures count, so the token itself is stored."}
    Cluster:
      type: object
      required: [id, roster, stable, replicas, partitions, unavailablePartitions, unwritablePartitions, level, nodes, health]
      additionalProperties: false
      properties:
        id: {type: string}
        roster: {type: integer, description: Rises at the start and at the end of each change of the members.}
        stable: {type: boolean, description: False while nodes join or leave.}
        replicas: {type: integer}
        partitions: {type: integer}
        unavailablePartitions: {type: integer, description: Those that lack a live majority.}
        unwritablePartitions: {type: integer, description: Those that lack a live majority with free disk. They include the unavailable ones.}
        waiting: {type: string, description: "What this node waits for, until it is a member."}
        otherCluster: {type: string, description: Describes another cluster that has the same secret and was met lately.}
        level: {type: integer, description: Names the formats that the cluster may store. The first release is level 1.}
        holdouts:
          type: array
          description: The members that keep the cluster below the highest level of the node that answered.
          items:
            type: object
            required: [name, reason]
            additionalProperties: false
            properties:
              name: {type: string}
              reason: {type: string, description: "In English, such as: does not answer"}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        backups:
          type: object
          description: The scheduled backups. Absent unless a node that is up has --backup-to.
          required: [to, everySeconds, keep, failing, overdue]
          additionalProperties: false
          properties:
            to: {type: string, description: A folder or s3://BUCKET/PREFIX.}
            everySeconds: {type: integer}
            keep: {type: integer}
            runningOn: {type: string, description: The node that is taking one now.}
            failing: {type: boolean, description: The last attempt failed.}
            overdue: {type: boolean, description: The last backup is older than one and a half intervals and ten minutes.}
            last:
              type: object
              description: The newest that was read back whole.
              required: [file, node, beganAt, seconds, bytes, links]
              additionalProperties: false
              properties:
                file: {type: string, description: What restore takes.}
                node: {type: string}
                beganAt: {type: string, format: date-time}
                seconds: {type: number}
                bytes: {type: integer}
                links: {type: integer}
            lastFailure:
              type: object
              description: It stays after later backups have succeeded.
              required: [node, at, error]
              additionalProperties: false
              properties:
                node: {type: string}
                at: {type: string, format: date-time}
                error: {type: string, description: In English.}
        health:
          type: object
          required: [verdict, findings]
          additionalProperties: false
          properties:
            verdict: {type: string, enum: [healthy, warning, critical], description: The worst finding's severity; a notice leaves it healthy.}
            findings: {type: array, description: The worst first., items: {$ref: "#/components/schemas/Finding"}}
    Finding:
      type: object
      required: [code, severity, text]
      additionalProperties: false
      properties:
        code:
          type: string
          description: >-
            Stable; later versions may add more. One of no_majority, writes_refused, other_cluster, not_member, node_down,
            node_down_needed, joiner_down, leaver_down, disk_low, catching_up, roster_changing, two_nodes, single_node,
            few_replicas, upgrade_unfinished, level_held, level_waits, backup_failing, backup_overdue, setting_differs,
            published_admin_token, published_cluster_secret, replaced_admin_token and anonymous_creates.
        severity: {type: string, enum: [critical, warning, notice]}
        text: {type: string, description: "What is so, in English."}
        advice: {type: string, description: "The next step, in English."}
        nodes: {type: array, items: {type: string}, description: The names of the nodes that it is about.}
        address: {type: string, description: The last known gossip address of a node that is down.}
        count: {type: integer, description: "Partitions affected, links still to copy, copies of each link, or the cluster's level."}
        total: {type: integer, description: "All partitions, or the highest level that a node supports."}
        reason: {type: string}
        setting: {type: string, description: The flag that differs.}
        values: {type: array, items: {type: string}, description: That flag's value on each of the nodes.}
    Node:
      type: object
      required: [name, zone, address, state, self, alive, share, links, freeBytes, diskLow, recordsReceived, catchingUp, version, level]
      additionalProperties: false
      properties:
        name: {type: string}
        zone: {type: string}
        address: {type: string, description: "For gossip. Of a node that is down, the last known."}
        state: {type: string, enum: [member, joining, leaving]}
        self: {type: boolean}
        alive: {type: boolean}
        share: {type: number, description: "Of all partitions, the part that it holds a replica of."}
        links: {type: integer, description: How many links it holds a replica of; 0 unless it is alive.}
        freeBytes: {type: integer}
        diskLow: {type: boolean}
        recordsReceived: {type: integer, description: By transfer and repair since it started.}
        catchingUp: {type: boolean, description: It may lack links that were written while it was away.}
        version: {type: string, description: "Of its build. Empty for the first release, and unless it is alive."}
        level: {type: integer, description: The highest that it supports; 0 unless it is alive.}
        holdLevel: {type: integer, description: "Its --hold-level, if it has one."}
        settings:
          type: object
          description: Absent if the node did not report them.
          required: [baseUrl, slugLength, anonymousPublic, publishedAdminToken, publishedClusterSecret, replacedAdminToken]
          additionalProperties: false
          properties:
            baseUrl: {type: string}
            slugLength: {type: integer}
            backupSchedule: {type: string, description: "Its --backup-to, --backup-every and --backup-keep in words."}
            anonymousPublic: {type: boolean, description: It takes anonymous creates at an address that other machines can reach.}
            publishedAdminToken: {type: boolean, description: It accepts the admin token of cluster-compose.yml.}
            publishedClusterSecret: {type: boolean, description: It accepts the cluster secret of cluster-compose.yml.}
            replacedAdminToken: {type: boolean, description: It accepts an admin token that the cluster has replaced.}
        transfer:
          type: object
          description: Its progress in a change of the roster, in partitions.
          required: [copied, total]
          properties:
            copied: {type: integer}
            total: {type: integer}
