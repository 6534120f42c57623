locals {
  ports = { http = 8080, plain = 8079, gossip = 7946, peer = 7947, metrics = 7948 }

  # The load balancer picks its own addresses, so it is kept out of the subnets where nodes have fixed ones.
  node_cidrs     = [for zone in range(3) : cidrsubnet(var.vpc_cidr, 8, zone)]
  balancer_cidrs = [for zone in range(3) : cidrsubnet(var.vpc_cidr, 8, 100 + zone)]
}

resource "aws_vpc" "this" {
  cidr_block           = var.vpc_cidr
  enable_dns_hostnames = true
  tags                 = { Name = "slugring-${var.name}" }
}

resource "aws_subnet" "nodes" {
  count             = 3
  vpc_id            = aws_vpc.this.id
  availability_zone = var.zones[count.index]
  cidr_block        = local.node_cidrs[count.index]
  tags              = { Name = "slugring-${var.name}-nodes-${var.zones[count.index]}" }
}

resource "aws_subnet" "balancer" {
  count             = 3
  vpc_id            = aws_vpc.this.id
  availability_zone = var.zones[count.index]
  cidr_block        = local.balancer_cidrs[count.index]
  tags              = { Name = "slugring-${var.name}-balancer-${var.zones[count.index]}" }
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_route" "internet" {
  route_table_id         = aws_vpc.this.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this.id
}
