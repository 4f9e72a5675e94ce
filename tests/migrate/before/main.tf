# Both sides are in the region that is imported, so the whole module goes.
module "orders" {
  source = "./peering"
  near   = var.vpcs.hub
  far    = var.vpcs.orders
}

# The far side is in another region, so its routes stay.
module "partner" {
  source   = "./peering"
  for_each = toset(["partner"])
  near     = var.vpcs.hub
  far      = var.vpcs[each.key]
}

# One instance goes. The other is wider than the peer, so no peering can carry it.
module "extra" {
  source     = "./routes"
  for_each   = { (var.odd_key) = "10.16.8.0/24", wide = "10.16.0.0/14" }
  region     = var.vpcs.hub.region
  tables     = var.vpcs.hub.tables
  cidr       = each.value
  connection = module.orders.id
}

resource "aws_ec2_tag" "team" {
  resource_id = module.partner["partner"].id
  key         = "team"
  value       = "shop"
}

resource "aws_route_table" "inline" {
  vpc_id = var.vpcs.hub.id
  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = var.nat
  }
  route {
    cidr_block                = var.vpcs.orders.cidr
    vpc_peering_connection_id = module.orders.id
  }
}
