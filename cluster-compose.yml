# Three identical nodes behind a load balancer, for one machine. docs/containers.md is the guide.
# It needs Compose 2 (`docker compose`) and BuildKit; docker-compose 1 cannot read it.
#
#   docker compose -f cluster-compose.yml up -d --wait          http://localhost:8080; the nodes are on 8081 to 8083
#   docker compose -f cluster-compose.yml up -d --wait node4    add a node, on 8084 (node5 is on 8085)
#   docker compose -f cluster-compose.yml --profile '*' down    stop; add --volumes to delete the links
#
# Settings go in a file named .env beside this one. The default secret and admin token are public and FOR LOCAL
# USE ONLY: set SLUGRING_CLUSTER_SECRET and SLUGRING_ADMIN_TOKEN there before anyone else can reach this cluster.
name: slugring

x-container: &container
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Unlike on-failure, this also starts a container after the engine or the host has restarted.
  # A node that was removed from the cluster serves nothing and exits again, until its container is deleted.
  restart: unless-stopped

x-node: &node
  <<: *container
  build:
    context: .
    dockerfile: node/Dockerfile
    args:
      VERSION: ${SLUGRING_VERSION:-}
  command: [serve]
  tmpfs: ["/tmp:uid=65532,gid=65532,mode=1777"]
  mem_limit: ${SLUGRING_MEMORY_LIMIT:-0}
  stop_grace_period: 30s

# A directory of the host, for the files that settings name. The default is an empty volume.
x-files: &files ${SLUGRING_FILES:-files}:/etc/slugring:ro
# A directory of the host that all nodes share, for SLUGRING_BACKUP_TO=/backups. The default is a volume.
x-backups: &backups ${SLUGRING_BACKUPS:-backups}:/backups

x-environment: &environment
  SLUGRING_DATA_DIR: /data
  SLUGRING_LISTEN: ":8080"
  SLUGRING_GOSSIP_LISTEN: ":7946"
  SLUGRING_PEER_LISTEN: ":7947"

  # A node ignores each of these public values if its _FILE variable is set.
  SLUGRING_CLUSTER_SECRET: ${SLUGRING_CLUSTER_SECRET:-public-cluster-secret-for-local-use-only}
  SLUGRING_ADMIN_TOKEN: &token ${SLUGRING_ADMIN_TOKEN:-public-admin-token-for-local-use-only}
  # For commands such as `docker compose exec node1 slugring cluster status`.
  SLUGRING_TOKEN: *token
  SLUGRING_TOKEN_FILE: ${SLUGRING_ADMIN_TOKEN_FILE:-}

  # Founding waits for every address here, so it names only the first three nodes.
  SLUGRING_JOIN: ${SLUGRING_JOIN:-node1:7946,node2:7946,node3:7946}
  SLUGRING_BOOTSTRAP_EXPECT: ${SLUGRING_BOOTSTRAP_EXPECT:-3}
  SLUGRING_METRICS_LISTEN: ${SLUGRING_METRICS_LISTEN:-:7948}
  # The load balancer is in the subnet, and passes on forwarding headers only from SLUGRING_TRUSTED_PROXIES.
  SLUGRING_TRUSTED_PROXIES: ${SLUGRING_SUBNET:-10.83.76.0/24},${SLUGRING_TRUSTED_PROXIES:-}
  # Until there is a proxy in front, every caller comes from this machine, and would share one limit.
  SLUGRING_RATE_LIMIT: ${SLUGRING_RATE_LIMIT:-0}
  # Long enough for the load balancer to see /readyz fail before the port closes.
  SLUGRING_SHUTDOWN_DELAY: ${SLUGRING_SHUTDOWN_DELAY:-2s}

  # The other flags of `slugring serve`. Each reaches the nodes if it is set in .env or the shell.
  SLUGRING_ACCEPT_SECRET:
  SLUGRING_ACCESS_LOG:
  SLUGRING_ACME_CA:
  SLUGRING_ACME_DIRECTORY:
  SLUGRING_ACME_EMAIL:
  SLUGRING_ADMIN_TOKEN_FILE:
  SLUGRING_ALLOW_SCHEME:
  SLUGRING_ALPHABET:
  SLUGRING_ANONYMOUS:
  SLUGRING_BACKUP_EVERY:
  SLUGRING_BACKUP_KEEP:
  SLUGRING_BACKUP_TO:
  SLUGRING_BASE_URL:
  SLUGRING_BOOTSTRAP_WAIT:
  SLUGRING_CACHE_SIZE:
  SLUGRING_CLUSTER_SECRET_FILE:
  SLUGRING_COUNTRY_DB:
  SLUGRING_COUNTRY_HEADER:
  SLUGRING_HOLD_LEVEL:
  SLUGRING_HTTP_LISTEN:
  SLUGRING_IDLE_TIMEOUT:
  SLUGRING_JOIN_ONLY:
  SLUGRING_LOG_FORMAT:
  SLUGRING_LOG_LEVEL:
  SLUGRING_MAX_CONNECTIONS:
  SLUGRING_MIN_FREE_DISK:
  SLUGRING_OIDC_CLIENT_ID:
  SLUGRING_OIDC_CLIENT_SECRET:
  SLUGRING_OIDC_CLIENT_SECRET_FILE:
  SLUGRING_OIDC_ISSUER:
  SLUGRING_PARTITIONS:
  SLUGRING_READ_TIMEOUT:
  SLUGRING_REPLACE_AFTER:
  SLUGRING_REPLICAS:
  SLUGRING_SLUG_LENGTH:
  SLUGRING_TLS_CERT:
  SLUGRING_TLS_KEY:
  SLUGRING_TRANSFER_RATE:
  SLUGRING_VIRAL_QUIET:
  SLUGRING_VIRAL_RATE:
  SLUGRING_VIRAL_SECRET:
  SLUGRING_VIRAL_SECRET_FILE:
  SLUGRING_VIRAL_WEBHOOK:
  SLUGRING_ZONE:

  # For SLUGRING_BACKUP_TO=s3://BUCKET/PREFIX, likewise.
  AWS_ACCESS_KEY_ID:
  AWS_CA_BUNDLE:
  AWS_DEFAULT_REGION:
  AWS_EC2_METADATA_DISABLED:
  AWS_ENDPOINT_URL:
  AWS_ENDPOINT_URL_S3:
  AWS_REGION:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:

services:
  node1:
    <<: *node
    environment: {<<: *environment, SLUGRING_NAME: node1}
    volumes: ["node1:/data", *files, *backups]
    ports: ["127.0.0.1:8081:8080"]
  node2:
    <<: *node
    environment: {<<: *environment, SLUGRING_NAME: node2}
    volumes: ["node2:/data", *files, *backups]
    ports: ["127.0.0.1:8082:8080"]
  node3:
    <<: *node
    environment: {<<: *environment, SLUGRING_NAME: node3}
    volumes: ["node3:/data", *files, *backups]
    ports: ["127.0.0.1:8083:8080"]
  node4:
    <<: *node
    profiles: [more]
    environment: {<<: *environment, SLUGRING_NAME: node4}
    volumes: ["node4:/data", *files, *backups]
    ports: ["127.0.0.1:8084:8080"]
  node5:
    <<: *node
    profiles: [more]
    environment: {<<: *environment, SLUGRING_NAME: node5}
    volumes: ["node5:/data", *files, *backups]
    ports: ["127.0.0.1:8085:8080"]

  balancer:
    <<: *container
    image: haproxy:2.6-alpine
    # HAProxy takes a list with spaces, where the nodes take commas.
    command: [sh, -c, 'PROXIES=$$(echo "$$PROXIES" | tr , " ") exec haproxy -W -db -f /usr/local/etc/haproxy/haproxy.cfg']
    environment:
      PROXIES: ${SLUGRING_TRUSTED_PROXIES:-}
      SUBNET: ${SLUGRING_SUBNET:-10.83.76.0/24}
      COUNTRY_HEADER: ${SLUGRING_COUNTRY_HEADER:-}
      NODES_USE_TLS: ${SLUGRING_TLS_CERT:+1}
    volumes: ["./node/deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["${SLUGRING_PUBLISH:-127.0.0.1:8080}:8080"]
    # `up --wait` returns once a node has answered through the load balancer.
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 2s
      timeout: 10s
      start_period: 30s
    depends_on:
      node1: {condition: service_healthy}
      node2: {condition: service_healthy}
      node3: {condition: service_healthy}

networks:
  default:
    ipam:
      config:
        - subnet: ${SLUGRING_SUBNET:-10.83.76.0/24}

volumes:
  node1:
  node2:
  node3:
  node4:
  node5:
  files:
  backups:
