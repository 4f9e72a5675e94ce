variable "near" {}
variable "far" {}

data "aws_region" "peer" {
  region = var.far.region
}

resource "aws_vpc_peering_connection" "this" {
  vpc_id      = var.near.id
  peer_vpc_id = var.far.id
  peer_region = data.aws_region.peer.region
}

resource "aws_vpc_peering_connection_accepter" "this" {
  vpc_peering_connection_id = aws_vpc_peering_connection.this.id
  region                    = var.far.region
  auto_accept               = true
}

resource "aws_vpc_peering_connection_options" "this" {
  vpc_peering_connection_id = aws_vpc_peering_connection_accepter.this.id
  requester {
    allow_remote_vpc_dns_resolution = true
  }
}

module "near" {
  source     = "../routes"
  region     = var.near.region
  tables     = var.near.tables
  cidr       = var.far.cidr
  connection = aws_vpc_peering_connection_accepter.this.id
}

module "far" {
  source     = "../routes"
  region     = var.far.region
  tables     = var.far.tables
  cidr       = var.near.cidr
  connection = aws_vpc_peering_connection_accepter.this.id
}

output "id" {
  value = aws_vpc_peering_connection_accepter.this.id
}
