"""A table as a stranger might have filled it."""


def crowd(cloud, vpc, account, region):
    """Give a VPC's main table a route of every kind, and tags."""
    table = cloud.main_table(vpc)
    gone = cloud.add_target(vpc, "nat")
    customers = cloud.add_prefix_list(account, region, ["192.168.0.0/20"], 10)
    kinds = {"0.0.0.0/0": "nat", "172.16.0.0/16": "tgw", "172.17.0.0/16": "i"}
    for destination, kind in (kinds | {"172.18.0.0/16": "vpce", customers: "tgw"}).items():
        cloud.add_route(table, destination, cloud.add_target(vpc, kind))
    cloud.add_route(table, "172.19.0.0/16", gone)
    cloud.delete_target(gone)
    cloud.add_route(table, "172.20.0.0/16", cloud.add_target(vpc, "vgw"), propagated=True)
    cloud.add_endpoint(vpc, "s3", [table])
    for key, value in (("Name", "private"), ("empty", ""), ("aws:cloudformation:stack-name", "x")):
        cloud.set_tag(table, key, value)
