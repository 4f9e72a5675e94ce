"""The route tables of a cloud, as a person would list them."""

from dataclasses import dataclass

from function.sandbox.cloud import Cloud
from function.sandbox.cloud.model import Table, Vpc

BLACKHOLE = " (blackhole)"


@dataclass(frozen=True)
class Listing:
    vpc: str
    label: str
    routes: dict[str, str]  # Each destination's target.


def listings(cloud: Cloud) -> dict[str, Listing]:
    """Return every table by its ID, oldest first."""
    vpcs = {vpc.id: vpc for vpc in cloud.store.all(Vpc)}
    found = {}
    for table in cloud.store.all(Table):
        vpc = vpcs[table.vpc]
        tags = cloud.tags(table.id)
        label = tags.get("Name") or ("main" if table.id == vpc.main_table else "")
        services = {
            key: f" ({endpoint.service.rpartition('.')[2]})"
            for key, endpoint in cloud.endpoints(vpc.id).items()
        }
        routes = dict.fromkeys(vpc.cidrs, "local")
        for destination, target in cloud.routes(table.id).items():
            dead = BLACKHOLE if cloud.route_state(table.id, destination) != "active" else ""
            routes[destination + services.get(target, "")] = target + dead
        found[table.id] = Listing(vpc.id, label, routes)
    return found
