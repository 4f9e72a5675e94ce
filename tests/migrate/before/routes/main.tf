variable "region" {}
variable "tables" {}
variable "cidr" {}
variable "connection" {}

resource "aws_route" "this" {
  count                     = length(var.tables)
  region                    = var.region
  route_table_id            = var.tables[count.index]
  destination_cidr_block    = var.cidr
  vpc_peering_connection_id = var.connection
}
