# The runs share one state, in order. The provider is a mock: nothing here reaches AWS.
mock_provider "aws" {
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }
  mock_data "aws_ssm_parameter" {
    defaults = { type = "SecureString", version = 1, value = "the-secret-value", insecure_value = "ami-1" }
  }
  mock_resource "aws_lb" {
    defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/app/test/1", dns_name = "balancer.test" }
  }
  mock_resource "aws_lb_target_group" {
    defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/test/1" }
  }
  mock_resource "aws_s3_bucket" {
    defaults = { bucket = "releases" }
  }
}

variables {
  name   = "test"
  region = "eu-west-1"
  zones  = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
  # Any file stands in for the binary.
  binary = "versions.tf"
}

run "three_nodes" {
  assert {
    condition     = aws_ebs_volume.data[*].availability_zone == ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
    error_message = "Each zone must have one data volume."
  }
  assert {
    condition = alltrue([for index, node in aws_instance.node :
      node.subnet_id == aws_subnet.nodes[index].id &&
      strcontains(node.user_data, "SLUGRING_ZONE=${aws_subnet.nodes[index].availability_zone}\n")
    ])
    error_message = "A node's --zone must be the zone that it runs in."
  }
  assert {
    condition = alltrue([for index, attachment in aws_volume_attachment.data :
      attachment.volume_id == aws_ebs_volume.data[index].id && attachment.instance_id == aws_instance.node[index].id &&
      aws_ebs_volume.data[index].encrypted && aws_ebs_volume.data[index].final_snapshot
    ])
    error_message = "Each node must have an encrypted volume that is a resource of its own."
  }
  assert {
    condition     = aws_lb_target_group.nodes.health_check[0].path == "/readyz"
    error_message = "The load balancer must check /readyz."
  }
  assert {
    condition = (
      tonumber(regex("SLUGRING_SHUTDOWN_DELAY='(\\d+)s'", aws_s3_object.install.content)[0]) >
      aws_lb_target_group.nodes.health_check[0].interval * aws_lb_target_group.nodes.health_check[0].unhealthy_threshold
    )
    error_message = "A stopping node must serve until the load balancer has noticed."
  }
  assert {
    condition     = aws_lb_target_group_attachment.node[*].target_id == aws_instance.node[*].private_ip
    error_message = "Every node must be behind the load balancer."
  }
  assert {
    condition     = length(aws_lb_listener.https) == 0 && aws_lb_listener.http.default_action[0].type == "forward"
    error_message = "With no certificate, HTTP must be served."
  }
  assert {
    condition = alltrue([for rule in aws_vpc_security_group_ingress_rule.cluster :
      rule.referenced_security_group_id == aws_security_group.nodes.id && rule.cidr_ipv4 == null
    ])
    error_message = "Cluster ports must be open only between nodes."
  }
  assert {
    condition = (
      toset([for rule in aws_vpc_security_group_ingress_rule.cluster : "${rule.ip_protocol}/${rule.from_port}-${rule.to_port}"]) ==
      toset(["tcp/7946-7946", "udp/7946-7946", "tcp/7947-7947"])
    )
    error_message = "Nodes must reach each other's gossip and peer ports, and no others."
  }
  assert {
    condition = (
      aws_vpc_security_group_ingress_rule.http.referenced_security_group_id == aws_security_group.balancer.id &&
      length(aws_vpc_security_group_ingress_rule.metrics) == 0
    )
    error_message = "By default only the load balancer may reach a node from outside."
  }
  assert {
    condition = alltrue([for text in concat(aws_instance.node[*].user_data, [aws_s3_object.install.content], values(aws_ssm_association.rollout.parameters)) :
      !strcontains(text, "the-secret-value") && !can(regex("SLUGRING_(CLUSTER_SECRET|ADMIN_TOKEN)=", text))
    ])
    error_message = "No secret may be in user data, the install script or the rollout."
  }
  assert {
    condition     = alltrue([for parameter in data.aws_ssm_parameter.secret : !parameter.with_decryption])
    error_message = "No secret may be decrypted into the state."
  }
  assert {
    condition     = strcontains(aws_s3_object.install.content, "SLUGRING_ANONYMOUS='false'")
    error_message = "Anonymous creates must be off."
  }
  assert {
    condition = alltrue([for node in aws_instance.node :
      strcontains(node.user_data, "\"/var/log/slugring/node.log\", \"log_group_name\": \"${aws_cloudwatch_log_group.this.name}\"") &&
      strcontains(node.user_data, "StandardOutput=append:/var/log/slugring/node.log")
    ])
    error_message = "Each node's log must go to the log group."
  }
  assert {
    condition     = aws_ssm_association.rollout.max_concurrency == "1" && aws_ssm_association.rollout.max_errors == "0"
    error_message = "A rollout must take one node at a time, and stop at the first failure."
  }
  assert {
    condition     = alltrue([for node in aws_instance.node : contains(aws_ssm_association.rollout.targets[0].values, node.tags[trimprefix(aws_ssm_association.rollout.targets[0].key, "tag:")])])
    error_message = "A rollout must reach every node."
  }
}

# A mock never asks for a replacement, so these two runs compare the arguments that would force one.
run "more_nodes_change_no_old_one" {
  variables {
    node_count = 7
    before     = run.three_nodes
  }

  assert {
    condition     = alltrue([for name, node in var.before.nodes : output.nodes[name] == node])
    error_message = "The first nodes must keep their zone, address, instance and volume."
  }
  assert {
    condition     = output.release == var.before.release
    error_message = "Adding nodes must restart none."
  }
  assert {
    condition     = [for zone in var.zones : length([for node in output.nodes : node if node.zone == zone])] == [3, 2, 2]
    error_message = "Nodes must be spread evenly over the zones."
  }
  assert {
    condition     = length(distinct(aws_instance.node[*].private_ip)) == 7 && length(aws_lb_target_group_attachment.node) == 7
    error_message = "Each node must have its own address behind the load balancer."
  }
}

run "an_upgrade_touches_no_instance" {
  variables {
    node_count      = 7
    before          = run.more_nodes_change_no_old_one
    binary          = "outputs.tf"
    instance_type   = "m7g.large"
    base_url        = "https://sho.test"
    certificate_arn = "arn:aws:acm:eu-west-1:111122223333:certificate/1"
  }

  override_data {
    target = data.aws_ssm_parameter.image
    values = { insecure_value = "ami-2" }
  }

  assert {
    condition     = output.nodes == var.before.nodes && alltrue([for node in aws_instance.node : node.ami == "ami-1" && node.instance_type == "t4g.small"])
    error_message = "A new binary, image or instance type must not stop the instances."
  }
  assert {
    condition     = output.release != var.before.release && strcontains(aws_ssm_association.rollout.parameters.commands, output.release)
    error_message = "A new binary must start a rollout."
  }
  assert {
    condition     = aws_lb_listener.https[0].certificate_arn == var.certificate_arn && aws_lb_listener.http.default_action[0].redirect[0].protocol == "HTTPS"
    error_message = "With a certificate, HTTPS must be served and HTTP redirected."
  }
}

run "backups_and_single_sign_on" {
  variables {
    backup_to   = "s3://mine/slugring/test/"
    backup_keep = 30
    secrets     = ["oidc-client-secret"]
    settings    = { oidc-issuer = "https://id.test", oidc-client-id = "links", hold-level = 1, transfer-rate = "20MiB" }
  }

  assert {
    condition = alltrue([for line in [
      "AWS_REGION='eu-west-1'", "SLUGRING_BACKUP_TO='s3://mine/slugring/test/'", "SLUGRING_BACKUP_EVERY='24h'", "SLUGRING_BACKUP_KEEP='30'",
      "SLUGRING_OIDC_ISSUER='https://id.test'", "SLUGRING_HOLD_LEVEL='1'", "SLUGRING_TRANSFER_RATE='20MiB'", "SLUGRING_TRUSTED_PROXIES='10.80.100.0/24,",
      "SLUGRING_OIDC_CLIENT_SECRET_FILE='/etc/slugring/oidc-client-secret'", "--name /slugring/test/oidc-client-secret:1 ",
    ] : strcontains(aws_s3_object.install.content, line)])
    error_message = "Each setting must reach the nodes, and each secret as a file."
  }
  assert {
    condition     = flatten(jsondecode(aws_iam_role_policy.backups[0].policy).Statement[*].Resource) == ["arn:aws:s3:::mine", "arn:aws:s3:::mine/slugring/test/*"]
    error_message = "Nodes must be allowed to list the bucket, and to write under the prefix alone."
  }
}

run "automatic_certificates" {
  variables {
    acme_email = "ops@sho.test"
    base_url   = "https://sho.test"
  }

  assert {
    condition = (
      aws_lb.this.load_balancer_type == "network" && aws_lb_target_group.nodes.preserve_client_ip == "true" &&
      [for listener in [aws_lb_listener.http, aws_lb_listener.plain[0]] : "${listener.protocol}/${listener.port}"] == ["TCP/443", "TCP/80"]
    )
    error_message = "Connections on both ports must reach the nodes unread, and from the visitor's address."
  }
  assert {
    condition = alltrue([for rule in [aws_vpc_security_group_egress_rule.balancer, aws_vpc_security_group_ingress_rule.http] :
      rule.from_port == aws_lb_target_group.plain[0].port && rule.to_port == aws_lb_target_group.nodes.port && rule.to_port == rule.from_port + 1
    ])
    error_message = "The load balancer must reach those two ports, and no other."
  }
  assert {
    condition = (
      strcontains(aws_s3_object.install.content, "SLUGRING_HTTP_LISTEN=':${aws_lb_target_group.nodes.health_check[0].port}'") &&
      strcontains(aws_s3_object.install.content, "health --listen :8080 --acme-email ops@sho.test ") &&
      !strcontains(aws_s3_object.install.content, "TRUSTED_PROXIES")
    )
    error_message = "Each health check must speak its port's protocol, and no proxy may be trusted."
  }
}

run "mistakes_are_refused" {
  command = plan

  variables {
    node_count      = 2
    zones           = ["eu-west-1a", "eu-west-1a", "eu-west-1b"]
    binary          = "not-built"
    certificate_arn = "arn:aws:acm:eu-west-1:111122223333:certificate/1"
    settings        = { admin-token = "in-the-open" }
    secrets         = ["misspelt"]
    backup_to       = "/var/backups"
    backup_every    = "daily"
    backup_keep     = 0
  }

  expect_failures = [var.node_count, var.zones, var.binary, var.certificate_arn, var.settings, var.secrets, var.backup_to, var.backup_every, var.backup_keep]
}
