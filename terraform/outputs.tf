output "url" {
  description = "Where the service answers."
  value       = local.base_url
}

output "load_balancer" {
  description = "Point base_url's host here, with a CNAME or a Route 53 alias."
  value       = { dns_name = aws_lb.this.dns_name, zone_id = aws_lb.this.zone_id }
}

output "nodes" {
  description = "Each node's zone, private address, instance and data volume."
  value = {
    for index, node in local.nodes : node.name => {
      zone     = node.zone
      address  = node.address
      instance = aws_instance.node[index].id
      volume   = aws_ebs_volume.data[index].id
    }
  }
}

output "vpc_id" {
  description = "The VPC, for a Prometheus server or a peering."
  value       = aws_vpc.this.id
}

output "metrics_targets" {
  description = "Prometheus targets, open to metrics_cidrs."
  value       = [for node in local.nodes : "${node.address}:${local.ports.metrics}"]
}

output "logs_command" {
  description = "Follows the logs of every node."
  value       = "aws logs tail --region ${var.region} --follow ${aws_cloudwatch_log_group.this.name}"
}

output "rollout_command" {
  description = "Shows how far the last change has rolled out."
  value       = "aws ssm describe-association-executions --region ${var.region} --max-items 1 --association-id ${aws_ssm_association.rollout.association_id}"
}

output "release" {
  description = "Names the binary, settings and secret versions. Nodes restart, one by one, when it changes."
  value       = local.release
}
