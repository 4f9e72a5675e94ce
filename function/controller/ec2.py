"""The controller's way to AWS. Its only writes here are CreateRoute and DeleteRoute."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from botocore.config import Config

from function.aws import clients, parse
from function.aws.clients import STALE, Boto3Clients, Clients, Place, ReadError
from function.aws.reader import Reader
from function.controller.facts import Write
from function.topology.model import Route, State, TableRoute, Vpc

# A deletion that botocore repeated could hit a route that another tool has made since.
_ONCE = clients.CONFIG.merge(Config(retries={"total_max_attempts": 1}))
_BY_ID = {"rtb": "RouteTable", "pcx": "VpcPeeringConnection", "vpce": "VpcEndpoint"}


class WritingClients(Clients, Protocol):
    def change(self, place: Place, action: str, **params: Any) -> None:
        """Make one call once, or raise ReadError."""


class Boto3WritingClients(Boto3Clients):
    def change(self, place: Place, action: str, **params: Any) -> None:
        with self._calling(place, action, _ONCE) as (client, method):
            getattr(client, method)(**params)

    def _wait(self, service: str, action: str) -> None:
        # Writes have had their turn, and one that waited here would rest on an older read.
        if service != "ec2" or action.startswith(("Describe", "Get")):
            super()._wait(service, action)


class Ec2:
    """Blocking calls, which raise ReadError."""

    def __init__(
        self, clients: WritingClients, role: str | None, clock: Callable[[], float]
    ) -> None:
        self.clients, self._role, self._reader = clients, role, Reader(clients, clock)
        self.account: str | None = None  # The controller's own, once it is known.

    def place(self, account: str | None, region: str) -> Place:
        self.account = self.account or self.clients.own_account(region)
        if account in (None, self.account):
            return Place(region)
        if not self._role:
            raise ReadError(
                f"cannot reach account {account}: the route controller has no role to assume"
                " there; set its WRITER_ROLE_NAME"
            )
        return Place.through(self._role, account, region)

    def vpcs(self, account: str | None, region: str, ids: list[str]) -> dict[str, Vpc | ReadError]:
        return self._reader.whole(self.place(account, region), ids, account or self.account)

    def with_subnets(self, place: Place, vpc: Vpc) -> Vpc:
        return replace(vpc, subnets=self._reader.subnets(place, [vpc.id])[vpc.id])

    def _by_id(self, place: Place, id_: str) -> list[dict[str, Any]] | None:
        """Return what AWS shows of a resource, or None if it says that there is no such ID."""
        kind = _BY_ID[id_.partition("-")[0]]
        try:
            ids = {f"{kind}Ids": [id_]}
            return self.clients.describe(place, f"Describe{kind}s", f"{kind}s", **ids)
        except ReadError as error:
            if error.code not in (f"Invalid{kind}ID.NotFound", f"Invalid{kind}Id.NotFound"):
                raise
            return None

    def is_gone(self, place: Place, id_: str) -> bool:
        """Ask for a resource by its ID. Unlike a short reply, that error is sure."""
        return self._by_id(place, id_) is None

    def has_ended(self, place: Place, id_: str) -> bool:
        """Tell whether AWS still shows a connection or an endpoint, and as past deleting."""
        return any(
            State(item["Status"]["Code"]).ended
            if "Status" in item
            else item.get("State", "").lower() == "deleted"
            for item in self._by_id(place, id_) or ()
        )

    def check_free(self, place: Place, route: TableRoute) -> None:
        """Raise ReadError, unless a new read shows that a table lacks a route's destination."""
        items = self._by_id(place, route.table)
        if not items:
            raise ReadError(f"AWS does not show {route.table}", STALE)
        if route.destination in parse.table(items[0], ()).by_destination:
            raise ReadError("the table has just gained a route to that range", "RouteAlreadyExists")

    def write(self, place: Place, write: Write) -> None:
        table, cidr, connection = write.route
        route = Route.to(cidr, connection)
        params = {"RouteTableId": table, route.destination_field: str(cidr)}
        if write.create:
            self.clients.change(place, "CreateRoute", **params, **dict(route.targets))
        else:
            self.clients.change(place, "DeleteRoute", **params)
