# Three identical nodes behind a load balancer, for one machine.
#
#   docker compose -f cluster-compose.yml up -d          http://localhost:8080; the nodes are on 8081 to 8083
#   docker compose -f cluster-compose.yml up -d node4    add a node, on 8084 (node5 is on 8085)
#   docker compose -f cluster-compose.yml --profile '*' down       stop; add --volumes to delete the links
#
# The default secret and admin token below are public and FOR LOCAL USE ONLY. Set
# SLUGRING_CLUSTER_SECRET and SLUGRING_ADMIN_TOKEN before anyone else can reach this cluster.
name: slugring

x-node: &node
  build:
    context: .
    dockerfile: node/Dockerfile
  command: [serve]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A node that was removed from the cluster exits with 0 and stays stopped.
  restart: on-failure
  stop_grace_period: 30s

x-environment: &environment
  SLUGRING_CLUSTER_SECRET: ${SLUGRING_CLUSTER_SECRET:-public-cluster-secret-for-local-use-only}
  SLUGRING_ADMIN_TOKEN: ${SLUGRING_ADMIN_TOKEN:-public-admin-token-for-local-use-only}
  SLUGRING_DATA_DIR: /data
  SLUGRING_LISTEN: ":8080"
  SLUGRING_GOSSIP_LISTEN: ":7946"
  SLUGRING_PEER_LISTEN: ":7947"
  SLUGRING_METRICS_LISTEN: ":7948"
  # Founding waits for every address here, so it names only the first three nodes.
  SLUGRING_JOIN: node1:7946,node2:7946,node3:7946
  SLUGRING_BOOTSTRAP_EXPECT: "3"
  # Every caller comes from this machine, so a limit for each address would be one limit for all.
  SLUGRING_RATE_LIMIT: "0"
  # Long enough for the load balancer to see /readyz fail before the port closes.
  SLUGRING_SHUTDOWN_DELAY: 2s

services:
  node1:
    <<: *node
    environment: {<<: *environment, SLUGRING_NAME: node1}
    volumes: ["node1:/data"]
    ports: ["127.0.0.1:8081:8080"]
  node2:
    <<: *node
    environment: {<<: *environment, SLUGRING_NAME: node2}
    volumes: ["node2:/data"]
    ports: ["127.0.0.1:8082:8080"]
  node3:
    <<: *node
    environment: {<<: *environment, SLUGRING_NAME: node3}
    volumes: ["node3:/data"]
    ports: ["127.0.0.1:8083:8080"]
  node4:
    <<: *node
    profiles: [more]
    environment: {<<: *environment, SLUGRING_NAME: node4}
    volumes: ["node4:/data"]
    ports: ["127.0.0.1:8084:8080"]
  node5:
    <<: *node
    profiles: [more]
    environment: {<<: *environment, SLUGRING_NAME: node5}
    volumes: ["node5:/data"]
    ports: ["127.0.0.1:8085:8080"]

  balancer:
    image: haproxy:2.6-alpine
    volumes: ["./node/deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:8080:8080"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: on-failure
    depends_on:
      node1: {condition: service_healthy}
      node2: {condition: service_healthy}
      node3: {condition: service_healthy}

volumes:
  node1:
  node2:
  node3:
  node4:
  node5:
