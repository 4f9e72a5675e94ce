module "partner" {
  source   = "./peering"
  for_each = toset(["partner"])
  near     = var.vpcs.hub
  far      = var.vpcs[each.key]
}

module "extra" {
  source     = "./routes"
  for_each   = { wide = "10.16.0.0/14" }
  region     = var.vpcs.hub.region
  tables     = var.vpcs.hub.tables
  cidr       = each.value
  connection = "ORDERS_ID"
}

resource "aws_ec2_tag" "team" {
  resource_id = "PARTNER_ID"
  key         = "team"
  value       = "shop"
}

resource "aws_route_table" "inline" {
  vpc_id = var.vpcs.hub.id
  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = var.nat
  }
  # LIFECYCLE
}
